"""These tests scroll, search and copy a pane's history as a person does."""

import subprocess

from tests.support import needs
from tests.support.outer_terminal import SIDEBAR, WHEEL_DOWN, WHEEL_UP
from tests.support.waiting import until, until_equal
from zerotui.terminal.effects import SetClipboard


def clipboard(outer):
    return next((effect.text for effect in reversed(outer.effects) if isinstance(effect, SetClipboard)), None)


def test_history_by_wheel_holds_still_and_typing_returns(home, attach):
    outer = attach()
    outer.type("seq 1000 1200\r")
    # The typed command holds "1200" too, and the wheel does nothing until there is history.
    until_equal(lambda: [line[SIDEBAR:] for line in outer.lines()[-2:]], ["1200", "$"])
    for _ in range(10):
        outer.mouse(WHEEL_UP, 50, 10)
    outer.see(" 30/174")
    home.run("send", "bash", "seq 5000 5100")
    home.wait("bash", "5099\n5100\n")
    outer.mouse(WHEEL_DOWN, 50, 10)
    outer.see(" 27/174")
    assert outer.lines()[2][SIDEBAR:] == "1147"
    outer.type("echo live")
    outer.see("$ echo live")


def test_copy_mode_searches_copies_and_pastes(home, attach):
    outer = attach()
    outer.type("echo 찾는' '말 here; seq 3000\r")
    outer.see("2999")
    outer.command("/찾는 말\r")
    outer.see("찾는 말 here")
    outer.type("v$y")
    until_equal(lambda: clipboard(outer), "찾는 말 here")
    outer.command("]")
    outer.see("$ 찾는 말 here")


def test_copy_mode_outlasts_a_resize_so_its_keys_never_reach_the_program(home, attach):
    logger = home.logger("logger", "".join(f"row {n}\r\n" for n in range(100)))
    outer = attach("logging")
    outer.command("/row 1")
    outer.see("?row 1")
    home.run("new", "--split", "down", "--of", "logger")
    until(lambda: outer.see("?row 1")[1] == 15)
    outer.type("7\ry!")
    until_equal(lambda: clipboard(outer), "row 17")
    logger.expect(b"!")
    outer.command("a\x02]")
    outer.see("→ logger row 17")


def test_mouse_selection_copies_by_osc_52_and_to_the_system_clipboard(home, attach, display):
    xclip = needs.program("xclip")
    env = {"DISPLAY": display}
    home.script("p", f"echo 'see (src/app.py:12) now'; echo {'x' * 100}; cat", "--size", "78x29")
    outer = attach("see (", env=env)
    x, y = outer.see("see (")
    outer.drag((x + 20, y), (x + 4, y + 2))
    until_equal(lambda: clipboard(outer), "now\n" + "x" * 83)
    paste = [xclip, "-o", "-selection", "clipboard"]
    until_equal(lambda: subprocess.run(paste, env=env, capture_output=True).stdout, b"now\n" + b"x" * 83)
    outer.type(f"\x1b[<0;{x + 8};{y + 1}M\x1b[<0;{x + 8};{y + 1}m" * 2)
    until_equal(lambda: clipboard(outer), "src/app.py:12")
    home.run("copy")
    until_equal(lambda: clipboard(outer), home.run("read", "p").rstrip())


def test_a_search_goes_round_past_rows_that_new_output_has_pushed_out(home, attach):
    home.configure("history_lines = 2000")
    home.script("log", "seq 3000; echo needle; seq 3; read; seq 600; echo end; cat", "--focus")
    outer = attach("needle")
    outer.command("[")
    outer.see("v select")
    home.run("key", "log", "enter")
    home.wait("log", "end")
    outer.type("/needle\ry")
    outer.see("copied 6 characters")
    until_equal(lambda: clipboard(outer), "needle")


def test_a_search_crosses_a_long_history_both_ways(home, attach):
    home.script("log", "echo first Needle; seq 4000; echo second needle; seq 4000; echo end; cat", "--focus")
    outer = attach("end")
    outer.command("/needle\r")
    outer.see("second needle")
    outer.type("n")
    outer.see("first Needle")
    outer.type("N")
    outer.see("second needle")
    outer.type("/Needle\r")  # down, and round past the end
    outer.see("first Needle")
    outer.type("/absent\r")
    outer.see("not found")
