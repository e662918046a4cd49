"""This module lists the panes for a model. Their labels are the only targets that it can name."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import PaneTree
from zerotui.protocol.wire import project_of

MAX_LISTED = 40


@dataclass(frozen=True)
class PaneEntry:
    """An entry describes one pane, as a model is told of it."""

    label: str
    id: str
    program: str  # an agent's kind, "shell", or whatever has the keyboard
    state: str = ""
    is_agent: bool = False
    is_near: bool = True  # in the person's workspace
    has_focus: bool = False
    is_in_project: bool = True  # near, or in another worktree of that workspace's repository

    def with_kind(self) -> str:
        says_kind = self.program.casefold() in self.label.casefold()
        return self.label if says_kind else f"{self.label} ({self.program})"

    def describe(self) -> str:
        program = "" if self.program.casefold() == self.label.casefold() else self.program
        kind = f"{program} agent".strip() if self.is_agent else program
        details = ", ".join(filter(None, (kind, self.state, "in focus" if self.has_focus else "")))
        return f"{self.label} ({details})" if details else self.label


def describe(entries: list[PaneEntry], request: str = "") -> str:
    """Describe the panes by their names only.

    A small model is misled by states, and every word here is read anew for each request.
    """
    groups = {
        "Agents": [entry.with_kind() for entry in entries if entry.is_agent],
        "Programs": [entry.label for entry in entries if not entry.is_agent],
        "In focus": [entry.label for entry in entries if entry.has_focus],
        "Named": named_in(request, entries),
    }
    lines = (f"{title}: {', '.join(names)}." for title, names in groups.items() if names)
    return " ".join(lines) or "No panes."


def as_word(*names: str) -> re.Pattern[str]:
    """Return a pattern for any of these names, as a word by itself.

    A Korean particle may follow it. Part of a path or a file's name does not count.
    """
    any_name = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![\w/.-])(?:{any_name})(?![A-Za-z0-9_/-]|\.\w)", re.IGNORECASE)


def mentioned(text: str, by_name: Mapping[str, PaneEntry]) -> list[PaneEntry]:
    """Return the panes that a text names, in its order. The given names must be case-folded."""
    words = as_word(*by_name).findall(text.casefold())
    return list(dict.fromkeys(by_name[word] for word in words if word in by_name))


def named_in(request: str, entries: list[PaneEntry]) -> list[str]:
    """Return the labels of the panes that a request names, in its order.

    An agent also goes by its kind, unless a pane has that name.
    """
    by_name = {entry.program.casefold(): entry for entry in reversed(entries) if entry.is_agent}
    by_name |= {entry.label.casefold(): entry for entry in entries}
    return [entry.label for entry in mentioned(request, by_name)]


def without_names(request: str, entries: list[PaneEntry]) -> str:
    """Put X for each pane, since what a name such as `writer` suggests sways the choice of a family."""
    names = [entry.label for entry in entries] + [entry.program for entry in entries if entry.is_agent]
    return as_word(*names).sub("X", request)


def _program_in(monitor: PaneMonitor) -> str:
    return "shell" if monitor.shell else monitor.pane.foreground_program() or ""


def all_entries(tree: PaneTree, pane_monitors: PaneMonitors, focus: Pane | None) -> list[PaneEntry]:
    """List all panes. One in another workspace is WORKSPACE/NAME if its name is not its own."""
    here = tree.tab_of(focus).workspace if focus else None
    namesakes = Counter(pane.name.casefold() for pane in tree.panes.values())
    entries = []
    for tab, pane in tree.in_order():
        monitor = pane_monitors.by_pane[pane.id]
        workspace = tab.workspace
        is_plain = namesakes[pane.name.casefold()] == 1 or workspace is here
        label = pane.name if is_plain else f"{workspace.name}/{pane.name}"
        agent = monitor.agent if pane.alive else None
        program = agent.kind if agent else _program_in(monitor)
        known_state = "" if pane.state == "unknown" else pane.state
        state = known_state if pane.alive else "exited"
        is_near = here in (None, workspace)
        in_project = here is None or project_of(here.id, here.git) == project_of(workspace.id, workspace.git)
        has_focus = pane is focus
        entries.append(PaneEntry(label, pane.id, program, state, bool(agent), is_near, has_focus, in_project))
    return entries


def shortlist(entries: list[PaneEntry], request: str) -> list[PaneEntry]:
    """Of very many panes, keep those that the request names, then the near ones and the agents."""
    words = request.casefold()
    ranked = sorted(entries, key=lambda e: (e.label.casefold() not in words, not e.is_near, not e.is_agent))
    kept = set(ranked[:MAX_LISTED])
    return [entry for entry in entries if entry in kept]
