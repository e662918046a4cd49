"""The MCP server gives an agent zerotui's tools."""

import json
import sys

import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.support import fakes, patches
from tests.support.home import PROGRAMS
from tests.support.waiting import PATIENCE, until, until_equal
from zerotui.agents.profile_loader import load_profiles


def test_the_mcp_server_through_the_official_client(home):
    agent = fakes.start(home, "agent")

    async def session() -> None:
        server = StdioServerParameters(command=home.executable, args=["mcp"], env=home.env, cwd=home.folder)
        async with Client(server) as client:

            async def call(tool: str, **arguments: object) -> tuple[bool, str]:
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert set(tools) == {
                "list",
                "read",
                "send",
                "ask",
                "wait",
                "new",
                "tell",
                "recall",
                "remember",
                "credit",
                "pdsa",
            }
            assert (tools["send"]["required"], "raw" in tools["send"]["properties"]) == (
                ["target", "text"],
                False,
            )
            assert await call("new", name="job", command=["sh", "-c", "echo 안녕; exec cat"]) == (False, "z2")
            assert await call("wait", target="job", match="안.") == (False, "안녕")
            assert await call("read", target="job", lines=1) == (False, "안녕")
            assert await call("send", target="agent", text="-", wait=True) == (False, "delivered")
            assert await call("ask", target="agent", text="say yes") == (False, "yes")
            assert "idle" in (await call("list"))[1]
            assert await call("tell", text=["all done"]) == (False, "done")
            for tool, arguments, complaint in [
                ("read", {"target": "x"}, "No pane"),
                ("ask", {}, "needs"),
                ("wait", {"target": "job"}, "one of match, idle_ms"),
                ("key", {}, "no tool"),
            ]:
                failed, text = await call(tool, **arguments)
                assert (failed, complaint in text) == (True, True)

            agent.stall()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(lambda: call("ask", target="agent", text="cancelled"))
                await trio.to_thread.run_sync(until, lambda: home.json("queue", "ls"))
                nursery.cancel_scope.cancel()
            await trio.to_thread.run_sync(until_equal, lambda: home.json("queue", "ls"), [])

    trio.run(session)


def test_a_call_that_waits_reports_progress_until_it_ends(home):
    home.set_deadlines(mcp_progress=0.05)
    home.script("job", "until [ -e go ]; do sleep 0.05; done")
    reports = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reports.append(progress)
        if len(reports) == 3:
            await trio.Path(home.folder / "go").touch()

    async def session() -> None:
        server = StdioServerParameters(command=home.executable, args=["mcp"], env=home.env, cwd=home.folder)
        async with Client(server) as client:
            result = await client.call_tool("wait", {"target": "job", "exits": True}, progress_callback=note)
            assert (result.is_error, sorted(reports)[:3]) == (False, [1, 2, 3])

    trio.run(session)


@pytest.mark.long
def test_a_first_message_waits_until_each_mcp_server_has_listed_its_tools(home):
    mark, gate = home.root / "mark", home.root / "gate"
    home.inject(patches.hold_up_tool_list, mark, gate, into="zerotui")
    home.set_deadlines(mcp_tools=4 * PATIENCE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **request}) + "\n" for request in requests]
    (home.folder / "requests").write_text("".join(lines))
    script = """
        serve() { until [ -e go-$1 ]; do sleep 0.05; done; tail -f requests | "$0" -m zerotui mcp >$1; }
        HELD_UP=1 serve slow & serve quick &
        exec "$0" "$@"
    """
    agent = fakes.Fake(home, "agent")
    command = [sys.executable, PROGRAMS / "fake_agent.py", "--log", agent.log, *fakes.KINDS["inline"]]
    home.run("new", "--name", "agent", "--", "bash", "-c", script, *command)
    agent.becomes("idle")

    (home.folder / "go-slow").touch()
    until(mark.exists)
    quick = home.folder / "quick"
    (home.folder / "go-quick").touch()
    until(lambda: quick.exists() and "inputSchema" in quick.read_text())
    assert "it is starting" in home.run("send", "agent", "say hello")
    gate.touch()
    until_equal(agent.prompts, ["say hello"])


@pytest.mark.parametrize(
    ("kind", "table", "key", "unit"),
    [
        ("claude", "mcpServers", "timeout", 1000),
        ("codex", "mcp_servers", "tool_timeout_sec", 1),
        ("gemini", "mcpServers", "timeout", 1000),
    ],
)
def test_a_limit_that_progress_does_not_extend_outlasts_a_week(tmp_path, kind, table, key, unit):
    (entry,) = (part.add[table] for part in load_profiles(tmp_path)[0][kind].config if table in part.add)
    assert 7 * 24 * 3600 * unit < entry["zerotui"][key] < 2**31  # JavaScript's timers fire at once above that
