"""The input driver presses keys and turns the wheel in one window, until a person steps in."""

import re
import time
from collections.abc import Callable

import xa11y

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.desktop import window_lookup, x11
from zerotui.features.desktop.window_data import Window
from zerotui.protocol import keys

_QUIET_SECONDS = 0.4  # the key that started it has yet to come up
_PATIENCE = 5
_SLACK = 0.03  # between the X server's clock and ours
# How xa11y spells keys.
_HELD = {keys.CTRL: "Ctrl", keys.ALT: "Alt", keys.SHIFT: "Shift", keys.SUPER: "Meta"}
_NAMES = {" ": "Space", "pageup": "PageUp", "pagedown": "PageDown"}
_NAMES |= {way: f"Arrow{way.title()}" for way in ("up", "down", "left", "right")}


def press(spelling: str) -> None:
    key = keys.parse_key(re.sub(r"(?i)\b(win|cmd|command)(?=\+)", "super", spelling)).without_kitty_extras()
    if key.name in ("begin", "menu"):
        raise UsageError(f"{spelling!r} cannot be pressed on the desktop. For a menu, try shift+f10.")
    name = _NAMES.get(key.name, key.name.title() if len(key.name) > 1 else key.name)
    held = [modifier for bit, modifier in _HELD.items() if key.modifiers & bit]
    # xa11y presses a character's key, but adds no Shift for it.
    if len(name) == 1 and window_lookup.is_x11() and x11.needs_shift(name) and "Shift" not in held:
        held.append("Shift")
    xa11y.input_sim().chord(name, held)


class InputDriver:
    """An input driver makes input, and refuses to go on once a person has made any.

    Only on X11 can it tell a person's keys from its own. Elsewhere it notices a change of focus.
    """

    def __init__(self) -> None:
        if not window_lookup.wait_until(lambda: _idle_seconds() >= _QUIET_SECONDS, _PATIENCE):
            raise RefusedError("You are using the keyboard or mouse. Let go of them, and try again.")
        self._moved_at = time.monotonic() - _QUIET_SECONDS

    def check(self, window: Window | None = None) -> None:
        if time.monotonic() - _idle_seconds() > self._moved_at + _SLACK:
            raise RefusedError("It stopped because you used the keyboard or mouse.")
        if window and not window_lookup.is_active(window):
            if all(each.hwnd != window.hwnd for each in window_lookup.all_windows()):
                raise ZerotuiError(f"It stopped because the window {window.label} was closed or replaced.")
            raise RefusedError(f"It stopped because {window.label} is no longer in front.")

    def _do(self, window: Window, act: Callable[[], object]) -> None:
        self.check(window)
        act()
        _idle_seconds()  # once this is answered, the server has had the input
        self._moved_at = time.monotonic()

    def press(self, window: Window, spelling: str) -> None:
        self._do(window, lambda: press(spelling))

    def turn(self, window: Window, point: tuple[int, int], notches_down: int) -> None:
        self._do(window, lambda: xa11y.input_sim().scroll(point, dy=notches_down))


def _idle_seconds() -> float:
    return x11.idle_seconds() if window_lookup.is_x11() else float("inf")
