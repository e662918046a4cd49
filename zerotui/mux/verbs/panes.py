"""Opening, listing, naming and closing panes."""

import re
import shlex
from typing import Annotated, Any, Literal

from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.text import exited, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, Target, verb
from zerotui.mux import launching, layout
from zerotui.mux.pane import Pane
from zerotui.mux.service import Beside, Mux
from zerotui.mux.tree import DEFAULT_SIZE, Tab
from zerotui.mux.viewers import Viewers, clamp_size

SECTION = "Panes"


def describe(tab: Tab, pane: Pane) -> dict[str, Any]:
    columns, lines = pane.emulator.size
    return {
        "id": pane.id,
        "name": pane.name,
        "workspace": tab.workspace.name,
        "tab": tab.id,
        "cwd": pane.current_folder(),
        "command": pane.record.command,
        "pid": pane.pty.pid,
        "cols": columns,
        "rows": lines,
        "alive": pane.alive,
        "exit_code": pane.exit_code,
        "agent": pane.record.agent,
        "state": pane.state,
        "title": pane.emulator.reported.title,
    }


def _parse_size(size: str) -> layout.Size:
    match = re.fullmatch(r"(\d{1,6})[xX](\d{1,6})", size.strip())
    if not match or clamp_size(int(match[1]), int(match[2])) != (int(match[1]), int(match[2])):
        limits = f"{layout.MIN_COLUMNS}x{layout.MIN_LINES} to {layout.MAX_COLUMNS}x{layout.MAX_LINES}"
        raise UsageError(f"--size takes COLSxROWS from {limits}, such as 120x40, not {size!r}.")
    return int(match[1]), int(match[2])


@verb("new", Risk.RUNS, PEOPLE, section=SECTION, show=lambda pane: pane["id"])
async def new(
    mux: Mux,
    viewers: Viewers,
    config: Config,
    caller: Caller,
    /,
    command: Annotated[
        list[str] | None, Arg("What to run, after `--`. Your shell by default.", "COMMAND")
    ] = None,
    name: Annotated[str | None, Opt("What to call the pane.", "NAME")] = None,
    cwd: Annotated[
        str | None, Opt("The folder to run in. A new tab goes to that folder's workspace.", "DIR")
    ] = None,
    size: Annotated[str | None, Opt("The new tab's size until a UI shows it (120x40).", "COLSxROWS")] = None,
    agent: Annotated[
        str | None, Opt("A CLI definition to launch, or to apply to COMMAND.", "KIND", complete="clis")
    ] = None,
    split: Annotated[Literal["right", "down"] | None, Opt("Split a pane and do not open a tab.")] = None,
    of: Annotated[
        str | None,
        Opt("The pane to split. By default, the caller's or the active one.", "TARGET", complete="ls"),
    ] = None,
    focus: Annotated[bool, Opt("Show the new pane in the UI.")] = False,
) -> dict[str, Any]:
    """Open a pane and print its id."""
    tree, viewer = mux.tree, viewers.own(caller)
    if of and not split:
        raise UsageError("--of names the pane to split, so it needs --split right or --split down.")
    if size and split:
        raise UsageError("A split takes its size from its tab. Leave out --size, or use `zerotui resize`.")
    await config.reload()
    program = launching.choose(config.settings, caller.environment, agent, command or [])
    inside = tree.panes.get(caller.pane or "")
    folder = caller.path(cwd or ".")
    place: str | Beside = folder
    if split:
        old = tree.find(of, caller.pane) if of else inside or viewers.active_pane(caller)
        if old is None:
            raise ZerotuiError("There is no pane to split. Open one first.")
        place = Beside(old, side_by_side=split == "right")
        folder = old.current_folder() if viewer and not cwd else folder
    elif viewer and viewer.workspace and not cwd:
        place = folder = viewer.workspace.folder
    elif inside and not cwd:
        place = tree.tab_of(inside).workspace.folder

    shown_in = viewers.acting_for(caller) if focus else None
    tab_size = _parse_size(size) if size else shown_in.size if shown_in else DEFAULT_SIZE
    pane = await mux.open(program, folder, caller.environment, place=place, name=name, size=tab_size)
    tab = tree.tab_of(pane)
    if focus:
        viewers.focus(caller, tab.workspace, pane)
    return describe(tab, pane)


def _show_panes(panes: list[dict[str, Any]]) -> str:
    def row(pane: dict[str, Any]) -> tuple[str, ...]:
        status = "running" if pane["alive"] else exited(pane["exit_code"])
        size, command = f"{pane['cols']}x{pane['rows']}", shlex.join(pane["command"])
        return pane["id"], pane["name"], pane["workspace"], pane["tab"], size, status, command

    return table([("ID", "NAME", "WORKSPACE", "TAB", "SIZE", "STATUS", "COMMAND"), *map(row, panes)])


@verb("ls", Risk.READS, EVERYONE, section=SECTION, show=_show_panes)
async def ls(mux: Mux, /) -> list[dict[str, Any]]:
    """List the panes."""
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


def _show_definitions(found: list[dict[str, Any]]) -> str:
    rows = [
        (each["name"], "yes" if each["installed"] else "no", shlex.join(each["command"])) for each in found
    ]
    return table([("NAME", "INSTALLED", "COMMAND"), *rows])


@verb("clis", Risk.READS, EVERYONE, section=SECTION, show=_show_definitions)
async def clis(config: Config, caller: Caller, /) -> list[dict[str, Any]]:
    """List the CLI definitions that `new --agent` and new tabs can open."""
    await config.reload()
    programs = {
        name: launching.choose(config.settings, caller.environment, name, [])
        for name in launching.definitions(config.settings, caller.environment)
    }
    return [
        {
            "name": name,
            "command": program.argv,
            "agent": program.agent is not None,
            "installed": launching.locate(program.argv[0], caller.folder, caller.environment) is not None,
        }
        for name, program in programs.items()
    ]
