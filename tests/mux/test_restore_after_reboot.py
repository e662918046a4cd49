"""Panes come back after every process has ended."""

import itertools
import os
import shutil
import signal
import socket
import threading

import pytest

from tests.support import needs
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


def layout_of(home):
    keys = ("id", "name", "workspace", "tab", "cwd", "command", "cols", "rows")
    return [[pane[key] for key in keys] for pane in home.json("ls")], home.json("workspace", "ls")


def open_panes(home):
    (home.folder / "sub dir").mkdir()
    (home.root / "other").mkdir()
    home.shell("left", "--size", "101x31")
    home.shell("right", "--split", "right", "--of", "left")
    home.script("job", "echo run >> runs; echo started; cat", "--split", "down", "--of", "right")
    home.shell("빌드", "--cwd", home.root / "other")
    home.run("workspace", "add", home.root / "other", "--name", "elsewhere")
    home.run("resize", "left", "right", 7)
    home.run("ask", "right", "cd 'sub dir'; seq 200")
    home.wait("job", "started")
    return layout_of(home)


def check_restored(home, before):
    assert layout_of(home) == before
    assert home.run("ask", "right", "pwd") == str(home.folder / "sub dir")
    assert "\n".join(map(str, range(1, 201))) in home.run("read", "right", "--all")
    assert (home.pane("job")["alive"], home.pane("job")["paused"]) == (False, True)
    assert (home.folder / "runs").read_text() == "run\n"


def test_panes_come_back_after_a_power_cut_and_a_stop_with_commands_waiting_for_enter(home):
    before = open_panes(home)
    home.kill_everything()
    check_restored(home, before)
    home.run("server", "stop")
    until(lambda: not home.processes())
    check_restored(home, before)

    screen = home.run("read", "job", "--all")
    assert screen.startswith("started\n")
    assert screen.count("Press Enter to run again") == 1
    assert "zerotui rerun" in home.fails(3, "send", "job", "hello")
    home.fails(3, "key", "job", "x")
    home.run("key", "job", "enter")
    until_equal((home.folder / "runs").read_text, "run\nrun\n")
    home.run("send", "job", "echoed")
    home.wait("job", "echoed\nechoed")


ORDERS = [*itertools.permutations(("programs", "keeper", "server"))]


@pytest.mark.parametrize(
    ("order", "number"), [*((order, signal.SIGKILL) for order in ORDERS), (ORDERS[0], signal.SIGHUP)]
)
def test_everything_is_killed_in_any_order(home, order, number):
    before = open_panes(home)
    for victim in order:
        status, panes = home.json("status"), home.json("ls")
        if victim == "programs":
            for pane in panes:
                os.kill(pane["pid"], number)
            until_equal(lambda: [pane["alive"] for pane in home.json("ls")], [False])  # it has been saved so
        elif pid := status["pid" if victim == "server" else "keeper_pid"]:
            os.kill(pid, signal.SIGTERM if number == signal.SIGHUP else number)
            until(lambda pid=pid: not is_running(pid))
            if victim == "keeper":
                until(lambda pid=pid: home.json("status")["keeper_pid"] not in (None, pid))
    home.kill_everything()
    check_restored(home, before)


def test_what_was_closed_or_told_to_exit_stays_closed(home):
    for name in ("kept", "closed", "left"):
        home.shell(name)
    home.run("wait", home.script("done", "echo bye; exit 3"), "--exit")
    home.run("close", "closed")
    home.run("send", "left", "exit")
    until_equal(home.names, ["kept", "done"])
    home.kill_everything()
    assert [(pane["name"], pane["exit_code"]) for pane in home.json("ls")] == [("kept", None), ("done", 3)]
    assert home.run("read", "done", "--all") == "bye"
    assert {file.stem for file in (home.state / "journals").iterdir()} == {"z1", "z4"}


def test_a_stop_does_not_bring_back_a_shell_that_had_died(home):
    os.kill(home.pane(home.shell("killed"))["pid"], signal.SIGKILL)
    until_equal(home.names, [])
    home.run("server", "stop")
    assert (home.names(), list((home.state / "journals").iterdir())) == ([], [])


def test_a_full_screen_programs_picture_stays_and_its_modes_go(home):
    (home.folder / "file").write_text("a line in vim\n")
    home.shell("shell")
    home.run("send", "shell", f"{needs.program('vim')} -u NONE -n -c 'set mouse=a' file; echo")
    home.wait("shell", "a line in vim")
    home.script("app", r"printf '\e[>1u\e[?1h\e[31m\e]2;old\a\e(0up\e]0;half'; cat -v")
    home.run("wait", "app", "--idle-ms", 200)
    home.kill_everything()
    assert home.run("ask", "shell", "echo back") == "back"
    assert "a line in vim" in home.run("read", "shell", "--all")
    assert home.pane("app")["title"] == ""
    assert "Press Enter to run again" in home.run("read", "app")


