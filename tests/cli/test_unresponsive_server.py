"""Every client of a server that does not answer ends in time, with the cause. A long call still waits."""

import socket
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.support import patches
from tests.support.outer_terminal import Outer
from tests.support.waiting import PATIENCE

pytestmark = pytest.mark.long


@contextmanager
def suspended(home):
    """Yields the remedy that errors should name."""
    server = psutil.Process(home.json("status")["pid"])
    server.suspend()
    try:
        yield f"kill -CONT {server.pid}"
    finally:
        server.resume()


def outcomes(home, *commands):
    """Each command's status and all that it printed, from running them side by side."""
    with ExitStack() as stack:
        running = [stack.enter_context(home.start(*words)) for words in commands]
        for process in running:
            stack.callback(process.kill)
        printed = [b"".join(process.communicate(timeout=PATIENCE)).decode() for process in running]
        return [(process.returncode, text) for process, text in zip(running, printed, strict=True)]


def test_commands_to_a_suspended_server_fail_with_the_remedy_and_do_nothing_later(home):
    logger, server = home.logger("app"), home.json("status")["pid"]
    commands = (
        ("wait", "app", "--exit", "--timeout", 2),
        ("server", "restart"),
        ("server", "stop"),
        ("server", "status"),
        ("key", "app", "x"),
        ("events",),
    )
    with suspended(home) as remedy:
        *verbs, doctor, hook = outcomes(home, *commands, ("doctor",), ("hook",))
    assert [(status, remedy in text) for status, text in verbs] == [(124, True)] * len(commands)
    assert (doctor[0], remedy in " ".join(doctor[1].split()), hook) == (1, True, (0, ""))
    home.run("key", "app", "y")
    logger.expect(b"y")
    assert home.json("status")["pid"] == server


def test_a_long_wait_outlasts_checks_on_a_working_server_and_ends_once_it_is_suspended(home):
    home.script("slow", "sleep 4; echo finished; cat")
    with home.start("wait", "slow", "--exit") as endless:
        try:
            assert home.run("wait", "slow", "--match", "finished") == "finished"
            with suspended(home) as remedy:
                assert remedy in endless.communicate(timeout=PATIENCE)[1].decode()
        finally:
            endless.kill()


def test_a_timeout_holds_for_a_server_that_is_stuck_without_being_suspended(home):
    gate = home.root / "gate"
    home.inject(patches.block_server_in_waits, gate)
    home.script("app", "cat")
    started = time.monotonic()
    try:
        [(status, text)] = outcomes(home, ("wait", "app", "--match", "x", "--timeout=1"))
    finally:
        gate.touch()
    assert (status, "busy or stuck" in text, time.monotonic() - started < 20) == (124, True, True)


def test_a_full_queue_of_connections_holds_up_no_client(home):
    home.inject(patches.limit_waiting_connections, 4)
    path = home.json("status")["socket"]
    with suspended(home) as remedy, ExitStack() as stack:
        with suppress(BlockingIOError, ConnectionRefusedError):
            while True:
                waiting = stack.enter_context(socket.socket(socket.AF_UNIX))
                waiting.setblocking(False)
                waiting.connect(path)
        assert remedy in outcomes(home, ("ls",))[0][1]


def test_uis_say_that_the_server_is_suspended_and_an_attached_one_goes_on_after(home, attach):
    attached = attach()
    with suspended(home) as remedy:
        attached.type("echo kept$((1 + 1))\r")
        late = Outer(home, (200, 30))
        try:
            attached.see("suspended")  # first, since the toast does not last
            assert late.wait_for_exit() == 124
            assert remedy in late.text()
        finally:
            late.close()
    attached.see("kept2")


def test_an_mcp_tool_tells_the_agent_that_the_server_is_suspended(home):
    async def session():
        tools = StdioServerParameters(command=home.executable, args=["mcp"], env=home.env, cwd=home.folder)
        async with Client(tools) as client:
            await client.list_tools()
            with suspended(home) as remedy, trio.fail_after(PATIENCE):
                answer = await client.call_tool("list", {})
            return answer.is_error, remedy in answer.content[0].text

    home.run("server", "start")
    assert trio.run(session) == (True, True)
