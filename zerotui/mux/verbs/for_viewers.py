"""Only a UI calls these verbs, and the command line does not offer them."""

from typing import Annotated

import trio
from pydantic import Field

from zerotui.mux import layout, schema
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.pane_tree import most_recent
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.protocol.wire import Direction, EventData, Rows
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Ref, Risk, Target, verb
from zerotui.text.strings import literal

MAX_ROWS = 2000

Targets = Annotated[list[str], Arg("Panes' ids or names.", Ref(is_pane=True))]


@verb(schema.FETCH_ROWS, Risk.READS, EVERYONE, section=None)
async def rows(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    start: Annotated[int | None, Arg("The first row's number. By default, the top of the screen.")] = None,
    number: Annotated[int, Arg("How many rows."), Field(ge=0, le=MAX_ROWS)] = layout.MAX_LINES,
) -> Rows:
    """Fetch rows of history and screen by their numbers."""
    emulator = mux.tree.find(target, caller.pane).emulator
    epoch, first, top, end = emulator.extent()
    start = top if start is None else start
    found = [(emulator.runs(row), emulator.continues(row)) for row in emulator.rows(start, start + number)]
    return Rows(epoch=epoch, first=first, top=top, end=end, start=max(start, first), rows=found)


@verb(schema.FIND_TEXT, Risk.READS, EVERYONE, section=None)
async def find(
    mux: Mux,
    caller: Caller,
    /,
    target: Target,
    text: Annotated[str, Arg("Literal text. Its case matters only if it has a capital.")],
    start: Annotated[int, Arg("The first row's number.")],
    end: Annotated[int, Arg("One past the last row's number.")],
    backward: Annotated[bool, Arg("Whether to find the last match, and not the first.")] = False,
) -> int | None:
    """Return the number of the row in which a match starts."""
    emulator = mux.tree.find(target, caller.pane).emulator
    _, first, _, last = emulator.extent()
    pages = range(max(start, first), min(end, last), MAX_ROWS)
    overlap = len(text) // emulator.size[0] * 2 + 2
    for page in reversed(pages) if backward else pages:
        found = emulator.find(literal(text), page, min(page + MAX_ROWS + overlap, end), backward=backward)
        if found is not None:
            return found
        await trio.lowlevel.checkpoint()
    return None


@verb(schema.BUSY_PROGRAMS, Risk.READS, EVERYONE, section=None)
async def busy(mux: Mux, /, targets: Targets) -> list[str]:
    """Name the programs that closing these panes would interrupt."""
    return [program for target in targets if (program := mux.tree.find(target).busy_with())]


@verb(schema.FOCUS_TOWARD, Risk.WRITES, PEOPLE, section=None)
async def focus_toward(
    mux: Mux, viewers: Viewers, caller: Caller, /, direction: Annotated[Direction, Arg("Which neighbour.")]
) -> None:
    """Focus the most recently used pane on one side of the focused one."""
    viewer = viewers.acting_for(caller)
    if viewer and (tab := viewer.tab) and viewer.pane:
        neighbours = layout.neighbours(tab.root, tab.size, viewer.pane.id, direction)
        if found := most_recent(neighbours, viewer.recent):
            viewers.focus(caller, tab.workspace, mux.tree.panes[found])


@verb(schema.MOVE_DIVIDER, Risk.WRITES, PEOPLE, section=None)
async def move_divider(
    viewers: Viewers,
    caller: Caller,
    /,
    path: Annotated[str, Arg("The divider, as the state names it.")],
    position: Annotated[int, Arg("Its new column or row."), Field(ge=-(10**6), le=10**6)],
) -> None:
    """Drag a divider of the shown tab."""
    viewer = viewers.acting_for(caller)
    if viewer and (tab := viewer.tab):
        tab.root = layout.move_divider(tab.root, tab.size, path, position)
        viewers.refit(tab, in_burst=True)


@verb(schema.DOCK_BACKLOG, Risk.READS, PEOPLE, section=None)
async def dock_backlog(dock: DockFeed, /) -> list[EventData]:
    """Fetch the recent chat, calls and log lines, as events."""
    return await dock.backlog()
