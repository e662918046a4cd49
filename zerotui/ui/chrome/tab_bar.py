"""The one row of chrome: the workspace's tabs, a short status, the budget and the microphone."""

from collections.abc import Callable

from textual import events
from textual.content import Content
from textual.widget import Widget

from zerotui.core.keymap import Keymap
from zerotui.core.text import shorten
from zerotui.core.wire import TabState
from zerotui.features.voice.ui import VoiceSign
from zerotui.ui.pane_labels import most_pressing, with_mark
from zerotui.ui.panes.scene import Scene

NEW_TAB, STATUS, BUDGET, SIGN = "+", "?", "$", "●"
_NAME_CELLS, _SIGN_CELLS = 24, 7


class TabBar(Widget):
    """A click reports the tab's active pane, or ``NEW_TAB``, ``STATUS``, ``BUDGET`` or ``SIGN``."""

    ALLOW_SELECT = False
    keymap: Keymap

    def __init__(self, scene: Scene, clicked: Callable[[str], None]) -> None:
        super().__init__()
        self.sign = VoiceSign()
        self.budget = Content("")
        self._scene = scene
        self._clicked = clicked
        self._status = self._briefly = Content("")
        self._urgent = self._name_workspace = False
        self._targets: list[tuple[int, str]] = []  # where each clickable part ends

    def show(self, status: Content, briefly: Content, *, urgent: bool, name_workspace: bool) -> None:
        """An urgent status takes room from the tabs; another gives way to them."""
        self._status, self._briefly = status, briefly
        self._urgent, self._name_workspace = urgent, name_workspace
        self.refresh()

    def render(self) -> Content:
        scene, width = self._scene, self.size.width
        lead = Content("")
        if self._name_workspace and scene.workspace:
            lead = Content.styled(f" {shorten(scene.workspace['name'], max(width // 5, 4))} ", "bold")
        sign = self.sign.content(self.keymap, max(width * 2 // 3, _SIGN_CELLS))
        budget = self.budget if width - sign.cell_length > 2 * self.budget.cell_length else Content("")
        width = max(width - sign.cell_length - budget.cell_length, 0)
        parts = [(self._label(number, tab), tab["active"]) for number, tab in enumerate(scene.tabs, 1)]
        current = scene.tabs.index(scene.tab) if scene.tab else 0
        parts.append((Content.styled(" + ", "$muted"), NEW_TAB))
        needed = lead.cell_length + sum(label.cell_length for label, _ in parts)
        status = (self._status if needed + self._status.cell_length < width else self._briefly) + " "
        if needed + status.cell_length > width:
            spare = (
                max(width - lead.cell_length - parts[current][0].cell_length - 4, 0) if self._urgent else 0
            )
            status = status.truncate(spare, ellipsis=True) if spare else Content("")
        room = width - lead.cell_length - status.cell_length

        line, self._targets = lead, [(lead.cell_length, "")]
        for label, target in _window(parts, current, room):
            line += label
            self._targets.append((line.cell_length, target))
        line = line.truncate(width - status.cell_length, pad=True)
        self._targets += [(line.cell_length, ""), (width, STATUS), (width + budget.cell_length, BUDGET)]
        self._targets.append((self.size.width, SIGN))
        return line + status + budget + sign

    def _label(self, number: int, tab: TabState) -> Content:
        active = self._scene.panes[tab["active"]]
        current = tab["id"] == self._scene.state["tab"]
        extra = " zoom" if tab["zoomed"] else f" +{len(tab['panes']) - 1}" if len(tab["panes"]) > 1 else ""
        label = Content.assemble(
            (f" {number} ", "bold $primary" if current else "$muted"),
            (shorten(active["name"], _NAME_CELLS), "bold" if current else "$muted"),
            (extra, "$warning" if tab["zoomed"] else "$muted"),
        )
        label = with_mark(label, most_pressing(tab["panes"])) + " "
        plain = self._scene.theme.highlight == "default"
        return label.stylize_before("underline" if plain else "on $highlight") if current else label

    def on_click(self, event: events.Click) -> None:
        if target := next((target for end, target in self._targets if event.x < end), ""):
            self._clicked(target)


def _window(parts: list[tuple[Content, str]], current: int, room: int) -> list[tuple[Content, str]]:
    """As many labels as fit around the current one, with arrows where there are more."""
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
