"""These verbs open panes, from a command or a CLI definition."""

import re
from operator import itemgetter
from typing import Annotated, Literal

from zerotui.agents import schema
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.schema import CliRow
from zerotui.errors import UsageError, ZerotuiError
from zerotui.mux import layout, program_launch, rerun_variables
from zerotui.mux.pane_tree import DEFAULT_SIZE
from zerotui.mux.program_launch import Program
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.schema import PaneRow
from zerotui.mux.service import Mux, SplitPlace
from zerotui.mux.verbs.panes import SECTION, pane_row
from zerotui.mux.viewers import Viewers, clamp_size
from zerotui.platform import shells
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, Target, verb
from zerotui.text.strings import table

_SPLIT_HELP = "The pane to split. By default, the caller's or the active one."
_show_id = itemgetter("id")


def _parse_size(size: str) -> layout.Size:
    match = re.fullmatch(r"(\d{1,6})[xX](\d{1,6})", size.strip())
    if not match or clamp_size(int(match[1]), int(match[2])) != (int(match[1]), int(match[2])):
        bounds = f"{layout.MIN_COLUMNS}x{layout.MIN_LINES} to {layout.MAX_COLUMNS}x{layout.MAX_LINES}"
        raise UsageError(f"--size takes COLSxROWS from {bounds}, such as 120x40, not {size!r}.")
    return int(match[1]), int(match[2])


def check_installed(launcher: Launcher, caller: Caller, program: Program, *, is_given: bool) -> None:
    environment = {**caller.environment, **program.environment}
    if is_given or not program.agent or program_launch.locate(program.argv[0], caller.folder, environment):
        return
    if launcher.definition(program.agent, environment).install:
        raise ZerotuiError(
            f"{program.argv[0]!r} was not found. `zerotui install {program.agent}` installs it."
        )


@verb(schema.NEW_PANE, Risk.RUNS, EVERYONE, section=SECTION, show=_show_id, tool="new", open_to="guests")
async def new(
    mux: Mux,
    viewers: Viewers,
    launcher: Launcher,
    permissions: Permissions,
    caller: Caller,
    /,
    command: Annotated[
        list[str] | None, Arg("The words of the command, after `--`. Your shell by default.", "COMMAND")
    ] = None,
    name: Annotated[str | None, Opt("What to call the pane.", "NAME")] = None,
    cwd: Annotated[
        str | None, Opt("The folder to run in. A new tab goes to that folder's workspace.", Ref("DIR"))
    ] = None,
    size: Annotated[str | None, Opt("The new tab's size until a UI shows it (120x40).", "COLSxROWS")] = None,
    agent: Annotated[
        str | None, Opt("A CLI definition to launch, or to apply to COMMAND.", "KIND", complete="clis")
    ] = None,
    split: Annotated[Literal["right", "down"] | None, Opt("Split a pane and do not open a tab.")] = None,
    of: Annotated[str | None, Opt(_SPLIT_HELP, Ref("TARGET", is_pane=True), complete="ls")] = None,
    focus: Annotated[bool, Opt("Show the new pane in the UI.", for_tools=False)] = False,
) -> PaneRow:
    """Open a pane and print its id."""
    tree = mux.tree
    viewer = viewers.own(caller)
    if of and not split:
        raise UsageError("--of names the pane to split, so it needs --split right or --split down.")
    if size and split:
        raise UsageError("A split takes its size from its tab. Leave out --size, or use `zerotui resize`.")
    await launcher.reload()
    parent = caller.as_parent()
    program = launcher.choose(parent.environment, agent, command or [])
    check_installed(launcher, parent, program, is_given=bool(command))
    await permissions.require_grant(caller, f"start: {shells.join(program.argv)}")
    focus &= caller.agent is None  # or it could catch what the person is typing
    inside = tree.panes.get(caller.pane or "")
    folder = caller.path(cwd or ".")
    place: str | SplitPlace = folder
    if split:
        old = tree.find(of, caller.pane) if of else inside or viewers.active_pane(caller)
        if old is None:
            raise ZerotuiError("There is no pane to split. Open one first.")
        place = SplitPlace(old, side_by_side=split == "right")
        folder = old.current_folder() if viewer and not cwd else folder
    elif viewer and viewer.workspace and not cwd:
        place = folder = viewer.workspace.folder
    elif inside and not cwd:
        place = tree.tab_of(inside).workspace.folder

    shown_in = viewers.acting_for(caller) if focus else None
    usual_size = shown_in.size if shown_in else DEFAULT_SIZE
    tab_size = _parse_size(size) if size else usual_size
    pane = await mux.open(
        program, folder, parent.environment, place=place, name=name, size=tab_size, maker=caller.agent
    )
    tab = tree.tab_of(pane)
    if focus:
        viewers.focus(caller, tab.workspace, pane)
    return pane_row(tab, pane)


@verb(schema.RERUN, Risk.RUNS, PEOPLE, section=SECTION, show=_show_id)
async def rerun(
    mux: Mux,
    launcher: Launcher,
    relauncher: Relauncher,
    caller: Caller,
    /,
    target: Target,
    fresh: Annotated[
        bool, Opt("Start an agent as it first was, and do not resume its conversation.")
    ] = False,
    all_variables: Annotated[
        bool, Opt("Give it all your environment variables, and not only those that it had.")
    ] = False,
) -> PaneRow:
    """Start the program of a pane that has exited or is paused, under what it printed."""
    await launcher.reload()
    pane = mux.tree.find(target, caller.pane)
    if fresh and not pane.alive:
        pane.record.conversation = None
    if all_variables and not pane.alive:
        pane.record.variables = rerun_variables.names_in(caller.environment)
    await relauncher.start(pane, caller.environment)
    return pane_row(mux.tree.tab_of(pane), pane)


def _show_definitions(found: list[CliRow]) -> str:
    rows = [
        (each["name"], "yes" if each["installed"] else "no", shells.join(each["command"]), each["install"])
        for each in found
    ]
    return table([("NAME", "INSTALLED", "COMMAND", "INSTALLS WITH"), *rows])


@verb(schema.LIST_CLIS, Risk.READS, EVERYONE, section=SECTION, show=_show_definitions)
async def clis(launcher: Launcher, caller: Caller, /) -> list[CliRow]:
    """List the CLI definitions that `new --agent` and new tabs can open."""
    await launcher.reload()
    rows = []
    for name, cli in launcher.definitions(caller.environment).items():
        argv = launcher.choose(caller.environment, name, []).argv
        environment = {**caller.environment, **cli.env}
        is_found = program_launch.locate(argv[0], caller.folder, environment) is not None
        rows.append(CliRow(name=name, command=argv, agent=cli.agent, installed=is_found, install=cli.install))
    return rows


@verb(schema.INSTALL_CLI, Risk.RUNS, PEOPLE, section=SECTION, show=_show_id)
async def install(
    services: Services,
    launcher: Launcher,
    caller: Caller,
    /,
    kind: Annotated[str, Arg("A CLI definition.", "KIND", complete="clis")],
) -> PaneRow:
    """Run a CLI's install command in a new pane, and print the pane's id."""
    await launcher.reload()
    command = launcher.definition(kind.lower(), caller.environment).install
    if not command:
        raise UsageError(f"{kind!r} has no install command. Give it one with `install = ...` in config.toml.")
    script = shells.echoing_command(command, caller.environment)
    pane: PaneRow = await Services(caller, shared=services).call(
        new.function, command=script, name=f"install {kind}", focus=True
    )
    return pane
