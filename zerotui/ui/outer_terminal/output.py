"""This module writes to the terminal that the UI runs in, and sets its modes and its cursor."""

import base64
from collections.abc import Callable
from typing import NamedTuple

from zerotui.text.strings import one_line

# Disambiguated keys, with their shifted and base-layout forms. Text stays text, which IMEs need.
_KITTY_FLAGS = 1 | 4
_ENTER = (
    "\x1b[22;0t\x1b[?1049h\x1b[?25l\x1b[?7l"  # save the title; alternate screen; no cursor; no wrapping
    f"\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>{_KITTY_FLAGS}u"  # pastes; focus; both extended keyboards
    "\x1b]10;?\x1b\\\x1b]11;?\x1b\\"  # ask for the default colours
)
_MOUSE_OFF = "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l"
_LEAVE = (
    f"\x1b[?2026l{_MOUSE_OFF}\x1b[<u\x1b[>4m\x1b[?1004l\x1b[?2004l"
    "\x1b[0m\x1b[0 q\x1b[?7h\x1b[?1049l\x1b[?25h\x1b[23;0t"
)


class OuterState(NamedTuple):
    """This is the state that the outer terminal should be left in after each write."""

    cursor: tuple[int, int] = (0, 0)
    cursor_visible: bool = False
    cursor_shape: int = 0
    mouse: int = 0  # 0, or the tracking mode 1002 or 1003
    kitty_flags: int = 0
    title: str = ""


class OuterTerminal:
    """The outer terminal is the one that the UI runs in. Only changes of its state are written."""

    def __init__(self, wanted_state: Callable[[], OuterState]) -> None:
        self._wanted_state = wanted_state
        self._write: Callable[[str], None] | None = None
        self._state = OuterState()

    @property
    def active(self) -> bool:
        """Return False before the start, while suspended, and when running headless."""
        return self._write is not None

    def enter(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._state = OuterState()
        write(_ENTER)

    def leave(self) -> None:
        write, self._write = self._write, None
        if write:
            write(_LEAVE)

    def paint(self, body: str = "", *, at_once: bool = False) -> None:
        """Write, and end with the cursor in its place. ``at_once`` keeps a half-drawn frame from showing."""
        if self._write is None:
            return
        old, new = self._state, self._wanted_state()
        if not body and new == old:
            return
        shown = old.cursor_visible and new.cursor_visible and not at_once
        parts = ["\x1b[?25l", body] if old.cursor_visible and not shown else [body]
        if new.mouse != old.mouse:
            parts.append(_MOUSE_OFF + (f"\x1b[?1000h\x1b[?{new.mouse}h\x1b[?1006h" if new.mouse else ""))
        if new.kitty_flags != old.kitty_flags:
            parts.append(f"\x1b[={new.kitty_flags | _KITTY_FLAGS};1u")
        if new.title != old.title:
            parts.append(f"\x1b]2;{one_line(new.title)}\a")
        if new.cursor_shape != old.cursor_shape:
            parts.append(f"\x1b[{new.cursor_shape} q")
        parts.append(f"\x1b[{new.cursor[1] + 1};{new.cursor[0] + 1}H")
        if new.cursor_visible and not shown:
            parts.append("\x1b[?25h")
        self._state = new
        text = "".join(parts)
        self._write(f"\x1b[?2026h{text}\x1b[?2026l" if at_once else text)

    def ring(self) -> None:
        self.paint("\a")

    def set_clipboard(self, text: str) -> None:
        self.paint(f"\x1b]52;c;{base64.b64encode(text.encode(errors='replace')).decode()}\a")

    def notify(self, text: str) -> None:
        self.paint(f"\x1b]9;zerotui: {one_line(text)}\a")

    def notify_with_title(self, title: str, text: str) -> None:
        self.paint(f"\x1b]777;notify;{one_line(title).replace(';', ',')};{one_line(text)}\a")
