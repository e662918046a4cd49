"""These functions find the agents that work in a folder, and the agent CLIs that could start there."""

from collections.abc import Iterator

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.launch.launcher import SHELL, Launcher
from zerotui.mux import program_launch
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller


def agents_in(mux: Mux, monitors: PaneMonitors, folder: str | None) -> list[PaneMonitor]:
    """Return the agents of the workspace around a folder, or with None all, the last used first."""
    tree = mux.tree
    panes = list(tree.panes)
    if folder is not None:
        workspace = tree.workspace_around(folder)
        panes = workspace.pane_ids if workspace else []
    in_order = dict.fromkeys([*(pane for pane in tree.recent if pane in panes), *panes])
    found = (monitors.by_pane[pane] for pane in in_order)
    running = (each for each in found if each.pane.alive and (each.agent or each.pane.record.agent))
    return [each for each in running if not each.pane.record.successor]


def usual_agent(mux: Mux, monitors: PaneMonitors, launcher: Launcher, caller: Caller, folder: str) -> str:
    return next(installed_agents(mux, monitors, launcher, caller, folder), SHELL)


def installed_agents(
    mux: Mux, monitors: PaneMonitors, launcher: Launcher, caller: Caller, folder: str
) -> Iterator[str]:
    """Yield the installed agent CLIs: the default CLI first if it is one, and then those in use."""
    definitions = launcher.definitions(caller.environment)
    in_use = (monitor.pane for place in (folder, None) for monitor in agents_in(mux, monitors, place))
    candidates = [
        mux.config.settings.default_cli.lower(),
        *(kind for pane in in_use for kind in (pane.record.definition, pane.status.agent)),
        *definitions,
    ]
    for kind in dict.fromkeys(candidates):
        if kind in definitions and (definition := definitions[kind]).agent:
            program = launcher.choose(caller.environment, kind, []).argv[0]
            if program_launch.locate(program, folder, {**caller.environment, **definition.env}):
                yield kind
