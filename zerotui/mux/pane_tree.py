"""Workspaces hold tabs, and tabs hold panes. Each can be found by what people call it."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from zerotui.errors import UsageError, ZerotuiError
from zerotui.mux import layout
from zerotui.mux.pane import Pane
from zerotui.mux.saved_layout import SavedTab, SavedWorkspace
from zerotui.platform.paths import is_within
from zerotui.protocol.wire import GitState
from zerotui.text.strings import one_line

DEFAULT_SIZE = (120, 40)
MAX_NAME = 200
_MAX_CANDIDATES = 20
_is_like_an_id = re.compile(r"z\d+", re.IGNORECASE).fullmatch


@dataclass(eq=False)
class Tab:
    """A tab is a layout of panes, which a viewer shows together."""

    id: str
    workspace: "Workspace" = field(repr=False)
    root: layout.Node
    size: layout.Size
    zoomed: str | None = None
    shown: bool = False  # whether any UI has ever given it a size

    @property
    def pane_ids(self) -> list[str]:
        return layout.panes(self.root)

    def active(self, recent: list[str]) -> str:
        """Return the pane that stands for the tab: the zoomed one, or else the last used."""
        return self.zoomed or most_recent(self.pane_ids, recent) or ""

    def saved(self) -> SavedTab:
        return SavedTab(self.id, layout.dump(self.root), self.size, self.zoomed, self.shown)

    def arrange(self) -> layout.Arrangement:
        return layout.arrange(self.zoomed or self.root, self.size)


@dataclass(eq=False)
class Workspace:
    """A workspace is a folder with its tabs."""

    id: str
    name: str
    folder: str
    tabs: list[Tab] = field(default_factory=list)
    git: GitState | None = None  # kept up to date by the git status monitor

    @property
    def pane_ids(self) -> list[str]:
        return [pane for tab in self.tabs for pane in tab.pane_ids]

    def saved(self) -> SavedWorkspace:
        return SavedWorkspace(self.id, self.name, self.folder, [tab.saved() for tab in self.tabs])


class PaneTree:
    """The pane tree holds every workspace, tab and pane, and gives out their ids."""

    def __init__(self) -> None:
        self.workspaces: list[Workspace] = []
        self.panes: dict[str, Pane] = {}
        self.counters = {"w": 0, "t": 0, "z": 0}  # saved, so that an id is never used twice
        self.recent: list[str] = []  # pane ids, the last focused first

    def new_id(self, kind: str) -> str:
        self.counters[kind] += 1
        return f"{kind}{self.counters[kind]}"

    def tabs(self) -> Iterator[Tab]:
        return (tab for workspace in self.workspaces for tab in workspace.tabs)

    def in_order(self) -> Iterator[tuple[Tab, Pane]]:
        return ((tab, self.panes[pane]) for tab in self.tabs() for pane in tab.pane_ids)

    def tab_of(self, pane: Pane) -> Tab:
        for tab in self.tabs():
            if pane.id in tab.pane_ids:
                return tab
        raise ZerotuiError(f"The pane {pane.name!r} has been closed.")

    def workspace_at(self, folder: str) -> Workspace | None:
        return next((workspace for workspace in self.workspaces if workspace.folder == folder), None)

    def workspace_around(self, folder: str) -> Workspace | None:
        """Return the innermost workspace that holds the folder."""
        around = (workspace for workspace in self.workspaces if is_within(folder, workspace.folder))
        return max(around, key=lambda workspace: len(workspace.folder), default=None)

    def add_workspace(self, folder: str, name: str | None) -> Workspace:
        name = checked_name(name) if name else one_line(os.path.basename(folder) or folder)
        workspace = Workspace(self.new_id("w"), "", folder)
        self.name_workspace(workspace, name)
        self.workspaces.append(workspace)
        return workspace

    def name_workspace(self, workspace: Workspace, name: str) -> None:
        taken = (other.name for other in self.workspaces if other is not workspace)
        workspace.name = unique_name(name, taken)

    def find_workspace(self, given: str, folder: str) -> Workspace:
        """Find a workspace by name, or else by the folder that the words resolve to."""
        named = (w for w in self.workspaces if given.casefold() == w.name.casefold())
        if found := next(named, None) or self.workspace_at(folder):
            return found
        names = ", ".join(workspace.name for workspace in self.workspaces) or "none"
        raise ZerotuiError(f"No workspace is called {given!r}. Workspaces: {names}.")

    def find(self, target: str, near: str | None = None) -> Pane:
        """Find a pane by id or name. Among namesakes, one in the workspace of the pane ``near`` wins."""
        wanted = target.casefold()
        if wanted in self.panes:
            return self.panes[wanted]
        names = {pane: f"{tab.workspace.name}/{pane.name}" for tab, pane in self.in_order()}
        found = [pane for pane in names if wanted in (pane.name.casefold(), names[pane].casefold())]
        nearby = [pane for pane in found if near in self.tab_of(pane).workspace.pane_ids]
        if len(nearby or found) == 1:
            return (nearby or found)[0]
        candidates = _in_brief([f"{names[pane]} ({pane.id})" for pane in found or names])
        if found:
            raise ZerotuiError(f"{target!r} could be several panes. Use one of: {candidates}")
        if names:
            raise ZerotuiError(f"No pane is called {target!r}. Panes: {candidates}")
        raise ZerotuiError(f"No pane is called {target!r}, and none is open. Start one with `zerotui new`.")


def _in_brief(candidates: list[str]) -> str:
    ending = " and more; see `zerotui ls`." if len(candidates) > _MAX_CANDIDATES else "."
    return ", ".join(candidates[:_MAX_CANDIDATES]) + ending


def most_recent(among: list[str], recent: list[str]) -> str | None:
    return next((pane for pane in recent if pane in among), next(iter(among), None))


def unique_name(name: str, taken: Iterable[str]) -> str:
    used = {other.casefold() for other in taken}
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(used) + 2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in used)


def name_for(program: str, taken: Iterable[str]) -> str:
    """Name a pane after its program. A program such as z3 must not pass for another pane's id."""
    name = one_line(program, MAX_NAME)
    return unique_name(f"{name}-1" if _is_like_an_id(name) else name, taken)


def checked_name(name: str) -> str:
    name = name.strip()
    if not name or one_line(name, MAX_NAME) != name:
        raise UsageError(
            f"A name needs 1 to {MAX_NAME} characters, on one line and with no control characters."
        )
    if _is_like_an_id(name):
        raise UsageError(f"{name!r} would be mistaken for a pane's id. Choose another name.")
    return name