def test_missing_folders_and_programs_are_told_and_can_be_put_right(home):
    gone = home.folder / "a" / "b"
    gone.mkdir(parents=True)
    home.shell("shell", "--cwd", gone)
    home.script("job", "pwd; cat", "--cwd", gone)
    home.run("server", "stop")
    shutil.rmtree(gone.parent)
    assert home.run("ask", "shell", "pwd") == str(home.folder)
    assert f"{gone} is gone" in home.run("read", "shell", "--all")
    assert "is not a folder" in home.fails(1, "rerun", "job")
    assert "did not start" in home.run("ls")
    gone.mkdir(parents=True)
    home.run("rerun", "job")
    assert "is running" in home.fails(3, "rerun", "job")
    assert home.pane("job")["error"] is None


def test_a_shell_that_can_no_longer_start_keeps_its_history(home):
    home.run("ask", home.shell("shell"), "echo $((6 * 7))")
    home.run("server", "stop")
    (home.root / ".bashrc").write_text("exit 1")
    until(lambda: "ended at once" in home.run("read", "shell"))
    assert "\n42\n" in home.run("read", "shell", "--all")


def test_the_environment_is_never_saved_but_a_definitions_comes_back(home):
    home.configure(
        '[cli.dev]\ncommand = "sh -c \'echo $PORT $TOKEN $DATA; cat\'"\nenv = {PORT = "31", DATA = "~/d"}'
    )
    home.run(
        "new", "--agent", "dev", "--", "sh", "-c", "echo $PORT $DATA", env=home.env | {"TOKEN": "hunter2"}
    )
    home.run("wait", "dev", "--exit")
    home.run("server", "stop")
    files = [path for path in home.state.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
    assert [path for path in files if path.stat().st_mode & 0o077 and path.name != "config.toml"] == []
    home.run("rerun", "dev")
    until_equal(lambda: home.run("read", "dev", "--all").count(f"31 {home.root}/d"), 2)


def test_turning_saving_off_removes_history_at_once_and_keeps_the_layout(home):
    home.run("ask", home.shell("shell"), "echo hunter$((1 + 1))")
    home.configure("save_history = false")
    until(lambda: not any((home.state / "journals").iterdir()))
    home.run("server", "stop")
    assert "hunter" not in home.run("read", "shell", "--all")


@pytest.mark.parametrize("content", [b"", b"\0\0", b'{"panes": [{"id": 5}]}', b"[1]"])
def test_a_damaged_layout_file_gives_way_to_the_copy_in_the_database(home, content):
    home.shell("kept")
    home.run("server", "stop")
    (home.state / "layout.json").write_bytes(content)
    assert "set aside" in home.attempt("ls").stderr
    assert home.names() == ["kept"]
    assert (home.state / "layout.corrupt").read_bytes() == content


def test_with_no_layout_at_all_the_journals_come_back(home):
    home.run("ask", home.shell("lost"), "echo $((6 * 7))")
    home.run("server", "stop")
    for file in (*home.state.glob("zerotui.db*"), home.state / "layout.json"):
        file.unlink()
    assert "\n42\n" in home.run("read", "recovered-1", "--all")


@pytest.mark.parametrize("mistake", ["theme = dark", "save_history = 'flase'"])
def test_a_broken_settings_file_does_not_turn_saving_back_on(home, mistake):
    home.configure("save_history = false")
    home.shell("shell")
    home.configure(mistake)
    home.run("server", "restart")
    assert (home.json("config", "show")["settings"]["save_history"], [*home.state.glob("journals/*")]) == (
        False,
        [],
    )


def test_a_shell_given_as_a_command_restarts_in_its_last_folder(home):
    home.run("new", "--name", "given", "--", "bash")
    home.run("ask", "given", "cd ..")
    home.run("server", "stop")
    assert home.run("ask", "given", "pwd") == str(home.root)


def test_enter_in_the_ui_runs_a_paused_command(home, attach):
    home.script("job", "echo run >> runs; wc -l < runs; cat", "--focus")
    home.wait("job", "^1")
    home.kill_everything()
    outer = attach("Press Enter to run again")
    outer.see("paused · enter reruns")
    outer.type("no\r")
    outer.miss("paused")
    home.wait("job", "^2")
    outer.type("\x04")
    outer.see("exited 0")
    outer.command("R")
    outer.miss("exited 0")
    home.wait("job", "^3")


def test_a_ui_that_meets_a_dying_server_attaches_to_the_next(home, attach):
    home.shell("mine")
    path = home.json("status")["socket"]
    home.kill_everything()
    os.unlink(path)
    dying = socket.create_server(path, family=socket.AF_UNIX)

    def hang_up() -> None:
        with dying.accept()[0]:
            dying.close()

    threading.Thread(target=hang_up, daemon=True).start()
    attach("mine")
