"""These are the DEC private modes that the emulator implements, and those that shape input."""

from typing import NamedTuple

APPLICATION_CURSOR = 1
COLUMN_SWITCH = 3
ORIGIN = 6
AUTOWRAP = 7
CURSOR_VISIBLE = 25
ALLOW_COLUMN_SWITCH = 40
REVERSE_WRAP = 45
FOCUS_REPORTS = 1004
ALTERNATE_SCROLL = 1007
SAVE_CURSOR = 1048
BRACKETED_PASTE = 2004
SYNCHRONIZED_OUTPUT = 2026
GRAPHEME_CLUSTERS = 2027

ALTERNATE_SCREENS = (47, 1047, 1049)
MOUSE_X10, MOUSE_CLICKS, MOUSE_DRAGS, MOUSE_MOTION = MOUSE_TRACKING = (9, 1000, 1002, 1003)
MOUSE_UTF8, MOUSE_SGR, MOUSE_URXVT = MOUSE_ENCODINGS = (1005, 1006, 1015)

SWITCHES = frozenset(
    {APPLICATION_CURSOR, ORIGIN, AUTOWRAP, CURSOR_VISIBLE, ALLOW_COLUMN_SWITCH, REVERSE_WRAP}
    | {FOCUS_REPORTS, ALTERNATE_SCROLL, BRACKETED_PASTE, SYNCHRONIZED_OUTPUT}
    | {*MOUSE_TRACKING, *MOUSE_ENCODINGS}
)


def private(mode: int) -> int:
    """Return the number by which pyte tells a private mode from an ANSI one in its set of modes."""
    return mode << 5


class InputModes(NamedTuple):
    """These modes say how the program wants to be told about keys, pastes, focus and the mouse."""

    application_cursor: bool = False
    newline: bool = False
    kitty_flags: int = 0
    modify_other_keys: int = 0
    bracketed_paste: bool = False
    focus_reports: bool = False
    mouse_tracking: int = 0
    mouse_encoding: int = 0
    wheel_as_arrows: bool = False
