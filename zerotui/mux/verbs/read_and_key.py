"""These verbs read from a pane, and press keys in it."""

from typing import Annotated

from pydantic import Field

from zerotui.errors import UsageError
from zerotui.mux.pane import Pane
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.schema import PaneId, PaneText
from zerotui.mux.service import Mux
from zerotui.mux.typed_input import is_enter
from zerotui.mux.verbs.panes import SECTION
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, Target, verb
from zerotui.terminal.emulator import Row
from zerotui.terminal.keyboard import encode_named


def all_lines(pane: Pane, *, last: int | None = None, ansi: bool = False) -> list[str]:
    """Return history and screen, with wrapped lines joined and the blank rows at the end left out."""
    emulator = pane.emulator
    if last is None:
        extent = emulator.extent()
        return emulator.lines(_without_blank_end(pane, emulator.rows(extent.first, extent.end)), ansi=ansi)
    wanted = last + 1
    while True:
        rows = emulator.last_rows(wanted)
        is_everything = len(rows) < wanted + emulator.size[1]
        lines = emulator.lines(_without_blank_end(pane, rows), ansi=ansi)
        if len(lines) > last or is_everything:  # the first of them may be cut
            return lines[-last:] if last else []
        wanted *= 4


def _without_blank_end(pane: Pane, rows: list[Row]) -> list[Row]:
    while rows and pane.emulator.lines(rows[-1:]) == [""]:
        rows.pop()
    return rows


def _show_text(text: PaneText) -> str | None:
    return "\n".join(text["lines"]) if text["lines"] else None


@verb("read", Risk.READS, EVERYONE, section=SECTION, tool="read", show=_show_text, open_to="guests")
async def read(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    lines: Annotated[int | None, Opt("The last N lines of history and screen.", "N"), Field(ge=0)] = None,
    everything: Annotated[bool, Opt("All of history and screen.", flag="--all")] = False,
    ansi: Annotated[bool, Opt("Keep colours and styles as escape sequences.", for_tools=False)] = False,
) -> PaneText:
    """Print a pane's screen, or its history with wrapped lines joined."""
    if everything and lines is not None:
        raise UsageError("Give --lines or --all, not both.")
    pane = mux.tree.find(target, caller.pane)
    if everything or lines is not None:
        return {"id": pane.id, "lines": all_lines(pane, last=lines, ansi=ansi)}
    return {"id": pane.id, "lines": pane.emulator.screen_lines(ansi=ansi)}


@verb("key", Risk.RUNS, PEOPLE, section=SECTION)
async def key(
    mux: Mux,
    relauncher: Relauncher,
    caller: Caller,
    /,
    target: Target,
    keys: Annotated[list[str], Arg("Such as enter, ctrl+c, shift+tab, f5 or hex:1b5b41.", "KEY")],
) -> PaneId:
    """Press keys in a pane."""
    pane = mux.tree.find(target, caller.pane)
    data = b"".join([encode_named(name, pane.emulator.input_modes) for name in keys])
    if pane.is_paused and is_enter(data):
        await relauncher.start(pane, caller.environment)
    else:
        pane.press(data)
    return {"id": pane.id}
