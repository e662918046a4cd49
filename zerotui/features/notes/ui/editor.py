"""This module holds the dialog in which a note is edited."""

import re
from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea

from zerotui.ui.widgets.dialogs import Dialog

_KEYS = "esc saves and closes · ctrl+s saves · ctrl+z undoes · ctrl+q discards"
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


class _Area(TextArea):
    def get_line(self, line_index: int) -> Text:
        """Mask a file's escape sequences, which are kept for saving but must never reach the terminal."""
        return Text(_CONTROL.sub("\ufffd", self.document.get_line(line_index)), end="", no_wrap=True)


class NoteEditor(Dialog[bool]):
    """The note editor's text is saved however it is closed. Its answer is True only to discard that."""

    CSS_PATH = "editor.tcss"
    AUTO_FOCUS = "TextArea"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", priority=True),
        Binding("ctrl+q", "discard", priority=True),
    ]

    def __init__(self, title: str, text: str, line: int, save: Callable[[], None]) -> None:
        super().__init__(title)
        self.area = _Area(text, compact=True, highlight_cursor_line=False, tab_behavior="indent")
        self.area.cursor_blink = False
        self._line = line
        self._save = save

    def compose_body(self) -> ComposeResult:
        yield self.area
        yield Static(_KEYS, classes="footnote")

    def on_mount(self) -> None:
        self.area.move_cursor((self._line - 1, 0))
        self.call_after_refresh(self.area.scroll_cursor_visible, center=True)

    def action_save(self) -> None:
        self._save()

    def action_discard(self) -> None:
        self.finish(True)
