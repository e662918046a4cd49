"""These verbs change the layout of a tab."""

from typing import Annotated

from pydantic import Field

from zerotui.errors import ZerotuiError
from zerotui.mux import layout, schema
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.protocol.wire import Direction
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Ref, Risk, Target, verb

SECTION = "Layout"

OtherPane = Annotated[str, Arg("Another pane of that tab.", Ref(is_pane=True), complete="ls")]


@verb(schema.ZOOM_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def zoom(mux: Mux, caller: Caller, /, target: Target) -> schema.ZoomState:
    """Let a pane fill its tab, or put the splits back."""
    pane = mux.tree.find(target, caller.pane)
    tab = mux.tree.tab_of(pane)
    tab.zoomed = None if pane.id in (tab.zoomed, tab.root) else pane.id
    mux.fit(tab)
    return {"zoomed": tab.zoomed is not None}


@verb(schema.RESIZE_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def resize(
    mux: Mux,
    viewers: Viewers,
    caller: Caller,
    /,
    target: Target,
    direction: Annotated[Direction, Arg("Which way to move the divider.")],
    cells: Annotated[int, Arg("How far."), Field(ge=1, le=layout.MAX_COLUMNS)] = 1,
) -> None:
    """Move the nearest divider around a pane."""
    pane = mux.tree.find(target, caller.pane)
    tab = mux.tree.tab_of(pane)
    tab.root = layout.nudge(tab.root, tab.size, pane.id, direction, cells)
    tab.zoomed = None
    viewers.refit(tab, in_burst=viewers.own(caller) is not None)


@verb(schema.EQUALIZE_PANES, Risk.WRITES, PEOPLE, section=SECTION)
async def equalize(mux: Mux, caller: Caller, /, target: Target) -> None:
    """Share a pane's tab evenly among its panes."""
    tab = mux.tree.tab_of(mux.tree.find(target, caller.pane))
    mux.rearrange(tab, layout.equalize(tab.root))


@verb(schema.SWAP_PANES, Risk.WRITES, PEOPLE, section=SECTION)
async def swap(mux: Mux, caller: Caller, /, target: Target, other: OtherPane) -> None:
    """Let two panes of one tab change places."""
    first, second = (mux.tree.find(name, caller.pane) for name in (target, other))
    tab = mux.tree.tab_of(first)
    if second.id not in tab.pane_ids:
        raise ZerotuiError(
            f"{first.name!r} and {second.name!r} are in different tabs. Name two panes of one tab."
        )
    mux.rearrange(tab, layout.substitute(tab.root, {first.id: second.id, second.id: first.id}))


@verb(schema.BREAK_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def break_out(mux: Mux, viewers: Viewers, caller: Caller, /, target: Target) -> None:
    """Move a pane out of its split into a tab of its own."""
    pane = mux.tree.find(target, caller.pane)
    had_focus = viewers.active_pane(caller) is pane
    mux.break_out(pane)
    if had_focus:
        viewers.focus(caller, mux.tree.tab_of(pane).workspace, pane)
