"""Past a limit the refusal is quick and clear, and memory stays level."""

import contextlib
import socket

import psutil
import pytest

from tests.support.waiting import until
from zerotui.protocol import wire
from zerotui.server.connection import MAX_CALLS, MAX_CONNECTIONS

pytestmark = pytest.mark.long

MB = 1 << 20


def server_of(home):
    return psutil.Process(home.json("status")["pid"])


def test_a_line_of_a_hundred_megabytes_does_not_grow_the_server(home):
    home.shell("other")
    before = server_of(home).memory_info().rss
    home.script("long", r"head -c 100000000 /dev/zero | tr '\0' z; echo; echo end")
    assert home.run("ask", "other", "echo up") == "up"
    home.run("wait", "long", "--exit")
    assert home.run("read", "long", "--lines", 1) == "end"
    assert server_of(home).memory_info().rss - before < 40 * MB


def test_a_client_that_never_reads_does_not_grow_the_server(home):
    home.run("wait", home.script("full", f"seq -f '%g {'x' * 100}' 2000"), "--exit")
    server = server_of(home)
    before = server.memory_info().rss
    with home.connect() as deaf:
        deaf.socket.settimeout(2)
        with contextlib.suppress(TimeoutError):  # it is no longer read from
            for number in range(5000):
                deaf.send("call", id=number, verb="read", args={"target": "full", "everything": True})
        assert home.run("read", "full", "--lines", 1).startswith("2000 ")
        until(lambda: server.cpu_percent(0.2) < 10)
        assert server.memory_info().rss - before < 60 * MB, "5,000 answers would take a gigabyte"
        deaf.socket.settimeout(30)
        assert len(deaf.receive("result")["value"]["lines"]) == 2000


def test_an_oversized_request_is_refused(home):
    with home.connect() as raw:
        raw.call("status")
        with contextlib.suppress(ConnectionError):
            raw.socket.sendall(b"x" * (wire.MAX_MESSAGE + MB))
        assert "at most 97 MB" in raw.receive("error")["message"]


def test_one_call_too_many_is_refused_and_all_end_with_their_caller(home):
    server = server_of(home)
    with home.connect() as raw:
        raw.call("status")
        descriptors = server.num_fds()
        for number in range(MAX_CALLS + 2):
            raw.send("call", id=number, verb="events")
        assert raw.receive("error")["id"] == MAX_CALLS
    until(lambda: server.num_fds() < descriptors)


def test_one_connection_too_many_is_refused(home):
    path = home.json("status")["socket"]
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS):
            stack.enter_context(socket.socket(socket.AF_UNIX)).connect(path)
        assert "its limit" in home.fails(3, "ls")
    until(lambda: home.attempt("ls").returncode == 0)


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        (r"printf '\e[%0300dm' 1", "escape sequence that was dropped"),
        (r"printf '\e]52;c;%05000000d\a' 0", "escape sequence that was dropped"),
        (r"printf '\e]8;;%03000d\a' 0", "link of over 2,048"),
        (r"printf '\e[38;2;%sm#' {0..1}\;{0..255}\;{0..255}", "over 60,000 styles"),
    ],
)
def test_what_a_program_sends_past_a_limit_is_told_once(home, output, complaint):
    home.run("wait", home.script("odd", f"{output}; {output}; echo; echo end"), "--exit")
    assert home.run("read", "odd", "--lines", 1) == "end"
    assert [complaint in fault for fault in home.json("status")["faults"]] == [True]
