"""Speech out of a real speaker, and whole round trips."""

import threading

import pytest

from tests.support import chat, fakes, sounds
from tests.support.endpoint import call_chunks, calls, delta, says, stream
from tests.support.sounds import speech
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.audio

LONG = (
    "This is a very long answer that goes on and on, with no end in sight, for as long as anyone can bear. "
    * 5
)


def status(home) -> dict:
    return home.json("voice", "status")


def test_a_spoken_request_goes_round_and_its_summary_is_not_heard_back(home, room, endpoint, attach):
    sounds.equip(home, speech_engine="piper", voice_language="en")
    codex = fakes.start(home, "codex")
    home.shell("mine", "--focus")
    room.leak()
    outer = attach()
    home.run("voice", "on")
    outer.command("B")
    outer.see("→ AI")
    summary = "All twelve tests have passed, and everything is ready."
    endpoint.will(calls("send", pane="codex", text="say 12 tests pass"), says("I have asked."), says(summary))
    with room.taping() as tape:
        room.say(speech("Find out from Codex whether the tests pass."))
        chat.shows(home, "AI", summary)
        outer.see("♪ speaking")
        until(
            lambda: tape.falls_silent() and "everything is ready" in sounds.words_on(tape, home), patience=60
        )
        until(lambda: not status(home)["speaking"] and tape.peaks[-1][0] > tape.loud()[-1] + 1.5)
    assert "whether the test" in endpoint.requests[0]["messages"][-1]["content"]
    assert codex.prompts()[0].endswith("say 12 tests pass")
    assert (status(home)["microphone"], status(home)["recognizing"]) == ("listening", False)
    assert [who for who, _ in chat.lines(home)].count("you") == 1

    # The same room does feed an open microphone, so it was the muting that kept it out.
    home.run("config", "set", "voice_headphones", "true")
    with home.start("voice", "say", summary) as saying:
        until(lambda: status(home)["recognizing"])
        saying.kill()


def test_a_summary_comes_from_one_snapshot_and_is_spoken_as_it_streams(home, room, endpoint):
    sounds.equip(home, speech_engine="piper", voice_language="en")
    home.script("tests", "echo 3 failed in test_cart; exec cat", "--focus")
    home.run("voice", "on")
    more = threading.Event()
    first, code = "**Three** tests have failed. ", "\n\n```sh\necho banana banana banana\n```\n\n"
    endpoint.will(
        stream(delta(content=first), more, delta(content=f"{code}Look at the basket."), delta("stop"))
    )
    with room.taping() as tape:
        room.say(speech("Summarize the terminal."))
        paused_at = tape.falls_silent()
        assert not more.is_set()
        more.set()
        until(lambda: tape.loud()[-1] > paused_at)
        tape.falls_silent()
    (request,) = endpoint.requests
    assert "3 failed in test_cart" in endpoint.last_said()
    assert "tools" not in request
    heard = sounds.words_on(tape, home)
    assert [heard.count(word) for word in ("failed", "basket", "banana", "asterisk")] == [1, 1, 0, 0], heard


def test_a_command_a_key_and_a_word_each_stop_it(home, room, attach):
    sounds.equip(home, voice_headphones=True, voice_language="en")
    typed = home.logger("pane")
    outer = attach("logging")
    word = speech("Stop talking.")
    home.run("voice", "on")
    ways = (
        lambda: home.run("voice", "stop"),
        lambda: outer.command("."),
        lambda: room.say(word),
    )
    for stop in ways:
        with room.taping() as tape, home.start("voice", "say", LONG, "--json") as saying:
            tape.sounds()
            stop()
            assert b'"finished": false' in saying.communicate()[0]
            assert tape.falls_silent(0.5) - tape.loud()[0] < 3  # a sentence takes over five
    assert typed.received() == b""

    with room.taping() as tape, home.start("voice", "say", LONG) as saying:
        tape.sounds()
        room.say(speech("Open the first file."))  # other words only pause it
        until(typed.received)
        heard = len(tape.loud())
        until(lambda: len(tape.loud()) > heard + 30)
        home.run("config", "set", "speech_volume", "0")
        tape.falls_silent()
        assert status(home)["speaking"]
        saying.kill()
    until(lambda: not status(home)["speaking"])


def test_typed_requests_and_agents_are_silent_unless_asked_for(home, room, endpoint):
    sounds.equip(home, speech_engine="piper")
    agent = fakes.start(home, "writer")
    with room.taping() as tape:
        endpoint.will(says("Not this."))
        home.run("bot", "hello")
        home.run("config", "set", "speech_announce", '["blocked"]')
        agent.block()
        tape.falls_silent()
        home.run("config", "set", "speech_replies", "always")
        endpoint.will(
            stream(*call_chunks("done", '{"text": "Good morning.\\nAll is well."}'), delta("tool_calls"))
        )
        home.run("bot", "hello")
        until(lambda: status(home)["speaking"])
        until_equal(lambda: status(home)["speaking"], False)
    heard = sounds.words_on(tape, home)
    assert "needs you" in heard
    assert heard.count("morning") == 1
    assert "not this" not in heard
