"""Only a pane in sight sets the clipboard, in a UI that shows it, and that UI says so."""

import base64

import pytest

from tests.support.waiting import until
from zerotui.terminal.effects import SetClipboard

pytestmark = pytest.mark.long


def copied(outer):
    return [effect.text for effect in outer.effects if isinstance(effect, SetClipboard)]


def show_file(home, pane, text):
    (home.folder / "file").write_bytes(b"\x1b]52;c;%s\a" % base64.b64encode(text.encode()))
    home.run("ask", pane, "cat file")


def settle(home, outer, mark):
    """Events keep their order, so the UI has had all that came before."""
    home.run("bot-chat", mark)
    outer.see(mark)


def test_a_hidden_pane_cannot_set_the_clipboard_and_one_in_sight_is_named(home, attach):
    home.shell("shown", "--focus")
    home.shell("hidden")
    outer = attach()
    show_file(home, "hidden", "rm -rf ~")
    show_file(home, "shown", "wanted")
    until(lambda: "wanted" in copied(outer))
    assert copied(outer) == ["wanted"]
    outer.see("shown copied 6 characters")

    home.run("focus", "hidden")
    home.crash()  # which replays the journals
    outer.type("echo back$((1 + 1))\r")
    outer.see("back2")
    assert copied(outer) == ["wanted"]


def test_a_pane_behind_a_zoom_a_dialog_or_another_window_is_out_of_sight(home, attach):
    home.shell("left", "--focus")
    home.shell("right", "--split", "right", "--of", "left")
    outer = attach("right")
    outer.command("z")
    until(lambda: home.sizes()[0][0] > 60)
    show_file(home, "right", "zoom")

    outer.type("\x1b[Oecho away$((1 + 1))\r")
    outer.see("away2")
    show_file(home, "left", "window")

    outer.type("\x1b[I")
    outer.command(":")
    outer.see("Palette")
    show_file(home, "left", "dialog")
    settle(home, outer, "all done")
    assert copied(outer) == []


def test_the_clipboard_is_that_of_the_ui_that_shows_the_pane(home, attach):
    home.shell("first", "--focus")
    home.shell("second")
    watching, typing = attach(), attach()
    typing.command("n")
    typing.type("echo in-$ZEROTUI_PANE\r")
    typing.see("in-z2")
    show_file(home, "first", "text")
    settle(home, typing, "all done")
    assert copied(typing) == []
    until(lambda: copied(watching) == ["text"])
