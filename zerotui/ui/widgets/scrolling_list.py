"""The base of lists that scroll as they are filled."""

from textual.scroll_view import ScrollView


class ScrollingList(ScrollView):
    def watch_show_vertical_scrollbar(self, is_shown: bool) -> None:
        """Textual tells a bar of no scroll that came before it was shown."""
        if is_shown:
            self.vertical_scrollbar.position = self.scroll_y
