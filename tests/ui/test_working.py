"""Tabs, splits, history, dialogs and the dock, as a person drives them."""

import subprocess

from tests.support import needs
from tests.support.outer import SIDEBAR, WHEEL_DOWN, WHEEL_UP
from tests.support.waiting import until, until_equal
from zerotui.terminal.effects import SetClipboard


def clipboard(outer):
    return next((effect.text for effect in reversed(outer.effects) if isinstance(effect, SetClipboard)), None)


def test_typing_ahead_of_tabs_splits_and_dialogs_lands_in_the_right_place(home, attach):
    outer = attach()
    mark = "echo in-$ZEROTUI_PANE\r"
    outer.type(f"\x02c{mark}\x02%{mark}\x02,third\r\x02\x1b[D\x02:split down\r{mark}\x021{mark}")
    for pane in ("z1", "z2", "z3", "z4"):
        until(lambda: pane in home.run("ls"))  # noqa: B023
        home.wait(pane, f"in-{pane}")
    assert home.names() == ["bash", "bash-2", "bash-3", "third"]


def test_splits_zoom_and_resize_by_key_and_drag(home, attach):
    outer = attach(size=(SIDEBAR + 81, 25))
    outer.type("mkdir sub; cd sub; echo moved$?\r")
    outer.see("moved0")
    outer.command('%\x02"')
    until_equal(home.sizes, [(40, 23), (40, 11), (40, 11)])
    assert {pane["cwd"] for pane in home.json("ls")} == {str(home.folder / "sub")}
    outer.command("\x1b[1;5D\x1b[1;5DK")
    until_equal(home.sizes, [(36, 23), (44, 10), (44, 12)])
    outer.drag((SIDEBAR + 36, 5), (SIDEBAR + 20, 5))
    outer.drag((SIDEBAR + 60, 12), (SIDEBAR + 60, 18))
    until_equal(home.sizes, [(20, 23), (60, 16), (60, 6)])
    outer.command("zstty size\r")
    outer.see("24 81")
    outer.see("zoom")
    outer.command("\x1b[D\x02=")
    until_equal(home.sizes, [(40, 23), (40, 11), (40, 11)])


def test_closing_asks_only_when_a_program_is_running(home, attach):
    outer = attach()
    outer.command("csleep 300\r")
    outer.see("bash-2 sleep")
    outer.command("x")
    outer.see("This will end sleep")
    outer.type("n")
    outer.miss("This will end")
    assert home.names() == ["bash", "bash-2"]
    outer.command("xyecho back$?\r")
    outer.see("back0")
    outer.command("x")
    outer.see("open a shell in project")
    assert home.names() == []
    outer.command("c")
    outer.see("$")


def test_workspaces_by_sidebar_picker_and_palette(home, attach):
    (home.root / "api").mkdir()
    outer = attach()
    outer.command("Wapx\r")
    outer.see("not a folder")
    outer.type("\x7f\t\recho at-${PWD##*/}\r")
    outer.see("at-api")
    outer.command("wproj\r")
    outer.miss("at-api")
    outer.command(":api/ba\r")
    outer.see("at-api")
    outer.click(8, 1)
    outer.miss("at-api")
    outer.command("sjj\r")
    outer.see("at-api")
    outer.click(1, 0)
    outer.see("▸ project")
    outer.command("X")
    outer.miss("api")
    outer.command("bstty size\r")
    outer.see("29 100")


def test_tabs_open_from_definitions_and_follow_clicks_and_the_command_line(home, attach):
    home.configure("""
        cli.greeter.command = "sh -c 'echo hello from ${PWD##*/}; cat'"
        cli.absent.command = "no-such-cli"
        cli.offered = { command = "no-such-cli", install = "echo installed $((6 * 7))" }
    """)
    outer = attach()
    outer.click(*outer.see("+"))
    outer.see("not installed")
    outer.type("greet\r")
    outer.see("hello from project")
    outer.click(SIDEBAR + 3, 0)
    outer.miss("hello from")
    home.run("focus", "greeter")
    outer.see("hello from project")
    outer.command("Cgemini\r")
    outer.see("npm install -g @google/gemini-cli")
    outer.type("n")
    outer.command("Cabsent\r")
    outer.see("'no-such-cli' was not found")
    outer.command("Coffered\r")
    outer.see("Install offered?")
    outer.type("y")
    outer.see("installed 42")
    assert home.names() == ["bash", "greeter", "install offered"]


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


def test_the_focus_follows_a_pane_into_its_own_tab(attach):
    outer = attach()
    outer.command("%\x02!echo in-$ZEROTUI_PANE\r")
    outer.see("in-z2")


def test_a_draft_keeps_its_recipient_and_a_bare_name_sends_nothing(home, attach):
    logger = home.logger("meant")
    outer = attach("logging")
    outer.command("a@meant\r")
    outer.see("Write a message")
    outer.type("\x03half")
    outer.see("→ meant half")
    other = home.logger("other", "", "--focus")
    outer.type(" done\r")
    logger.expect(b"half done\r")
    outer.see("CHT  → other")
    home.run("wait", home.script("dead", "true"), "--exit")
    outer.see("dead ✓")
    outer.type("@meant @dead once\rnext\r")
    logger.expect(b"once\r")
    other.expect(b"next\r")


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


def test_the_dock_brokers_messages_and_keys(home, attach):
    one, two, three = (home.logger(name, "\x1b[?2004h") for name in ("one", "two", "three"))
    outer = attach("logging")
    outer.command("afirst\x1b[13;2u둘째\r")
    one.expect("\x1b[200~first\n둘째\x1b[201~\r".encode())
    outer.see("you → one")
    outer.type("@two @th\thi\r")
    two.expect(b"hi\r")
    three.expect(b"hi\r")
    outer.type("@nobody hi\r")
    outer.see("No pane is called")
    outer.type("\x03\x1b[A\x1b[A!\r")
    two.expect(b"hi!\r")
    three.expect(b"hi!\r")
    outer.type("\x14two\rthree\r\x1b[27u\x1b[Z")
    outer.see("KEY  → two, three")
    outer.type("\x03\x1b[A\tq\x1b[27u\x1b[Z\x1b[Zback\r")
    for logger in (two, three):
        logger.expect(b"\x03\x1b[A\tq\x1bback\r")
    outer.type("\x1b[27uz")
    one.expect(b"z")


def test_the_dock_shows_bubbles_calls_and_the_log_and_remembers_them(home, attach):
    outer = attach()
    home.run("bot-chat", "[b]ready[/b] to merge", "--from", "codex")
    outer.see("1 message")
    outer.command("aecho sent\r")
    outer.see("▎[b]ready[/b] to merge")
    outer.miss("1 message")
    home.fails(1, "read", "ghost")
    outer.type("\x0f")
    outer.see("✗ 1 cli read ghost")
    outer.type("\x0f")
    outer.see("Pane opened")
    home.run("server", "stop")
    outer.wait_for_exit()
    again = attach()
    again.command("a\x1b[A")
    again.see("▎[b]ready[/b] to merge")
    again.see("→ bash echo sent")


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
