"""Voice starts at its first use, or when a setting needs it. These tests need no sound device."""

import pytest

from tests.support import fakes, patches
from tests.support.endpoint import says
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


def tries_to_speak(home) -> None:
    """With its library hidden, speech leaves only this in the log. `voice status` would start voice."""
    until(lambda: "`voice` extra" in home.log())


def target(home) -> str:
    return home.json("config", "show")["settings"]["voice_target"]


def test_announcements_alone_start_it_with_the_server(home):
    home.inject(patches.hide_modules, "sounddevice")
    home.configure('speech_announce = ["blocked"]')
    fakes.start(home, "writer").block()
    tries_to_speak(home)


def test_spoken_replies_alone_start_it_in_a_running_server(home, endpoint):
    home.inject(patches.hide_modules, "sounddevice")
    home.shell("one")
    home.run("config", "set", "speech_replies", "always")
    endpoint.will(says("Good morning."))
    home.run("bot", "hello")
    tries_to_speak(home)


def test_a_target_follows_a_rename_with_the_microphone_off(home):
    home.shell("one")
    home.run("voice", "target", "one")
    home.run("rename", "one", "two")
    until_equal(lambda: target(home), "project/two")


def test_a_target_from_the_config_file_follows_each_rename(home):
    home.configure('voice_target = "one"')
    home.shell("one")
    home.shell("other")
    home.run("rename", "other", "another")
    home.run("rename", "one", "two")
    until_equal(lambda: target(home), "project/two")
    home.run("rename", "two", "three")
    until_equal(lambda: target(home), "project/three")


def test_a_target_that_is_set_in_a_running_server_follows_a_rename(home):
    home.shell("one")
    home.run("config", "set", "voice_target", "one")
    home.run("rename", "one", "two")
    until_equal(lambda: target(home), "project/two")


def test_a_target_follows_a_rename_after_a_restart(home):
    home.shell("one")
    home.run("voice", "target", "one")
    home.run("server", "restart")
    home.run("rename", "one", "two")
    until_equal(lambda: target(home), "project/two")


def test_ai_mode_stays_the_target_when_a_pane_of_its_name_is_renamed(home):
    home.configure('voice_target = "AI"')
    home.shell("ai")
    home.run("rename", "ai", "two")
    assert home.run("voice", "target").strip() == "AI"
