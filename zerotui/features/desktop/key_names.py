"""This module turns keys as people spell them into keys as xa11y does."""

import re

from zerotui.errors import UsageError
from zerotui.protocol import keys

_HELD = {keys.CTRL: "Ctrl", keys.ALT: "Alt", keys.SHIFT: "Shift", keys.SUPER: "Meta"}
_NAMES = {" ": "Space", "pageup": "PageUp", "pagedown": "PageDown"}
_NAMES |= {way: f"Arrow{way.title()}" for way in ("up", "down", "left", "right")}


def parse(spelling: str) -> tuple[str, list[str]]:
    """Return the key, and the modifiers that are held around it."""
    key = keys.parse_key(re.sub(r"(?i)\b(win|cmd|command)(?=\+)", "super", spelling)).without_kitty_extras()
    if key.name in ("begin", "menu"):
        raise UsageError(f"{spelling!r} cannot be pressed on the desktop. For a menu, try shift+f10.")
    name = _NAMES.get(key.name, key.name.title() if len(key.name) > 1 else key.name)
    return name, [held for bit, held in _HELD.items() if key.modifiers & bit]
