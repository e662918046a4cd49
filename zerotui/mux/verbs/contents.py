"""Reading from a pane, typing into it, and waiting on it."""

import math
from typing import Annotated, Any, Literal

import trio
from pydantic import Field

from zerotui.core.callers import Caller, Role
from zerotui.core.errors import RefusedError, TimedOutError, UsageError
from zerotui.core.text import to_bytes
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, Target, verb
from zerotui.mux import waiting
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.typing_into import type_message
from zerotui.mux.verbs.panes import SECTION
from zerotui.terminal.keyboard import encode_named

AgentState = Literal["idle", "working", "blocked", "done", "error", "unknown"]


def all_lines(pane: Pane, *, last: int | None = None, ansi: bool = False) -> list[str]:
    """History and screen, with wrapped lines joined and the blank rows at the end left out."""
    emulator = pane.emulator
    extent = emulator.extent()
    rows = emulator.rows(extent.first, extent.end)
    while rows and emulator.lines(rows[-1:]) == [""]:
        rows.pop()
    start = 0
    if last is not None:
        start, ends = len(rows), 0
        while start and ends < last:
            start -= 1
            ends += start == 0 or not emulator.continues(rows[start - 1])
    return emulator.lines(rows[start:], ansi=ansi)


@verb(
    "read",
    Risk.READS,
    EVERYONE,
    section=SECTION,
    show=lambda result: "\n".join(result["lines"]) if result["lines"] else None,
)
async def read(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    lines: Annotated[int | None, Opt("The last N lines of history and screen.", "N"), Field(ge=0)] = None,
    everything: Annotated[bool, Opt("All of history and screen.", flag="--all")] = False,
    ansi: Annotated[bool, Opt("Keep colours and styles as escape sequences.")] = False,
) -> dict[str, Any]:
    """Print a pane's screen, or its history with wrapped lines joined."""
    if everything and lines is not None:
        raise UsageError("Give --lines or --all, not both.")
    pane = mux.tree.find(target, caller.pane)
    if everything or lines is not None:
        return {"id": pane.id, "lines": all_lines(pane, last=lines, ansi=ansi)}
    return {"id": pane.id, "lines": pane.emulator.screen_lines(ansi=ansi)}


@verb("send", Risk.RUNS, EVERYONE, section=SECTION, show=lambda result: result["status"])
async def send(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    text: Annotated[str, Arg("What to type, or - for standard input.", stdin=True)],
    no_enter: Annotated[bool, Opt("Do not press Enter.")] = False,
    raw: Annotated[bool, Opt("Write exactly these bytes, at once, with no Enter.")] = False,
) -> dict[str, str]:
    """Type text into a pane and press Enter."""
    pane = mux.tree.find(target, caller.pane)
    if caller.role is Role.AGENT and (raw or pane.record.agent is None):
        raise RefusedError(
            "Agents may only send plain messages to other agents. Ask the person you work with."
        )
    if raw:
        pane.write(to_bytes(text))
    else:
        # A file's last line break is the Enter that follows, not a second one.
        await type_message(
            pane, text if no_enter else text.removesuffix("\n").removesuffix("\r"), enter=not no_enter
        )
    return {"id": pane.id, "status": "delivered"}


@verb("key", Risk.RUNS, PEOPLE, section=SECTION)
async def key(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    keys: Annotated[list[str], Arg("Such as enter, ctrl+c, shift+tab, f5 or hex:1b5b41.", "KEY")],
) -> dict[str, str]:
    """Press keys in a pane."""
    pane = mux.tree.find(target, caller.pane)
    pane.write(b"".join([encode_named(name, pane.emulator.input_modes) for name in keys]))
    return {"id": pane.id}


def _show_outcome(outcome: dict[str, Any]) -> str | None:
    value = outcome.get("match", outcome.get("exit_code"))
    return None if value is None else str(value)


@verb("wait", Risk.READS, EVERYONE, section=SECTION, show=_show_outcome)
async def wait(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    match: Annotated[str | None, Opt("Until this is on the screen or is printed.", "REGEX")] = None,
    idle_ms: Annotated[
        int | None, Opt("Until nothing is printed for this long.", "N"), Field(ge=0, le=10**9)
    ] = None,
    exits: Annotated[bool, Opt("Until the program exits.", flag="--exit")] = False,
    until: Annotated[AgentState | None, Opt("Until the pane is in this state.")] = None,
    timeout: Annotated[
        float | None, Opt("Give up with status 124 after this long.", "SECONDS"), Field(ge=0)
    ] = None,
) -> dict[str, Any]:
    """Wait for text, quiet, an exit or a state. Prints the match or the exit code."""
    if [match is not None, idle_ms is not None, exits, until is not None].count(True) != 1:
        raise UsageError("Give exactly one of --match, --idle-ms, --exit and --until.")
    pane = mux.tree.find(target, caller.pane)
    # Even a timeout of zero leaves time for one look at the screen.
    with trio.move_on_after(math.inf if timeout is None else max(timeout, 0.05)):
        if match is not None:
            return {"id": pane.id, "match": await waiting.for_match(pane, match)}
        if exits:
            await waiting.for_exit(pane)
            return {"id": pane.id, "exit_code": pane.exit_code}
        await (waiting.for_state(pane, until) if until else waiting.for_quiet(pane, (idle_ms or 0) / 1000))
        return {"id": pane.id}
    raise TimedOutError(
        f"Timed out after {timeout:g} s waiting on {pane.name!r}. See `zerotui read {pane.id}`."
    )
