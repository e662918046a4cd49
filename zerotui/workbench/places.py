"""Which folder a verb is about, and which agents work there."""

from collections.abc import Iterator
from typing import Annotated

from zerotui.agents.launcher import SHELL, Launcher
from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.verbs import Opt
from zerotui.mux import launching

Folder = Annotated[
    str | None, Opt("A workspace's name, or a folder. The current folder by default.", "DIR", flag="--in")
]


def folder_for(office: Office, caller: Caller, given: str | None) -> str:
    """A UI's current folder is that of the workspace that it shows."""
    viewer = office.viewers.own(caller)
    if given is None and viewer and viewer.workspace:
        return viewer.workspace.folder
    named = (w for w in office.mux.tree.workspaces if w.name.casefold() == (given or "").casefold())
    folder = next((workspace.folder for workspace in named), None) or caller.path(given or ".")
    launching.check_folder(folder)
    return folder


def agents_in(office: Office, folder: str | None) -> list[Watch]:
    """Those of the workspace around a folder, or with None all. The one last used comes first."""
    tree = office.mux.tree
    workspace = tree.workspace_around(folder) if folder else None
    panes = list(tree.panes) if folder is None else workspace.pane_ids if workspace else []
    in_order = dict.fromkeys([*(pane for pane in tree.recent if pane in panes), *panes])
    watches = (office.roster.watches[pane] for pane in in_order)
    return [watch for watch in watches if watch.pane.alive and (watch.agent or watch.pane.record.agent)]


def usual_agent(office: Office, launcher: Launcher, caller: Caller, folder: str) -> str:
    return next(installed_agents(office, launcher, caller, folder), SHELL)


def installed_agents(office: Office, launcher: Launcher, caller: Caller, folder: str) -> Iterator[str]:
    """The default CLI comes first if it is one, and then those in use."""
    definitions = launcher.definitions(caller.environment)
    in_use = (watch.pane for place in (folder, None) for watch in agents_in(office, place))
    candidates = [
        office.config.settings.default_cli.lower(),
        *(kind for pane in in_use for kind in (pane.record.definition, pane.status.agent)),
        *definitions,
    ]
    for kind in dict.fromkeys(candidates):
        if kind in definitions and (definition := definitions[kind]).agent:
            program = launcher.choose(caller.environment, kind, []).argv[0]
            if launching.locate(program, folder, {**caller.environment, **definition.env}):
                yield kind
