"""This module holds the base of the lists that draw their own lines."""

from textual.content import Content
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual


class ScrollingList(ScrollView):
    """A scrolling list keeps its scroll bar right as it is filled."""

    def draw_line(self, line: Content, width: int, style: Style) -> Strip:
        strips = Visual.to_strips(self, line, width, 1, style, apply_selection=False, pad=True)
        return strips[0] if strips else Strip.blank(width, self.rich_style)

    def watch_show_vertical_scrollbar(self, is_shown: bool) -> None:
        """Place a new bar, since Textual tells it of no scroll that came before it was shown."""
        if is_shown:
            self.vertical_scrollbar.position = self.scroll_y
