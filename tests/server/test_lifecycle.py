"""Each home has one private server, which starts, restarts, rests and stops cleanly."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import psutil

from tests.support.home import is_running
from tests.support.waiting import until, until_equal


def servers(home):
    return [process for process in home.processes() if "zerotui.server" in process.cmdline()]


def test_racing_starts_give_one_server(home):
    racers = [home.start("status", "--json") for _ in range(4)]
    pids = {json.loads(racer.communicate()[0])["pid"] for racer in racers}
    until_equal(lambda: {process.pid for process in servers(home)}, pids)
    assert len(pids) == 1


def test_only_its_user_can_open_the_socket(home):
    home.run("new", "--", "cat", umask=0)
    socket = Path(home.json("status")["socket"])
    for path in (socket.parent, socket, socket.with_name("keeper.sock"), home.state / "zerotui.db"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_status_help_and_usage_errors_start_no_server(home):
    assert "not running" in home.fails(1, "server", "status")
    home.run("server", "stop")
    home.run("--help")
    home.fails(2, "read")
    assert not home.processes()


def test_a_stop_ends_every_program_and_keeps_workspaces_and_ids(home):
    pid = home.pane(home.script("stubborn", "trap '' HUP; echo up; sleep 300"))["pid"]
    home.wait("stubborn", "up")
    home.run("server", "stop")
    assert not is_running(pid)
    until(lambda: not home.processes())
    assert [workspace["name"] for workspace in home.json("workspace", "ls")] == ["project"]
    assert home.run("new", "--", "cat") == "z2", "an id is never used twice"


def test_a_restart_keeps_programs_layout_screens_and_modes(home):
    home.shell("shell", "--size", "81x10")
    logger = home.logger("app", "\x1b[?1049h\x1b[?1h\x1b[31m", "--split", "right", "--of", "shell")
    home.run("send", "shell", "seq 100")
    home.wait("shell", r"100\n\$ ")
    home.run("wait", home.script("done", "echo bye; exit 5"), "--exit")
    home.script("counter", "for n in $(seq 300); do echo $n; sleep 0.005; done; cat")

    def everything():
        return home.json("ls"), [
            home.run("read", name, "--all", "--ansi") for name in ("shell", "app", "done")
        ]

    before, pid = everything(), home.json("status")["pid"]
    assert home.json("server", "restart")["pid"] != pid
    until_equal(everything, before)
    home.run("key", "app", "up")
    logger.expect(b"\x1bOA")
    home.wait("counter", "^300$")
    assert home.run("read", "counter", "--all").split() == [str(n) for n in range(1, 301)]


def test_two_homes_never_see_each_other(home):
    other = {**home.env, "ZEROTUI_HOME": "../second"}
    try:
        home.script("mine", "cat")
        pane = home.run("new", "--name", "theirs", "--", "sh", "-c", "cd /; zerotui ls", env=other)
        home.run("wait", pane, "--exit", env=other)
        assert "theirs" in home.run("read", pane, env=other)
        assert home.names() == ["mine"]
    finally:
        home.run("server", "stop", env=other)


def test_a_home_and_a_runtime_folder_too_long_for_a_socket_get_a_private_fallback(home):
    home.env["ZEROTUI_HOME"] = str(home.root / ("h" * 80) / ("d" * 90))
    home.env["XDG_RUNTIME_DIR"] = str(home.root / ("r" * 90))
    home.shell("n" * 80)
    folder = Path(home.json("status")["socket"]).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    home.run("server", "stop")
    shutil.rmtree(folder)


def test_logins_with_and_without_a_runtime_folder_see_the_same_panes(home):
    """A desktop login has XDG_RUNTIME_DIR, and one through ssh or cron may not."""
    del home.env["ZEROTUI_HOME"]
    home.run("new", "--name", "desk", "--", "cat", env={**home.env, "XDG_RUNTIME_DIR": str(home.folder)})
    assert home.names() == ["desk"]


def test_a_server_refuses_a_newer_versions_database_and_says_why(home):
    home.state.mkdir()
    with closing(sqlite3.connect(home.state / "zerotui.db")) as database:
        database.execute("PRAGMA user_version = 999")
    assert "newer zerotui" in home.fails(1, "ls")


def test_a_server_that_cannot_create_its_home_says_why(home):
    assert "Cannot create" in home.fails(1, "ls", env={**home.env, "ZEROTUI_HOME": __file__})


def test_an_idle_server_does_not_wake(home):
    home.shell("idle")
    server = psutil.Process(home.json("status")["pid"])

    def wakeups():
        return sum(psutil.Process(thread.id).num_ctx_switches().voluntary for thread in server.threads())

    def wakeups_while_quiet():
        before = wakeups()
        server.cpu_percent(1.2)
        return wakeups() - before

    until_equal(wakeups_while_quiet, 0)


def test_a_start_replaces_a_linked_launcher_and_leaves_its_target(home):
    target = home.root / "installed"
    target.write_text("another installation")
    launcher = home.state / "bin" / "zerotui"
    launcher.parent.mkdir(parents=True)
    launcher.symlink_to(target)
    home.run("server", "start")
    assert target.read_text() == "another installation"
    assert not launcher.is_symlink()
