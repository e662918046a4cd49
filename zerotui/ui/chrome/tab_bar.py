"""The tab bar is the top row: the workspace's tabs, a short status, and features' signs."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from zerotui.protocol.wire import TabState
from zerotui.text.strings import shorten
from zerotui.ui.pane_labels import most_pressing, with_mark
from zerotui.ui.panes.scene import Scene
from zerotui.ui.widgets.messages import ActionChosen, TargetChosen

_Click = Callable[[], Message] | None
_Part = tuple[Content, _Click]

_NAME_CELLS = 24
_MICROPHONE = Content.styled(" ● MIC ", "bold reverse $error")


class Sign:
    """A sign is a feature's part of the tab bar's right end. ``UiContext.add_sign`` puts it there."""

    place = 10  # counted from the right
    action = ""  # what a click on it runs
    gives_way = False  # whether it hides while a sign on its right shows
    has_microphone = False  # the bar itself tells of an open microphone
    tint = ""  # "warning" or "error" colours the whole bar

    def content(self, width: int, taken: int) -> Content:
        """Return what it shows on a bar of this width, of which some is taken on its right."""
        raise NotImplementedError


class TabBar(Widget):
    """The tab bar draws the top row, and posts what a click on it asks for."""

    class StatusClicked(Message):
        """The person has clicked on the status."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.signs: list[Sign] = []
        self.is_microphone_open = False
        self._scene = scene
        self._status = self._briefly = Content("")
        self._urgent = self._name_workspace = False
        self._targets: list[tuple[int, _Click]] = []  # where each clickable part ends

    def update_signs(self) -> None:
        self.signs.sort(key=lambda sign: sign.place)
        self.is_microphone_open = any(sign.has_microphone for sign in self.signs)
        for tint in ("warning", "error"):
            self.set_class(any(sign.tint == tint for sign in self.signs), tint)
        self.refresh()

    def show(self, status: Content, briefly: Content, *, urgent: bool, name_workspace: bool) -> None:
        """Set the status. An urgent one takes room from the tabs, and another gives way to them."""
        self._status, self._briefly = status, briefly
        self._urgent, self._name_workspace = urgent, name_workspace
        self.refresh()

    def render(self) -> Content:
        scene, width = self._scene, self.size.width
        lead = Content("")
        if self._name_workspace and scene.workspace:
            lead = Content.styled(f" {shorten(scene.workspace['name'], max(width // 5, 4))} ", "bold")
        signs = self._drawn_signs()
        width = max(width - sum(label.cell_length for label, _ in signs), 0)
        parts: list[_Part] = [
            (self._label(number, tab), partial(TargetChosen, tab["active"]))
            for number, tab in enumerate(scene.tabs, 1)
        ]
        current = scene.tabs.index(scene.tab) if scene.tab else 0
        parts.append((Content.styled(" + ", "$muted"), partial(ActionChosen, "new-tab-from")))
        needed = lead.cell_length + sum(label.cell_length for label, _ in parts)
        status = (self._status if needed + self._status.cell_length < width else self._briefly) + " "
        if needed + status.cell_length > width:
            spare = width - lead.cell_length - parts[current][0].cell_length - 4
            status = status.truncate(spare, ellipsis=True) if self._urgent and spare > 0 else Content("")
        room = width - lead.cell_length - status.cell_length

        line = lead
        self._targets = [(lead.cell_length, None)]
        for label, click in _window(parts, current, room):
            line += label
            self._targets.append((line.cell_length, click))
        line = line.truncate(width - status.cell_length, pad=True)
        self._targets.append((line.cell_length, None))
        for label, click in [(status, self.StatusClicked), *signs]:
            line += label
            self._targets.append((line.cell_length, click))
        return line

    def _drawn_signs(self) -> list[_Part]:
        """Return them from left to right. The microphone's badge keeps its place at the very end."""
        badge = _MICROPHONE if self.is_microphone_open else Content("")
        parts: list[_Part] = []
        for sign in self.signs:
            taken = sum(label.cell_length for label, _ in parts)
            if not (sign.gives_way and taken):
                label = sign.content(self.size.width, taken + badge.cell_length)
                parts.insert(0, (label, partial(ActionChosen, sign.action)))
        return [*parts, (badge, parts[-1][1] if parts else None)]

    def _label(self, number: int, tab: TabState) -> Content:
        active = self._scene.panes[tab["active"]]
        current = tab["id"] == self._scene.state["tab"]
        others = f" +{len(tab['panes']) - 1}" if len(tab["panes"]) > 1 else ""
        label = Content.assemble(
            (f" {number} ", "bold $primary" if current else "$muted"),
            (shorten(active["name"], _NAME_CELLS), "bold" if current else "$muted"),
            (" zoom", "$warning") if tab["zoomed"] else (others, "$muted"),
        )
        label = with_mark(label, most_pressing(tab["panes"])) + " "
        plain = self._scene.theme.highlight == "default"
        return label.stylize_before("underline" if plain else "on $highlight") if current else label

    def on_click(self, event: events.Click) -> None:
        if click := next((click for end, click in self._targets if event.x < end), None):
            self.post_message(click())


def _window(parts: list[_Part], current: int, room: int) -> list[_Part]:
    """Return as many labels as fit around the current one, with arrows where there are more."""
    first, last = 0, len(parts)

    def overflows() -> bool:
        arrows = 2 * (first > 0) + 2 * (last < len(parts))
        return sum(label.cell_length for label, _ in parts[first:last]) + arrows > room

    while overflows() and last - first > 1:
        if last - 1 - current >= current - first:
            last -= 1
        else:
            first += 1
    before = [(Content.styled(" ‹", "$muted"), parts[first - 1][1])] if first else []
    after = [(Content.styled("› ", "$muted"), parts[last][1])] if last < len(parts) - 1 else []
    return before + parts[first:last] + after
