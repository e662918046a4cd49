"""``zerotui mcp`` serves the verbs that are tools, over MCP on standard input and output.

An agent's CLI starts this outside its sandbox, which is how Codex reaches the socket at all.
"""

import itertools
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import mcp.types as types
import trio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from zerotui import __version__, errors
from zerotui.config.config_file import read_settings
from zerotui.errors import UsageError, ZerotuiError
from zerotui.platform.deadlines import deadline
from zerotui.platform.paths import Paths
from zerotui.protocol import client, wire
from zerotui.protocol.transport import Channel, DisconnectedError, server_liveness_check, stream_of
from zerotui.runtime.features import Feature, installed_features
from zerotui.runtime.verbs import Risk, Verb
from zerotui.server.verb_catalog import BASE_VERBS, verbs_of
from zerotui.text.strings import replace_surrogates, suggestion

_PROGRESS_SECONDS = deadline("mcp_progress", 15)

_INSTRUCTIONS = """\
You run in a pane of zerotui, a terminal multiplexer, beside other agents and shells. `list` shows them. \
Use `ask` to get another agent's reply, and `send` to leave it a message. It cannot see your conversation, \
so say all that it needs. `new`, and typing into a shell, need the person's grant, which your first try \
asks for."""


@cache
def _features() -> list[Feature]:
    """Return the features that are on. Tools are part of a prompt, which one that is off must not change."""
    return list(filter(read_settings(Paths.from_environment()).is_on, installed_features()))


def _tools() -> dict[str, Verb]:
    verbs = [*BASE_VERBS.values(), *(verb for feature in _features() for verb in verbs_of(feature).values())]
    return {verb.tool: verb for verb in verbs if verb.tool}


def serve(listed: Callable[[], None]) -> None:
    trio.run(_serve, listed)


async def _serve(listed: Callable[[], None]) -> None:
    server = Server(
        "zerotui",
        version=__version__,
        instructions=" ".join(
            filter(None, [_INSTRUCTIONS, *(each.mcp_instructions for each in _features())])
        ),
        on_list_tools=partial(_list_tools, listed),
        on_call_tool=_call_tool,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def _list_tools(
    listed: Callable[[], None], context: object, parameters: object
) -> types.ListToolsResult:
    result = types.ListToolsResult(
        tools=[
            types.Tool(
                name=name,
                description=verb.help,
                input_schema=verb.tool_schema(),
                annotations=types.ToolAnnotations(read_only_hint=verb.risk is Risk.READS),
            )
            for name, verb in _tools().items()
        ]
    )
    await trio.to_thread.run_sync(listed)  # last, since loading the features' tools takes a while
    return result


async def _call_tool(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_report_progress, context)
        result = await _run_tool(call)
        nursery.cancel_scope.cancel()
    return result


async def _report_progress(context: ServerRequestContext[Any]) -> None:
    """Say that the call goes on, since a CLI gives up on a silent one. It may wait out a usage limit."""
    for number in itertools.count(1):
        await trio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(number, message="Still waiting")


async def _run_tool(call: types.CallToolRequestParams) -> types.CallToolResult:
    failure: ZerotuiError | None
    try:
        if call.name not in (tools := _tools()):
            raise UsageError(f"There is no tool {call.name!r}. {suggestion(call.name, tools)}")
        verb = tools[call.name]
        result = await _call(verb, call.arguments or {})
        text, failure = verb.show(result) or "", verb.shortfall(result)
    except ZerotuiError as error:
        text, failure = "", error
    text = "\n".join(filter(None, (text, str(failure or "")))) or "done"
    content = types.TextContent(type="text", text=replace_surrogates(text))
    return types.CallToolResult(content=[content], is_error=failure is not None)


async def _call(verb: Verb, arguments: dict[str, Any]) -> Any:
    """Run a verb on a connection of its own, so that cancelling cancels it and a restart does no harm."""
    connection = await trio.to_thread.run_sync(client.connect_or_start)
    async with stream_of(connection) as stream, server_liveness_check(arguments.get("timeout")):
        channel = Channel(stream)
        try:
            await channel.send({**wire.hello(), "mcp": True})
            await channel.send({"type": "call", "id": 1, "verb": verb.name, "args": arguments})
            while (answer := await channel.receive())["type"] not in ("result", "error"):
                pass
        except DisconnectedError:
            raise ZerotuiError(errors.SERVER_LEFT) from None
    if answer["type"] == "error":
        raise errors.from_status(answer["status"], _in_tool_words(verb, answer["message"]))
    return answer["value"]


def _in_tool_words(verb: Verb, message: str) -> str:
    """Respell an error, which names arguments and steps as the command line does."""
    message = re.sub(rf"`zerotui {verb.tool} (\w+)`", r"\1", message)
    names = {parameter.label: name for name, parameter in verb.parameters.items()}
    return re.sub(r"--[a-z-]+|^[A-Z]+(?=:)", lambda label: names.get(label[0], label[0]), message)
