"""A failed write deletes nothing, and a server ends only once it has saved what it holds."""

import json
import os
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support import fakes
from tests.support.database_lock import locked
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

THREE = ["say one", "say two", "say three"]


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(b"x" * 4096)


def queued(home):
    return [message["text"] for message in home.json("queue", "ls")]


def end_by_signal(home):
    os.kill(server := home.json("status")["pid"], signal.SIGTERM)
    until(lambda: not is_running(server))


@pytest.mark.parametrize("end", [lambda home: home.attempt("server", "restart"), end_by_signal])
def test_history_and_messages_outlive_a_server_that_ends_on_a_full_disk(home, small_disk, end):
    home.run("ask", home.shell("shell"), "echo early$((1 + 1))")
    fake = fakes.start(home, "agent")
    fake.stall()
    server = home.json("status")["pid"]
    fill(small_disk)
    home.run("ask", "shell", "seq 3000")
    for text in THREE:
        home.run("send", "agent", text)
    home.run("bot-chat", "said on a full disk")
    end(home)
    assert not is_running(server)

    (small_disk / "ballast").unlink()
    home.attempt("ls")
    assert {"early2", "3000"} <= set(home.run("read", "shell", "--all").split())
    until_equal(lambda: [*fake.prompts()[1:], *queued(home)], THREE)


def test_what_does_not_fit_refuses_a_restart_and_a_forced_one_keeps_what_was_saved(home, small_disk):
    home.run("ask", home.shell("shell"), "echo early$((1 + 1))")
    server = home.json("status")["pid"]
    fill(small_disk)
    home.run("send", "shell", "seq -f %0100g 9000; echo done$?")
    home.wait("shell", "done0")
    try:
        for verb in ("restart", "stop"):
            refusal = home.fails(3, "server", verb)
            assert all(part in refusal for part in ("'shell'", "No space left", "--force"))
        assert is_running(server)
        assert home.attempt("server", "restart", "--force").returncode == 0
        assert "early2" in home.run("read", "shell", "--all").split()
    finally:
        (small_disk / "ballast").unlink()


def test_a_crash_after_a_failed_write_keeps_the_history_that_was_saved(home):
    home.run("ask", home.shell("shell"), "echo early$((1 + 1))")
    psutil.Process(home.json("status")["pid"]).rlimit(psutil.RLIMIT_FSIZE, (300_000, 300_000))
    home.run("send", "shell", "seq -f %0100g 6000; echo done$?")
    home.wait("shell", "done0")
    home.crash()
    assert "early2" in home.run("read", "shell", "--all").split()


def test_a_locked_database_refuses_a_restart_until_messages_and_chat_are_stored(home):
    fakes.start(home, "agent").stall()
    with locked(home):
        for text in THREE:
            home.run("send", "agent", text)
        home.run("bot-chat", "said under a lock")
        assert "has locked" in home.fails(3, "server", "restart")
    home.run("server", "restart")
    assert queued(home) == THREE
    with home.connect() as raw:
        assert "said under a lock" in json.dumps(raw.call("dock-backlog"))


def test_a_signal_beside_a_locked_database_leaves_the_messages_in_a_file(home):
    fakes.start(home, "agent").stall()
    with locked(home):
        home.run("send", "agent", "say rescued")
        end_by_signal(home)
    [file] = home.state.glob("unsaved-messages-*.json")
    assert [message["text"] for message in json.loads(file.read_text())] == ["say rescued"]
    assert str(file) in home.attempt("ls").stderr


def test_a_pane_that_an_outdated_layout_lacks_comes_back_with_its_history(home):
    home.shell("first")
    outdated = (home.state / "layout.json").read_bytes()
    home.run("ask", home.shell("second"), "echo late$((1 + 1))")
    home.run("server", "stop")
    (home.state / "layout.json").write_bytes(outdated)
    with locked(home, against_readers=True):
        home.attempt("ls")
        assert "late2" in home.run("read", "z2", "--all").split()
