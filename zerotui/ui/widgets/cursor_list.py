"""This module holds a list that draws only what is in sight, so that its length costs nothing."""

from collections.abc import Callable

from textual import events, on
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from zerotui.ui.widgets.scrolling_list import ScrollingList

_STEPS = {"down": 1, "j": 1, "up": -1, "k": -1}
_PAGES = {"pagedown": 1.0, "space": 1.0, "pageup": -1.0, "ctrl+d": 0.5, "ctrl+u": -0.5}
_MARGIN = 2  # rows kept in sight beyond the cursor


class CursorList(ScrollingList, can_focus=False):
    """A cursor list takes its keys from its owner, and reports each click and whether it was double."""

    COMPONENT_CLASSES = {"cursor"}  # noqa: RUF012

    def __init__(
        self, line_at: Callable[[int], Content], clicked: Callable[[bool], None], name: str | None = None
    ) -> None:
        super().__init__(id=name)
        self.count = self.cursor = 0
        self._line_at = line_at
        self._clicked = clicked

    def show(self, count: int, cursor: int | None = None) -> None:
        self.count = count
        self.virtual_size = Size(0, count)
        self.go_to(self.cursor if cursor is None else cursor)
        self.call_after_refresh(self._reveal)  # the new length counts for scrolling only once it is laid out

    def go_to(self, row: int) -> None:
        self.cursor = max(min(row, self.count - 1), 0)
        self._reveal()
        self.refresh()

    @on(events.Resize)
    def _reveal(self) -> None:
        if height := self.size.height:
            margin = min(_MARGIN, (height - 1) // 2)
            top = max(min(self.scroll_offset.y, self.cursor - margin), self.cursor + margin + 1 - height)
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

    def press(self, key: str) -> bool:
        """Return whether it is a key for moving."""
        if key in _PAGES:
            rows = round(_PAGES[key] * max(self.size.height - 1, 2))
            self.scroll_to(y=self.scroll_offset.y + rows, animate=False, immediate=True)
            self.go_to(self.cursor + rows)
        elif key in _STEPS:
            self.go_to(self.cursor + _STEPS[key])
        elif key in ("home", "g", "end", "G"):
            self.go_to(0 if key in ("home", "g") else self.count)
        else:
            return False
        return True

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place and place.y + self.scroll_offset.y < self.count:
            self.cursor = place.y + self.scroll_offset.y
            self.refresh()
            self._clicked(event.chain > 1)

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if row >= self.count:
            return Strip.blank(width, self.rich_style)
        style = self.get_visual_style("cursor") if row == self.cursor else self.visual_style
        line = self._line_at(row).truncate(width, ellipsis=True, pad=True)
        return self.draw_line(line, width, style)
