"""When a part of the server fails or hangs, the person hears of it once, and the rest runs on."""

import os
import signal

import psutil
import pytest

from tests.support import fakes, patches
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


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
