"""These verbs list, focus, rename and close panes."""

from datetime import datetime
from typing import Annotated

from zerotui.mux import schema
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import Tab
from zerotui.mux.schema import NamedPane, PaneId, PaneRow
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform import shells
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Risk, Target, verb
from zerotui.text.strings import clock_time, exited, iso_time, table

SECTION = "Panes"


def pane_row(tab: Tab, pane: Pane) -> PaneRow:
    columns, lines = pane.emulator.size
    return {
        "id": pane.id,
        "name": pane.name,
        "workspace": tab.workspace.name,
        "tab": tab.id,
        "cwd": pane.record.last_folder or pane.record.folder,
        "command": pane.record.command,
        "pid": pane.pty.pid or None,
        "cols": columns,
        "rows": lines,
        "alive": pane.alive,
        "exit_code": pane.exit_code,
        "paused": pane.is_paused,
        "error": pane.failure or None,
        "agent": pane.status.agent,
        "state": pane.state,
        "queued": pane.status.queued,
        "resets_at": iso_time(pane.status.resets_at) if pane.status.resets_at else None,
        "background": pane.status.background,
        "handed_to": pane.record.successor or None,
        "title": pane.emulator.reported.title,
    }


def _status(pane: PaneRow) -> str:
    if pane["error"]:
        return "did not start"
    if pane["paused"] and pane["exit_code"] is None:
        return "paused"
    if not pane["alive"]:
        return exited(pane["exit_code"])
    return pane["state"] if pane["agent"] or pane["state"] != "unknown" else "running"


def _show(panes: list[PaneRow]) -> str:
    rows = [("ID", "NAME", "WORKSPACE", "TAB", "SIZE", "AGENT", "STATUS", "COMMAND")]
    for pane in panes:
        status = _status(pane) if pane.get("reachable", True) else f"unreachable, was {_status(pane)}"
        # Another host may be too old to give these three.
        if resets_at := pane.get("resets_at"):
            status += f" until {clock_time(datetime.fromisoformat(resets_at).timestamp())}"
        if background := pane.get("background"):
            status += f", {background} in the background"
        if successor := pane.get("handed_to"):
            status += f", handed to {successor}"
        if pane["queued"]:
            status += f", {pane['queued']} queued"
        place = pane["id"], pane["name"], pane["workspace"], pane["tab"], f"{pane['cols']}x{pane['rows']}"
        rows.append((*place, pane["agent"] or "-", status, shells.join(pane["command"])))
    return table(rows)


@verb(schema.LIST_PANES, Risk.READS, EVERYONE, section=SECTION, show=_show, tool="list", open_to="guests")
async def ls(mux: Mux, /) -> list[PaneRow]:
    """List the panes, with the agent in each and its state."""
    if sum(pane.note_folder() for pane in mux.tree.panes.values()):
        mux.changed.fire()
    return [pane_row(tab, pane) for tab, pane in mux.tree.in_order()]


@verb(schema.FOCUS_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def focus(mux: Mux, viewers: Viewers, caller: Caller, /, target: Target) -> PaneId:
    """Show a pane in the UI that was last typed in, or at the next attach."""
    pane = mux.tree.find(target, caller.pane)
    viewers.focus(caller, mux.tree.tab_of(pane).workspace, pane)
    return {"id": pane.id}


@verb(schema.RENAME_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def rename(
    mux: Mux, caller: Caller, /, target: Target, name: Annotated[str, Arg("The new name.")]
) -> NamedPane:
    """Give a pane another name."""
    pane = mux.tree.find(target, caller.pane)
    mux.rename(pane, name)
    return {"id": pane.id, "name": pane.name}


@verb(schema.CLOSE_PANE, Risk.WRITES, PEOPLE, section=SECTION)
async def close(mux: Mux, caller: Caller, /, target: Target) -> PaneId:
    """Close a pane, ending its program and all that it started."""
    pane = mux.tree.find(target, caller.pane)
    await mux.close(pane)
    return {"id": pane.id}
