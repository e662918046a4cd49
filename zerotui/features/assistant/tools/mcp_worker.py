"""This worker holds the connections to MCP servers."""

import json
import os
import tempfile
from collections.abc import Generator
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from typing import IO, Any

import trio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.tools import operations
from zerotui.features.assistant.tools.operations import DeclaredTool, ExtensionSetup, ToolListing
from zerotui.llm import http_client
from zerotui.runtime import worker_main
from zerotui.runtime.supervisor import first_cause
from zerotui.text.strings import abridge, replace_surrogates

_START_SECONDS, _READ_SECONDS, _CLOSE_SECONDS = 30, 86_400, 5
_MAX_RESULT, _MAX_PAGES = 1 << 20, 20
_PASSED_ON = ("HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER")


class McpConnection:
    """A connection reaches one MCP server.

    ``keep_open`` is its task, which must both open and close the client.
    """

    def __init__(self, name: str, setup: ExtensionSetup) -> None:
        self.name = name
        self.client: Client | None = None
        self.listed: Future[list[DeclaredTool]] = Future()
        self._server = setup["servers"][name]
        self._root = setup["root"]
        self._environment = {key: value for key, value in setup["environment"].items() if key in _PASSED_ON}

    async def _open(self, stack: AsyncExitStack, said: IO[str]) -> Client:
        server = self._server
        if server["url"]:
            http = await stack.enter_async_context(http_client.client(server["url"], _READ_SECONDS))
            http.headers.update({"Authorization": f"Bearer {server['key']}"} if server["key"] else {})
            transport = streamable_http_client(server["url"], http_client=http)
            return await stack.enter_async_context(Client(transport))
        program, *words = map(os.path.expanduser, server["command"])
        started = StdioServerParameters(
            command=program, args=words, env=self._environment | server["env"], cwd=self._root
        )
        return await stack.enter_async_context(Client(stdio_client(started, said)))  # type: ignore[arg-type]

    async def keep_open(self) -> None:
        cause = f"it did not answer in {_START_SECONDS} s"
        with tempfile.TemporaryFile("w+", errors="replace") as said:
            try:
                with trio.move_on_after(_START_SECONDS) as patience:
                    async with AsyncExitStack() as stack:
                        self.client = await self._open(stack, said)
                        self.listed.set_result(await self._list(self.client))
                        patience.deadline = float("inf")
                        await trio.sleep_forever()
            except Exception as error:
                said.seek(0)
                last_words = said.read()[-2000:].strip().rpartition("\n")[2]
                cause = last_words or http_client.cause(first_cause(error))
            finally:
                self.client = None
                if not self.listed.done():
                    problem = f"The MCP server {self.name} is left out: {cause.rstrip('.')}."
                    problem = replace_surrogates(f"{problem} Check [mcp.{self.name}].")
                    self.listed.set_exception(ZerotuiError(problem))

    async def _list(self, client: Client) -> list[DeclaredTool]:
        found = []
        cursor = None
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            found += page.tools
            if not (cursor := page.next_cursor):
                break
        return [
            {
                "name": f"{self.name}_{each.name}",
                "own_name": each.name,
                "about": each.description or "",
                "risk": self._server["risk"],
                "source": self.name,
                "schema": each.input_schema,
                "code": "",
            }
            for each in found
        ]


def _as_text(result: types.CallToolResult) -> str:
    parts = [
        getattr(getattr(part, "resource", part), "text", None)
        or f"[{part.type} {getattr(part, 'uri', 'left out')}]"
        for part in result.content
    ]
    text = "\n".join(parts) or json.dumps(result.structured_content, ensure_ascii=False)
    return abridge(replace_surrogates(text), _MAX_RESULT)


class McpClients:
    """This class serves the worker's operations, with a connection to each MCP server."""

    def __init__(self, portal: BlockingPortal) -> None:
        self._portal = portal
        self._connections: dict[str, McpConnection] = {}
        self._nursery_task, nursery = portal.start_task(self._keep)
        self._nursery: trio.Nursery = nursery

    async def _keep(self, task_status: Any) -> None:
        async with trio.open_nursery() as nursery:
            task_status.started(nursery)
            await trio.sleep_forever()

    def _connection(self, name: str, setup: ExtensionSetup) -> McpConnection:
        """Return the connection to a server. One that has failed is started again."""
        server = self._connections.get(name)
        if server is None or (server.listed.done() and server.client is None):
            self._connections[name] = server = McpConnection(name, setup)
            self._portal.call(self._nursery.start_soon, server.keep_open)
        return server

    def shut_down(self, request: object) -> None:
        self._portal.call(self._nursery.cancel_scope.cancel)
        wait([self._nursery_task], _CLOSE_SECONDS)

    def list_tools(self, setup: ExtensionSetup) -> Generator[None, None, ToolListing]:
        listing = ToolListing(tools=[], problems=[])
        for server in [self._connection(name, setup) for name in setup["servers"]]:
            try:
                listing["tools"] += yield from worker_main.wait_for_future(server.listed)
            except ZerotuiError as error:
                listing["problems"].append(str(error))
        return listing

    def call_tool(self, request: operations.ToolCallRequest) -> Generator[None, None, str]:
        server = self._connection(request["source"], request["setup"])
        yield from worker_main.wait_for_future(server.listed)
        try:
            assert server.client
            call = self._portal.start_task_soon(
                server.client.call_tool, request["tool"], request["arguments"]
            )
            result = yield from worker_main.wait_for_future(call)
        except Exception as error:
            if getattr(error, "code", None) == types.CONNECTION_CLOSED:
                del self._connections[server.name]
            cause = http_client.cause(first_cause(error))
            raise ZerotuiError(f"The MCP server {server.name} failed: {cause}.") from None
        if result.is_error:
            raise ZerotuiError(_as_text(result))
        return _as_text(result)


if __name__ == "__main__":
    with start_blocking_portal("trio") as opened:
        clients = McpClients(opened)
        worker_main.serve(
            operations.LIST_TOOLS.streamed_by(clients.list_tools),
            operations.CALL_TOOL.streamed_by(clients.call_tool),
            operations.SHUT_DOWN.answered_by(clients.shut_down),
        )
