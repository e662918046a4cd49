"""The UI shows other hosts, and also runs over plain ssh."""

import base64
import signal

import pytest

from tests.support import fakes, needs, patches
from tests.support.git_repo import Repo
from tests.support.outer_terminal import SIDEBAR, Outer
from tests.support.waiting import until, until_equal

long = pytest.mark.long


def sidebar(outer):
    return [text for line in outer.lines() if (text := line[: SIDEBAR - 1].strip())]


def test_one_ui_shows_and_drives_two_hosts(home, machine, attach):
    one, two = machine("one"), machine("two")
    one.shell("first")
    agent = fakes.start(two, "second")
    home.shell("near")
    one.add()
    two.add()
    outer = attach("second")
    rows = [row.split()[1] for row in sidebar(outer)]
    assert rows == ["project", "near", "@one", "project", "first", "@two", "project", "second"]

    outer.click(*outer.see("first"))
    outer.type("echo at $HOME\r")  # typed ahead of the switch
    outer.see(f"at {one.root}")
    assert one.sizes() == [(100 - SIDEBAR, 29)]

    agent.block("touch made")
    outer.see("▲ 1 blocked")
    outer.see("two:project/second: blocked")
    outer.command("i")
    outer.see("y yes")
    outer.type("y")
    until((two.folder / "made").exists)
    outer.type("q")
    outer.miss("Inbox")

    outer.command(";")
    outer.type("echo at $HOME\r")
    outer.see(f"at {home.root}")
    assert "at " not in two.run("read", "second")


@pytest.fixture
def there(home, box, attach):
    """A UI that shows a shell on the other host."""
    box.shell("far")
    home.shell("near")
    box.add()
    outer = attach("far")
    home.run("focus", "box:far")
    outer.type("echo arrived$((1 + 1))\r")
    outer.see("arrived2")
    return outer


@long
def test_tabs_splits_sizes_and_history_are_that_hosts(home, box, there):
    there.command("%")
    there.type("seq 1000 1200\r")
    there.see("1199")
    there.miss("1018")
    there.command("/")
    there.type("1017\r")
    there.see("1018")
    there.see("copy ")
    there.type("q")
    there.command("\x1b[D")
    there.type("echo left$((1 + 1))\r")
    assert box.wait("far", "left2")
    before = box.sizes()
    x = there.lines()[5].index("│", SIDEBAR)
    there.drag((x, 5), (x + 6, 5))
    until(lambda: box.sizes()[0][0] == before[0][0] + 6)
    there.command("c")
    there.type("echo $HOME\r")
    there.see(str(box.root))
    there.resize(90, 20)
    until_equal(lambda: box.sizes()[-1], (90 - SIDEBAR, 19))
    there.command("x")
    until_equal(lambda: len(box.names()), 2)
    assert [pane["name"] for pane in home.json("ls") if "host" not in pane] == ["near"]


@long
def test_a_dropped_link_greys_the_host_and_comes_back(home, box, there):
    def colour(text):
        x, y = there.see(text)
        return there.styles()[y][x].fg

    before = colour("arrived2")
    box.cable.cut()
    there.see("✗ down")
    there.see("box is unreachable")
    until(lambda: colour("arrived2") == colour("✗ down") != before)
    there.type("echo typed into the void\r")
    there.command(";")
    there.type("echo still$((1 + 1))\r")
    there.see("still2")
    there.command(";")
    there.miss("still2")
    box.run("send", "far", "echo meanwhile")
    box.cable.mend()
    there.see("meanwhile")
    there.miss("✗ down")
    there.type("echo back$((1 + 1))\r")
    there.see("back2")
    assert "void" not in there.text()
    assert colour("arrived2") == before


@long
def test_a_stalled_host_does_not_hold_the_keyboard(home, box, there):
    box.cable.stall()
    there.command("c")
    there.see("box is not answering")
    there.command(";")
    there.type("echo free$((1 + 1))\r")
    there.see("free2")


@long
def test_the_view_outlives_a_crash_of_either_server(home, box, there):
    for number, crash in enumerate((home.crash, box.crash)):
        crash()
        box.run("send", "far", f"echo round$(({number}))")
        there.see(f"round{number}")
        there.type(f"echo typed$(({number}))\r")
        assert box.wait("far", f"typed{number}")


@long
def test_the_clipboard_is_the_local_one(home, box, there):
    there.type(r"printf '\e]52;c;%s\a' $(printf 'from afar' | base64)" + "\r")
    until(lambda: base64.b64encode(b"from afar") in there.output)
    assert home.json("copy")["copied"]
    there.command("]")
    until(lambda: box.run("read", "far").count("arrived2") > 1)


@long
def test_a_folder_there_is_completed_and_opened(home, box, there):
    (box.root / "unusual").mkdir()
    there.command("W")
    there.see(f"box:{box.root}/")
    there.type("nowhere\r")
    there.see("box: ")
    there.type("\x7f" * 7 + "unu\t")
    there.see("unusual/")
    there.type("\r")
    there.type("echo in $PWD\r")
    there.see(f"in {box.root}/unusual")
    assert [pane["workspace"] for pane in box.json("ls")] == ["project", "unusual"]


