"""The MCP server gives an agent zerotui's tools."""

import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.support import fakes
from tests.support.waiting import until, until_equal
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
