"""These tests open, arrange and close tabs, panes and workspaces as a person does."""

from tests.support.outer_terminal import SIDEBAR
from tests.support.waiting import until, until_equal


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


def test_the_focus_follows_a_pane_into_its_own_tab(attach):
    outer = attach()
    outer.command("%\x02!echo in-$ZEROTUI_PANE\r")
    outer.see("in-z2")
