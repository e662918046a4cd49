"""These functions work out which panes a dock message is for."""

import re

from zerotui.errors import ZerotuiError
from zerotui.protocol.wire import PaneState, project_of
from zerotui.text.strings import MENTION
from zerotui.ui.pane_labels import full_name
from zerotui.ui.panes.scene import Scene, panes_in


def mention(name: str) -> str:
    return f'@"{name}"' if re.search(r"\s", name) else f"@{name}"


def split_mentions(text: str, scene: Scene) -> tuple[list[str], str]:
    """Return what the leading ``@name`` words stand for, and the message. ``@@`` starts it with an ``@``."""
    targets: list[str] = []
    while match := MENTION.match(text):
        name, text = match[1] or match[2], text[match.end() :]
        if name.lower() == "all":
            if not (agents := project_agents(scene)):
                raise ZerotuiError(
                    "No agent is in this workspace or its worktrees. Name a pane, as in @bash."
                )
            targets += [pane["id"] for pane in agents]
        elif found := [pane for pane in neighbours(scene) if pane["name"].casefold() == name.casefold()]:
            targets += [pane["id"] for pane in found]
        elif any(name.casefold() in names for names in _spellings(scene)):
            targets.append(name)  # the server lists the candidates if it is ambiguous
        else:
            raise ZerotuiError(f"No pane is called {name!r}. To start a message with @, write @@.")
    return targets, text[1:] if text.startswith("@@") else text


def completions(word: str, scene: Scene) -> list[str]:
    names = ["all", *(pane["name"] for pane in neighbours(scene)), *map(full_name, scene.panes.values())]
    start = word.lstrip('@"').casefold()
    return [mention(name) for name in dict.fromkeys(names) if name.casefold().startswith(start)]


def neighbours(scene: Scene) -> list[PaneState]:
    """Return the running panes of the present workspace."""
    return [pane for tab in scene.tabs for pane in tab["panes"] if pane["alive"]]


def project_agents(scene: Scene) -> list[PaneState]:
    """Return the running agents of the present workspace, and of its repository's other worktrees."""
    project = project_of(scene.workspace["id"], scene.workspace["git"]) if scene.workspace else None
    workspaces = (
        each for each in scene.state["workspaces"] if project_of(each["id"], each["git"]) == project
    )
    return [pane for each in workspaces for pane in panes_in(each) if pane["alive"] and pane["agent"]]


def _spellings(scene: Scene) -> list[tuple[str, ...]]:
    return [
        (pane["id"], full_name(pane).casefold(), f"{workspace['name']}/{pane['name']}".casefold())
        for workspace in scene.state["workspaces"]
        for pane in panes_in(workspace)
    ]
