"""At its limit of open files the server says so, and goes on answering."""

import resource
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.support.home import Home, Raw
from tests.support.waiting import PATIENCE, until

pytestmark = pytest.mark.long
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change another's limit")


def limited_to(files: int) -> dict[str, object]:
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))}


def server_with_three_panes(home: Home) -> psutil.Process:
    for _ in range(3):
        home.run("new", "--", "cat")
    return psutil.Process(home.json("status")["pid"])


def leave_free(server: psutil.Process, files: int) -> None:
    server.rlimit(resource.RLIMIT_NOFILE, (server.num_fds() + files,) * 2)


def answers(home: Home) -> bool:
    return home.attempt("ls", patience=PATIENCE).returncode == 0


def test_a_pane_too_many_is_refused_with_the_cause_and_the_server_answers_on(home):
    home.run("server", "start", **limited_to(256))
    with home.connect() as raw:
        opened = 0
        while (answer := raw.call("new", command=["cat"]))["type"] == "result":
            opened += 1
    assert "limit of 256 open files" in answer["message"]
    assert "ulimit" in home.fails(3, "new")
    assert len(home.json("ls")) == opened > 64
    assert home.json("status")["faults"] == []

    pids = [pane["pid"] for pane in home.json("ls")]
    assert "limit of 64 open files" in home.fails(1, "server", "restart", **limited_to(64))
    # The keeper starts a server, with its own limit.
    until(lambda: home.attempt("server", "status").returncode == 0)
    home.run("server", "restart")
    home.run("new", "--", "cat")
    assert [pane["pid"] for pane in home.json("ls")][:-1] == pids


def test_a_connection_too_many_is_told_so_and_does_not_hang(home):
    home.run("new", "--", "cat", **limited_to(128))
    socket = home.json("status")["socket"]
    with ExitStack() as others:
        for _ in range(128):
            others.enter_context(Raw(socket, home))
        assert "limit of 128 open files" in home.fails(3, "ls", patience=PATIENCE)
    until(lambda: answers(home))


@only_linux
@pytest.mark.parametrize("free", [-2, 0, 1, 2, 3])
def test_a_server_with_few_files_left_or_none_can_still_close_a_pane(home, free):
    leave_free(server_with_three_panes(home), free)
    assert "open files" in home.fails(3, "new", patience=PATIENCE)
    home.run("close", "z1", patience=PATIENCE)
    assert len(home.json("ls")) == 2


@only_linux
def test_a_caller_that_has_left_does_not_keep_the_next_from_the_last_files(home):
    server = server_with_three_panes(home)
    socket = home.json("status")["socket"]
    leave_free(server, 6)
    with Raw(socket, home) as first:
        assert first.call("ls")["type"] == "result"
        server.suspend()  # so that it learns of the first's end and of the second at once
        until(lambda: server.status() == psutil.STATUS_STOPPED)
    with Raw(socket, home) as second:
        server.resume()
        assert second.call("ls")["type"] == "result"
