"""The sidebar is the tree of hosts, workspaces and panes."""

from collections.abc import Iterator
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from zerotui.protocol.wire import GitState, HostState, PaneState, WorkspaceState, host_of
from zerotui.text.strings import clock_time, shorten
from zerotui.ui.pane_labels import LINK_LOOKS, activity, mark, most_pressing, with_mark
from zerotui.ui.panes.scene import Scene, panes_in
from zerotui.ui.widgets.messages import TargetChosen

_FOLD_CELLS = 3


def _counts(git: GitState | None) -> Content:
    changed = f" ±{git['changed']}" if git and git["changed"] else ""
    overlaps = f" ≠{git['overlaps']}" if git and git["overlaps"] else ""
    return Content.assemble((changed, "$muted"), (overlaps, "bold $warning"))


class Sidebar(OptionList):
    """The sidebar lists hosts, workspaces and panes, and posts the one that is chosen."""

    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("left,h", "fold(True)"),
        Binding("right,l", "fold(False)"),
        Binding("escape,q", "leave"),
    ]

    def __init__(self, scene: Scene) -> None:
        super().__init__(markup=False)
        self._scene = scene
        self._folded: set[str] = set()
        self._width = 0
        self._rows: list[tuple[str, Content]] = []

    def update(self, width: int) -> None:
        self._width = width
        state = self._scene.state
        rows = list(self._rows_on(None))
        for host in self._scene.hosts.values():
            name = f"{host['name']}:"
            rows.append((name, self._host_label(host)))
            there = () if name in self._folded else self._rows_on(host["name"])
            is_up = host["link"] == "up"
            rows += [(row, label if is_up else Content.styled(label.plain, "$muted")) for row, label in there]
        ids = [name for name, _ in rows]
        browsing = self.highlighted_option.id if self.has_focus and self.highlighted_option else None
        if ids != [name for name, _ in self._rows]:
            self.set_options([Option(label, id=name) for name, label in rows])
        else:
            for (name, label), (_, old) in zip(rows, self._rows, strict=True):
                if not label.is_same(old):
                    self.replace_option_prompt(name, label)
        self._rows = rows
        wanted = (browsing, state["pane"], state["workspace"], f"{self._scene.host}:")
        self.highlighted = next((ids.index(name) for name in wanted if name in ids), None)

    def _rows_on(self, host: str | None) -> Iterator[tuple[str, Content]]:
        for workspace, indent in self._in_order(host):
            yield workspace["id"], self._workspace_label(workspace, indent)
            for number, tab in enumerate([] if workspace["id"] in self._folded else workspace["tabs"], 1):
                for index, pane in enumerate(tab["panes"]):
                    joint = " └" if pane is tab["panes"][-1] else " ├"
                    lead = joint if index else f"{number:>2}"
                    yield pane["id"], self._pane_label(indent + lead, pane)

    def _host_label(self, host: HostState) -> Content:
        glyph, style = LINK_LOOKS[host["link"]]
        is_up = host["link"] == "up"
        folded = f"{host['name']}:" in self._folded
        note = "" if is_up else f" {glyph} {host['link']}"
        name = shorten(f"@{host['name']}", max(self._width - 5 - len(note) - 2 * folded, 4))
        label = Content.assemble(
            (" ▸ " if folded else " ▾ ", "$muted"),
            (name, "bold italic" if is_up else "bold italic $muted"),
            (note, style),
        )
        panes = (pane for pane in self._scene.panes.values() if host_of(pane["id"]) == host["name"])
        return with_mark(label, most_pressing(panes)) if folded and is_up else label

    def _in_order(self, host: str | None) -> Iterator[tuple[WorkspaceState, str]]:
        """Yield each workspace with its indent. Worktrees stand under their repository, and fold with it."""
        workspaces = [each for each in self._scene.state["workspaces"] if host_of(each["id"]) == host]
        ids = {each["id"] for each in workspaces}
        parents = {
            each["id"]: git["parent"] for each in workspaces if (git := each["git"]) and git["parent"] in ids
        }
        for workspace in (each for each in workspaces if each["id"] not in parents):
            yield workspace, ""
            if workspace["id"] not in self._folded:
                yield from ((each, "  ") for each in workspaces if parents.get(each["id"]) == workspace["id"])

    def _workspace_label(self, workspace: WorkspaceState, indent: str) -> Content:
        folded = workspace["id"] in self._folded
        current = workspace["id"] == self._scene.state["workspace"]
        git = workspace["git"]
        room = self._width - 5 - len(indent)
        counts = _counts(git)
        # A worktree is usually named as its branch is, which then needs no row of its own.
        name = workspace["name"].partition(":")[2] if host_of(workspace["id"]) else workspace["name"]
        is_brief = git is None or git["branch"] == name
        name = shorten(name, room - 2 * folded - (counts.cell_length if is_brief else 0))
        arrow = indent + (" ▸ " if folded else " ▾ ")
        label = Content.assemble((arrow, "$muted"), (name, "bold $primary" if current else "bold"))
        if folded:
            everything = self._scene.state["workspaces"]
            family = (w for w in everything if workspace["id"] in (w["id"], w["git"] and w["git"]["parent"]))
            label = with_mark(label, most_pressing(pane for w in family for pane in panes_in(w)))
        if git and not is_brief:
            branch = shorten(git["branch"], room - counts.cell_length)
            label += Content.styled(f"\n{indent}   {branch}", "$muted")
        return label + counts

    def _pane_label(self, lead: str, pane: PaneState) -> Content:
        room = self._width - 5 - len(lead) - (mark(pane).cell_length + 1 if mark(pane) else 0)
        name = Content(shorten(pane["name"], room))
        label = with_mark(Content.assemble((f"  {lead} ", "$muted"), name), pane)
        spare = max(room - name.cell_length - 1, 0)
        detail = activity(pane)
        while pane["agent"] and len(detail) > spare:  # whole words or none: the glyph says it too
            detail = detail.rpartition(" ")[0]
        if spare > 2:
            label += Content.styled(f" {shorten(detail, spare)}", "$muted")
        if resets_at := pane.get("resets_at"):
            indent = " " * (len(lead) + 3)
            when = clock_time(resets_at)
            words = when if " " in when else f"until {when}"  # a date leaves no room for more
            label += Content.styled(f"\n{indent}{shorten(words, self._width - 2 - len(indent))}", "$warning")
        return label

    def action_fold(self, folded: bool) -> None:
        rows = self._rows[: (self.highlighted or 0) + 1]
        above = [name for name, _ in rows if name not in self._scene.panes]
        if above:
            self._folded = self._folded | {above[-1]} if folded else self._folded - {above[-1]}
            self.highlighted = self.get_option_index(above[-1]) if folded else self.highlighted
            self.update(self._width)

    def action_leave(self) -> None:
        self.post_message(TargetChosen(""))

    def on_click(self, event: events.Click) -> None:
        index = event.style.meta.get("option")
        if index is not None and event.x < _FOLD_CELLS and self._rows[index][0] not in self._scene.panes:
            event.prevent_default()
            self.highlighted = index
            self.action_fold(self._rows[index][0] not in self._folded)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.post_message(TargetChosen(event.option.id or ""))
