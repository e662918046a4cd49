"""This module holds the dock's message box."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from zerotui.ui.dock.slash_menu import SlashMenu


class Composer(TextArea):
    """The composer is a text box that recalls earlier messages, and completes names and skills."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("shift+enter,alt+enter,ctrl+j", "new_line", priority=True),
        Binding("tab", "complete", priority=True),
        Binding("ctrl+c", "discard", priority=True),
        Binding("alt+b,alt+left", "cursor_word_left"),
        Binding("alt+f,alt+right", "cursor_word_right"),
    ]

    def __init__(
        self, submitted: Callable[[str], None], completions: Callable[[str], list[str]], menu: SlashMenu
    ) -> None:
        super().__init__(compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.earlier: list[str] = []
        self._menu = menu
        self._submitted = submitted
        self._completions = completions
        self._back = 0  # how far into ``earlier`` the box shows
        self._draft = ""
        self._offered: list[str] = []

    def set_text(self, text: str) -> None:
        self.load_text(text)
        self.move_cursor(self.document.end)

    def remember(self, text: str) -> None:
        if self.earlier[-1:] != [text]:
            self.earlier.append(text)

    def action_submit(self) -> None:
        if text := self._menu.expanded(self.text.strip("\n")):
            self.remember(text)
            self.action_discard()
            self._submitted(text)

    def action_discard(self) -> None:
        self._back = 0
        self.set_text("")

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_complete(self) -> None:
        """Complete a pane's name after ``@``. Pressing again offers the next."""
        if entry := self._menu.chosen:
            self.set_text(entry["text"] + " ")
            return
        row, column = self.cursor_location
        before = self.document[row][:column]
        if self._offered and before.endswith(word := self._offered[0] + " "):
            self._offered.append(self._offered.pop(0))
        else:
            word = before.rpartition(" ")[2]
            self._offered = self._completions(word) if word.startswith("@") else []
        if self._offered:
            self.replace(self._offered[0] + " ", (row, column - len(word)), (row, column))

    def action_cursor_up(self, select: bool = False) -> None:
        if self._menu.display:
            self._menu.action_cursor_up()
        elif not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(self._back + 1)
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self._menu.display:
            self._menu.action_cursor_down()
        elif not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._back - 1)
        else:
            super().action_cursor_down(select)

    def _recall(self, back: int) -> None:
        if 0 <= back <= len(self.earlier):
            self._draft = self._draft if self._back else self.text
            self._back = back
            self.set_text(self.earlier[-back] if back else self._draft)