@long
def test_review_worktrees_notes_and_the_dock_follow_the_host(home, box, there):
    Repo.create(box)
    note = box.folder / "plan.md"
    note.write_text("# Written afar\n")
    there.command("D")
    there.see("+ # Written afar")
    there.type("q")
    there.command("G")
    there.see("Worktrees on box")
    there.type("q")
    there.command("N")
    there.see("plan.md")
    note.write_text("# Changed afar\n")
    there.see("Changed afar")
    there.command("a")
    there.command(";")
    there.miss("arrived2")
    home.run("bot-chat", "ping")
    there.command("a")
    there.type("@box:far echo docked$((1 + 1))\r")
    assert box.wait("far", "docked2")


@long
def test_hosts_are_managed_from_the_ui(home, box, attach):
    outer = attach()
    outer.command("h")
    outer.see("no other host yet")
    outer.type(f"n{' '.join(box.options)} there\r")
    outer.see("A name for it")
    outer.type("box\r")
    outer.see("● up")
    outer.type("ay")
    until(lambda: box.seen()["allowed"])
    outer.type("\r")
    outer.see("open a shell in your home on box")
    outer.command("c")
    outer.type("pwd\r")
    outer.see(str(box.root))
    outer.command("h")
    outer.type("xy")
    outer.see("no other host yet")
    outer.type("q")
    outer.miss("@box")


@long
@pytest.mark.parametrize("end", ["cut", "logout", "hang-up"])
def test_a_ui_over_plain_ssh_can_end_in_any_way_and_attach_again(home, box, end):
    def log_in():
        command = f"cd {box.folder}; {box.link}"
        return Outer(home, argv=[needs.program("ssh"), *box.options, "-t", "there", command])

    outer = log_in()
    try:
        outer.see("$")
        outer.type(r"mark=kept; printf '\e]52;c;%s\a' $(printf 'over ssh' | base64)" + "\r")
        until(lambda: b"\x1b]52;c;" + base64.b64encode(b"over ssh") in outer.output)
        agent = fakes.start(box, "far")
        agent.block()
        until(lambda: b"\x1b]9;zerotui: project/far: blocked" in outer.output)
        if end == "cut":
            box.cable.cut()
        elif end == "logout":
            outer.command("d")
        else:
            outer.process.send_signal(signal.SIGHUP)
        outer.wait_for_exit()
    finally:
        outer.close()
    until_equal(lambda: box.json("status")["viewers"], 0)
    box.cable.mend()
    outer = log_in()
    try:
        outer.see("▲ 1 blocked")
        outer.type("echo was $mark\r")
        outer.see("was kept")
    finally:
        outer.close()


@long
def test_a_host_out_of_sight_does_not_set_the_clipboard(home, box, there):
    home.run("focus", "near")
    there.miss("arrived2")
    there.type("echo home$((1 + 1))\r")
    there.see("home2")
    box.run("ask", "far", r"printf '\e]52;c;%s\a' $(printf 'from afar' | base64)")
    box.run("bot-chat", "all done")  # events keep their order
    there.see("all done")
    assert base64.b64encode(b"from afar") not in there.output


@long
def test_a_hidden_pane_of_the_host_in_sight_does_not_set_the_clipboard(home, box, there):
    box.run("wait", box.script("hidden", r"printf '\e]52;c;%s\a' $(printf unseen | base64)"), "--exit")
    there.type(r"printf '\e]52;c;%s\a' $(printf 'from afar' | base64)" + "\r")
    until(lambda: base64.b64encode(b"from afar") in there.output)
    assert base64.b64encode(b"unseen") not in there.output
    there.see("box:far copied 9 characters")


RETITLE = "\x1b]2;retitled\a"


@long
def test_no_escape_sequence_of_a_host_reaches_the_terminal(home, box, attach):
    box.inject(patches.leak_escape_sequence, "%%", RETITLE)
    box.script("far", r"printf '\e[31mred\e[m %s\n' %%; exec cat")
    box.wait("far", "red")
    home.shell("near")
    box.add()
    assert "\x1b" not in home.run("read", "box:far")
    styled = home.run("read", "box:far", "--ansi")
    assert "\x1b[31mred" in styled
    assert RETITLE not in styled

    outer = attach("far")
    box.run("bot-chat", f"{RETITLE}said")
    outer.see("said")
    home.run("focus", "box:far")
    outer.see("red ")
    outer.command("[")
    outer.see("0/0")
    assert b"\x1b]2;retitled" not in outer.output


@long
def test_the_palette_leads_out_of_a_host_that_is_down(home, box, there):
    box.cable.cut()
    there.see("✗ down")
    there.command(":")
    there.see("Palette")
    there.type("project/near\r")
    there.type("echo out$((1 + 1))\r")
    assert home.wait("near", "out2")
