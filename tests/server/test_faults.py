"""One thing fails, the person hears of it once, and the rest runs on."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support import fakes, needs, patches
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


@contextmanager
def locked(home, *, against_readers=False):
    with closing(sqlite3.connect(home.state / "zerotui.db", isolation_level=None)) as database:
        database.execute(f"PRAGMA locking_mode = {'exclusive' if against_readers else 'normal'}")
        database.execute("BEGIN EXCLUSIVE")
        yield


def faults(home):
    return home.json("status")["faults"]


def test_output_that_the_emulator_fails_on_is_told_once_and_cannot_stop_a_restart(home, attach):
    home.expects_tracebacks = True
    home.inject(patches.fail_to_parse, "POISON")
    home.shell("shell")
    outer = attach()
    for _ in range(3):
        home.run("send", "shell", "echo POI''SON")
        home.run("wait", "shell", "--idle-ms", 100)
    outer.see("zerotui failed on")
    home.crash()
    assert home.run("ask", "shell", "echo fine") == "fine"
    assert home.log().count("zerotui failed on") == 1


def test_a_failing_pane_task_and_a_failing_observer_leave_the_rest_running(home):
    home.expects_tracebacks = True
    home.inject(patches.fail_pane_task, "bad")
    home.inject(patches.fail_inbox_observer)
    home.shell("bad")
    home.shell("good")
    until(lambda: "Task 'pane z1' failed" in home.log())
    assert [home.run("ask", name, "sleep 1; echo up") for name in ("bad", "good")] == ["up", "up"]
    assert (home.log().count("Task 'pane z1' failed"), home.log().count("failed: IndexError")) == (1, 1)
    home.run("close", "bad")
    assert home.names() == ["good"]


def test_the_last_output_is_read_even_if_the_reader_was_held_up_at_the_exit(home):
    home.inject(patches.rest_between_reads, 5)
    script = "printf %05000d 0; sleep 0.2; echo; echo last"
    home.run("wait", home.script("brief", script), "--exit")
    assert home.run("read", "brief", "--lines", 1) == "last"


def test_a_frozen_ui_holds_up_nobody_and_has_seen_nothing(home, attach):
    fake = fakes.start(home, "agent", pane=("--focus",))
    home.script("noisy", "while :; do seq 1000; sleep 0.01; done", "--split", "down", "--of", "agent")
    outer = attach("Type a prompt")
    os.kill(outer.process.pid, signal.SIGSTOP)
    try:
        until(lambda: "has stopped drawing" in home.log())
        home.run("send", "agent", "say while you slept", "--wait")
        fake.becomes("done")
    finally:
        os.kill(outer.process.pid, signal.SIGCONT)
    outer.see("● while you slept")
    assert home.log().count("has stopped drawing") == 1


def test_a_corrupt_database_is_set_aside_and_the_panes_come_back(home, attach):
    home.run("ask", home.shell("kept"), "echo $((6 * 7))")
    home.run("server", "stop")
    rubbish = b"not a database, and not to be lost" * 200
    (home.state / "zerotui.db").write_bytes(rubbish)
    started = home.attempt("ls")
    assert (started.returncode, started.stderr.count("set aside"), "kept" in started.stdout) == (0, 1, True)
    assert [file.read_bytes() for file in home.state.glob("zerotui.db.corrupt-*[0-9]")] == [rubbish]
    home.run("bot-chat", "stored anew")
    outer = attach("42")
    outer.see("The database was corrupt")
    assert faults(home) == []


def test_agents_talk_through_a_locked_database_and_nothing_goes_in_twice(home):
    fake = fakes.start(home, "agent")
    gate = fake.stall()
    home.run("send", "agent", "say stored")
    with locked(home):
        home.shell("opened")
        home.run("bot-chat", "hello")
        gate.touch()
        until(lambda: "database cannot be written" in home.run("queue", "ls"))
        assert len(fake.prompts()) == 1
        home.run("queue", "rm", "m2")
        assert home.run("ask", "agent", "say unstored") == "unstored"
        gate = fake.stall()
        home.run("send", "agent", "say stored late")
        assert ["has locked" in fault for fault in faults(home)] == [True]
        assert home.attempt("doctor").returncode == 1
    until_equal(lambda: faults(home), [])
    home.run("server", "restart")
    gate.touch()
    assert home.run("ask", "agent", "say last") == "last"
    assert fake.prompts()[1:] == ["say unstored", f"stall {gate}", "say stored late", "say last"]
    assert home.log().count("has locked") == 1


def test_a_server_starts_beside_a_locked_database_and_takes_its_queue_later(home):
    fake = fakes.start(home, "agent")
    fake.stall()
    home.run("send", "agent", "say stored")
    home.run("server", "stop")
    with locked(home, against_readers=True):
        assert "has locked" in home.attempt("ls").stderr
        home.run("wait", "agent", "--until", "idle")
        assert "has locked" in home.fails(1, "send", "agent", "say too early")
    until(lambda: fake.prompts()[1:] == ["say stored"])


@pytest.mark.long
def test_a_layout_that_could_not_be_read_at_the_start_is_not_written_over(home):
    home.shell("precious")
    home.run("server", "stop")
    (home.state / "layout.json").write_text("{")
    with locked(home, against_readers=True):
        home.attempt("ls")
    until((home.state / "layout.earlier").exists)
    assert "precious" in (home.state / "layout.earlier").read_text()


@pytest.fixture
def small_disk(home):
    """The state folder is a 2 MB file system that only the server sees. Yields a path that leads there."""
    home.state.mkdir()
    script = 'mount -t tmpfs -o size=2m small "$ZEROTUI_HOME" && echo ready && exec cat'
    unshare = [needs.program("unshare"), "--mount", *["--map-root-user"] * (os.getuid() != 0)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*unshare, "sh", "-c", script], env={"ZEROTUI_HOME": home.state}, **pipes
    ) as holder:
        if holder.stdout.readline() != b"ready\n":
            needs.missing("this system lets us mount no file system")
        enter = f"{needs.program('nsenter')} -t {holder.pid} -m -w{home.folder}"
        enter += " -U --preserve-credentials" * (os.getuid() != 0)
        wrapper = home.root / "inside"
        wrapper.write_text(f'#!/bin/sh\nexec {enter} {home.executable} "$@"\n')
        wrapper.chmod(0o700)
        home.executable = wrapper
        yield Path(f"/proc/{holder.pid}/root{home.state}")
        home.run("server", "stop")


def test_a_full_disk_is_one_message_and_saving_goes_on_once_there_is_room(home, small_disk):
    home.shell("first")
    fakes.start(home, "agent")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(b"x" * (3 << 20))
    home.shell("second")
    assert home.run("ask", "first", "seq 30000 | tee /dev/tty | wc -l").endswith("\n30000")
    assert home.run("ask", "agent", "say still here") == "still here"
    assert ["the disk is full" in fault for fault in faults(home)] == [True]

    server = home.json("status")["pid"]
    restarted = home.attempt("server", "restart")
    assert (restarted.returncode, is_running(server)) == (0, False)
    assert restarted.stderr.count("the disk is full") == 1
    assert [pane["alive"] for pane in home.json("ls")] == [True] * 3

    (small_disk / "ballast").unlink()
    home.run("ask", "first", "echo $((6 * 7))")
    until_equal(lambda: faults(home), [])
    home.run("server", "stop")
    assert "\n42\n" in home.run("read", "first", "--all")


def test_deleted_sockets_and_a_deleted_database_are_made_again(home):
    fake = fakes.start(home, "agent")
    gate, before = fake.stall(), home.json("status")
    home.run("send", "agent", "say kept")
    for file in home.state.glob("zerotui.db*"):
        file.unlink()
    shutil.rmtree(home.state / "run")
    until(lambda: len(list(home.state.glob("run/*.sock"))) == 2 and not is_running(before["keeper_pid"]))
    assert home.json("status")["pid"] == before["pid"]
    home.run("server", "restart")
    gate.touch()
    until(lambda: fake.prompts()[1:] == ["say kept"])
    assert len(fake.starts()) == 1


def test_a_program_that_starts_after_it_was_given_up_on_is_ended(home):
    home.set_deadlines(keeper_answer=2)
    home.shell("shell")
    keeper = psutil.Process(home.json("status")["keeper_pid"])
    keeper.suspend()
    assert "did not answer" in home.fails(1, "new", "--", "sleep", 300)
    keeper.resume()
    home.shell("later")
    until_equal(lambda: [child.name() for child in keeper.children()], ["bash", "bash"])


def test_a_deleted_working_folder_stops_only_what_would_start_there(home):
    gone = home.root / "gone"
    gone.mkdir()
    home.shell("shell", "--cwd", gone)
    gone.rmdir()
    assert home.run("ask", "shell", "zerotui ls | wc -l") == "2"
    assert "is not a folder" in home.fails(1, "new", "--cwd", gone)
    home.crash()
    assert home.run("ask", "shell", "echo up") == "up"


def test_a_program_whose_screen_was_lost_is_asked_to_redraw(home):
    home.configure("save_history = false")
    home.script("app", "trap 'echo size $(stty size)' WINCH; echo up; while :; do sleep 0.02; done")
    home.wait("app", "up")
    home.crash()
    home.wait("app", "size 40 120")


def test_two_hundred_panes_open_and_close_and_leave_nothing_behind(home):
    home.shell("kept")
    status = home.json("status")
    server, keeper = psutil.Process(status["pid"]), psutil.Process(status["keeper_pid"])

    def holdings():
        journals = {file.stem for file in (home.state / "journals").iterdir()}
        processes = {process.pid for process in (*home.processes(), *keeper.children())}
        return raw.call("status")["value"]["tasks"], server.num_fds(), keeper.num_fds(), journals, processes

    commands = (
        ["cat"],
        ["sh", "-c", "exit 3"],
        ["sh", "-c", "sleep 300 & sleep 300"],
        ["sh", "-c", "seq 99; cat"],
    )
    with home.connect() as raw:
        raw.call("close", target=raw.call("new", command=["cat"])["value"]["id"])
        raw.call("wait", target="kept", idle_ms=500)
        before = holdings()
        panes = [raw.call("new", command=commands[n % 4])["value"]["id"] for n in range(200)]
        assert len(raw.call("ls")["value"]) == 201
        assert all(raw.call("close", target=pane)["type"] == "result" for pane in panes)
        until_equal(holdings, before)
