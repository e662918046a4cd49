"""The server runs ``zerotui VERB``: the calling process sends its words, and prints what comes back.

Replies are frames of a tag, a length, a line feed and that many bytes, so that the caller needs
no JSON parser. ``zerotui.protocol.command_relay`` is the other end.
"""

import json
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.protocol.transport import Channel, DisconnectedError
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import Emit, Progress, VerbCall
from zerotui.server.dispatch import Dispatcher
from zerotui.server.verb_catalog import GROUPS, starting_with
from zerotui.text.charts import progress_bar
from zerotui.text.strings import one_line

if TYPE_CHECKING:
    from zerotui.runtime.typer_commands import Invocation

_MAX_PROGRESS, _MANY = 2000, 2000
_Runner = Callable[[VerbCall], Awaitable[object]]


async def send_frame(channel: Channel, tag: bytes, text: str = "") -> None:
    body = text.encode("utf-8", "surrogateescape")
    await channel.send_bytes(b"%s%d\n%s" % (tag, len(body), body))


async def send_failure(channel: Channel, error: ZerotuiError) -> None:
    await send_frame(channel, b"e", f"zerotui: {error}\n")
    await send_frame(channel, b"x", str(error.status))


@cache
def _parser(first_word: str) -> Any:
    """Build the parser for one first word, since building all would hold up the server's first call."""
    import typer

    from zerotui.runtime.typer_commands import add_commands

    app = typer.Typer(add_completion=False, context_settings={"help_option_names": []})
    add_commands(app, starting_with(first_word).values(), GROUPS, lambda invocation: invocation)
    return typer.main.get_group(app)


@dataclass(eq=False)
class CommandLine:
    """This front parses a caller's words, runs the verb, and sends what to print."""

    _dispatcher: Dispatcher
    _supervisor: Supervisor

    def parse(self, argv: list[str]) -> "Invocation | None":
        """Parse words. None is for help or a usage error, which the caller's own typer words better."""
        import typer  # a UI's launch does without it

        from zerotui.runtime.typer_commands import Invocation

        if not (argv and (verbs := starting_with(argv[0]))) or " ".join(argv) in GROUPS.keys() - verbs.keys():
            return None  # typer would print a group's help here
        command = _parser(argv[0])
        with (
            suppress(typer.TyperException, typer.Exit, typer.Abort, SystemExit),
            command.make_context("zerotui", argv[:]) as context,
        ):
            invocation = command.invoke(context)
            return invocation if isinstance(invocation, Invocation) else None
        return None

    async def serve(self, channel: Channel, caller: Caller, argv: list[str]) -> None:
        invocation = self.parse(argv)
        if invocation is None:
            await send_frame(channel, b"f")
            return
        if await channel.has_ended():  # a caller who gave up on a suspended server was told that it failed
            raise DisconnectedError
        verb, arguments = invocation.verb, invocation.arguments
        for name, parameter in verb.parameters.items():
            if parameter.spec.stdin and arguments[name] == "-":
                await send_frame(channel, b"i")
                arguments[name] = (await channel.receive()).get("text")

        async def print_item(item: object) -> None:
            text = None if invocation.as_json else verb.show(item)
            await send_frame(channel, b"o", (text or json.dumps(item)) + "\n")

        call = VerbCall(verb, arguments, caller, Emit(print_item), invocation.host)
        run = partial(self._dispatcher.run_and_record, typed=shlex.join(argv))
        if invocation.no_wait:
            if verb.streams:
                raise UsageError(f"`{verb.name}` only prints, so it cannot take --no-wait.")
            verb.check(caller, arguments)
            self._supervisor.start(f"call {verb.name}", partial(_quietly, run, call), restart=False)
        else:
            result = await _attend(channel, run, call)
            show = partial(json.dumps, indent=2) if invocation.as_json else verb.show
            # Wording thousands of entries would hold up every terminal.
            parts = result.values() if isinstance(result, dict) else [result]
            is_long = any(isinstance(part, list) and len(part) > _MANY for part in parts)
            text = None
            if not verb.streams:
                text = await trio.to_thread.run_sync(show, result) if is_long else show(result)
            if text is not None:
                await send_frame(channel, b"o", text + "\n")
            if shortfall := verb.shortfall(result):
                raise shortfall
        await send_frame(channel, b"x", "0")


async def _attend(channel: Channel, run: _Runner, call: VerbCall) -> object:
    """Run a verb while its caller is there, and pass on its progress."""
    lines: dict[bytes, list[str]] = {b"e": [], b"o": []}
    bars: list[str] = []  # only the last is worth sending
    has_bar = False

    async def flush(tag: bytes) -> None:
        text, lines[tag] = "".join(lines[tag]), []
        await send_frame(channel, tag, text)

    async def draw() -> None:
        text, bars[:] = bars[-1], []
        await send_frame(channel, b"p", text)

    def show(doing: str, done: int, total: int) -> None:
        nonlocal has_bar
        has_bar = True
        bars.append(progress_bar(doing, done, total))
        if len(bars) == 1:
            telling.start_soon(draw)

    def write(tag: bytes, line: str) -> None:
        lines[tag].append(line + "\n")
        if len(lines[tag]) == 1:
            telling.start_soon(flush, tag)

    def tell(line: str) -> None:
        write(b"e", one_line(line, _MAX_PROGRESS))

    call = replace(call, progress=Progress(tell, show, partial(write, b"o")))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_hear_out, channel)
        async with trio.open_nursery() as telling:
            try:
                result, failure = await run(call), None
            except ZerotuiError as error:  # raised here, it would cut a frame of progress short
                result, failure = None, error
        nursery.cancel_scope.cancel()
    if has_bar:
        await send_frame(channel, b"p")
    if failure:
        raise failure
    return result


async def _hear_out(channel: Channel) -> None:
    """Wait until the caller leaves, and then raise, which cancels its verb."""
    while True:
        await channel.receive()


async def _quietly(run: _Runner, call: VerbCall) -> None:
    with suppress(ZerotuiError):  # it is in `zerotui log`
        await run(call)
