"""Listing, naming and closing panes."""

from typing import Annotated, Any

from zerotui.core import shells
from zerotui.core.callers import Caller
from zerotui.core.text import exited, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Risk, Target, verb
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.tree import Tab
from zerotui.mux.viewers import Viewers

SECTION = "Panes"


def describe(tab: Tab, pane: Pane) -> dict[str, Any]:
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
        "title": pane.emulator.reported.title,
    }


def _show_panes(panes: list[dict[str, Any]]) -> str:
    def row(pane: dict[str, Any]) -> tuple[str, ...]:
        status = pane["state"] if pane["agent"] or pane["state"] != "unknown" else "running"
        status = status if pane["alive"] else exited(pane["exit_code"])
        if pane["error"] or (pane["paused"] and pane["exit_code"] is None):
            status = "did not start" if pane["error"] else "paused"
        status = status if pane.get("reachable", True) else f"unreachable, was {status}"
        status += f", {pane['queued']} queued" * bool(pane["queued"])
        size, command = f"{pane['cols']}x{pane['rows']}", shells.join(pane["command"])
        return (
            pane["id"],
            pane["name"],
            pane["workspace"],
            pane["tab"],
            size,
            pane["agent"] or "-",
            status,
            command,
        )

    return table([("ID", "NAME", "WORKSPACE", "TAB", "SIZE", "AGENT", "STATUS", "COMMAND"), *map(row, panes)])


@verb("ls", Risk.READS, EVERYONE, section=SECTION, show=_show_panes, tool="list")
async def ls(mux: Mux, /) -> list[dict[str, Any]]:
    """List the panes, with the agent in each and its state."""
    if sum(pane.note_folder() for pane in mux.tree.panes.values()):
        mux.changed()
    return [describe(tab, pane) for tab, pane in mux.tree.in_order()]


@verb("focus", Risk.WRITES, PEOPLE, section=SECTION)
async def focus(mux: Mux, viewers: Viewers, caller: Caller, /, target: Target) -> dict[str, str]:
    """Show a pane in the UI that was last typed in, or at the next attach."""
    pane = mux.tree.find(target, caller.pane)
    viewers.focus(caller, mux.tree.tab_of(pane).workspace, pane)
    return {"id": pane.id}


@verb("rename", Risk.WRITES, PEOPLE, section=SECTION)
async def rename(
    mux: Mux, caller: Caller, /, target: Target, name: Annotated[str, Arg("The new name.")]
) -> dict[str, str]:
    """Give a pane another name."""
    pane = mux.tree.find(target, caller.pane)
    mux.rename(pane, name)
    return {"id": pane.id, "name": pane.name}


@verb("close", Risk.WRITES, PEOPLE, section=SECTION)
async def close(mux: Mux, caller: Caller, /, target: Target) -> dict[str, str]:
    """Close a pane, ending its program and all that it started."""
    pane = mux.tree.find(target, caller.pane)
    await mux.close(pane)
    return {"id": pane.id}
