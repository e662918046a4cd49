"""These tables say what each control character and escape sequence does.

The reference is "XTerm Control Sequences" (https://invisible-island.net/xterm/ctlseqs/).
docs/terminal.md lists the deviations. Whatever is not in these tables is ignored.
"""

import re
from collections.abc import Callable
from functools import partial
from types import MethodType

from pyte.modes import DECOM

from zerotui.terminal import osc, query_replies
from zerotui.terminal.screen import Screen

Action = Callable[[], object]

_MAX_PARAMETER = 65535
_CSI = re.compile(r"\x1b\[([<=>?]?)([0-9;:]*)([ -/]*[@-~])")


def _window(screen: Screen, operation: int, which: int) -> None:
    if operation == 18:
        query_replies.size(screen)
    elif operation == 22 and which != 1:
        screen.push_title()
    elif operation == 23 and which != 1:
        screen.pop_title()


def _set_key_modifiers(screen: Screen, resource: int, level: int) -> None:
    if resource in (0, 4):
        screen.modify_other_keys = min(level, 2)


def _set_cursor_shape(screen: Screen, shape: int) -> None:
    if shape <= 6:
        screen.cursor_shape = shape


# A control character, or ESC and what follows it.
_SIMPLE: dict[str, Callable[[Screen], object]] = {
    "\a": Screen.bell,
    "\b": Screen.backspace,
    "\t": Screen.tab,
    "\n": Screen.linefeed,
    "\v": Screen.linefeed,
    "\f": Screen.linefeed,
    "\r": Screen.carriage_return,
    "\r\n": Screen.next_line,
    "\x0e": lambda screen: screen.select_charset(1),
    "\x0f": lambda screen: screen.select_charset(0),
    "\x1b7": Screen.save_cursor,
    "\x1b8": Screen.restore_cursor,
    "\x1bD": Screen.index,
    "\x1bE": Screen.next_line,
    "\x1bH": Screen.set_tab_stop,
    "\x1bM": Screen.reverse_index,
    "\x1bc": Screen.reset,
    "\x1b#8": Screen.alignment_display,
    # Short cuts for the modes that are switched in every frame.
    "\x1b[?25h": lambda screen: screen.switch_cursor(True),
    "\x1b[?25l": lambda screen: screen.switch_cursor(False),
    "\x1b[?2026h": lambda screen: screen.switch_update(True),
    "\x1b[?2026l": lambda screen: screen.switch_update(False),
}

# Private marker, intermediates and final byte -> the handler, and its parameters' defaults.
# Defaults of None pass every parameter on.
_CSI_HANDLERS: dict[str, tuple[Callable[..., object], tuple[int, ...] | None]] = {
    "@": (Screen.insert_characters, (1,)),
    "A": (Screen.cursor_up, (1,)),
    "B": (Screen.cursor_down, (1,)),
    "C": (Screen.cursor_forward, (1,)),
    "D": (Screen.cursor_back, (1,)),
    "E": (Screen.cursor_down1, (1,)),
    "F": (Screen.cursor_up1, (1,)),
    "G": (Screen.cursor_to_column, (1,)),
    "H": (Screen.cursor_position, (1, 1)),
    "I": (Screen.tab, (1,)),
    "J": (Screen.erase_in_display, (0,)),
    "?J": (Screen.erase_in_display, (0,)),
    "K": (Screen.erase_in_line, (0,)),
    "?K": (Screen.erase_in_line, (0,)),
    "L": (Screen.insert_lines, (1,)),
    "M": (Screen.delete_lines, (1,)),
    "P": (Screen.delete_characters, (1,)),
    "S": (Screen.scroll_up, (1,)),
    "T": (Screen.scroll_down, (1,)),
    "X": (Screen.erase_characters, (1,)),
    "Z": (Screen.back_tab, (1,)),
    "`": (Screen.cursor_to_column, (1,)),
    "a": (Screen.cursor_forward, (1,)),
    "b": (Screen.repeat, (1,)),
    "d": (Screen.cursor_to_line, (1,)),
    "e": (Screen.cursor_down_freely, (1,)),
    "f": (Screen.cursor_position, (1, 1)),
    "g": (Screen.clear_tab_stop, (0,)),
    "r": (Screen.set_margins, (0, 0)),
    "s": (Screen.save_cursor, ()),
    "t": (_window, (0, 0)),
    "u": (Screen.restore_cursor, ()),
    "!p": (Screen.soft_reset, ()),
    " q": (_set_cursor_shape, (0,)),
    " @": (lambda screen, count: screen.slide_columns(0, -count), (1,)),
    " A": (lambda screen, count: screen.slide_columns(0, count), (1,)),
    "'}": (lambda screen, count: screen.slide_columns(screen.column, count), (1,)),
    "'~": (lambda screen, count: screen.slide_columns(screen.column, -count), (1,)),
    "h": (lambda screen, *numbers: screen.switch_ansi_modes(True, *numbers), None),
    "l": (lambda screen, *numbers: screen.switch_ansi_modes(False, *numbers), None),
    "?h": (lambda screen, *numbers: screen.switch_private_modes(True, *numbers), None),
    "?l": (lambda screen, *numbers: screen.switch_private_modes(False, *numbers), None),
    ">m": (_set_key_modifiers, (0, 0)),
    ">n": (lambda screen, resource: _set_key_modifiers(screen, resource, 0), (2,)),
    ">u": (Screen.push_kitty_flags, (0,)),
    "<u": (Screen.pop_kitty_flags, (1,)),
    "=u": (Screen.set_kitty_flags, (0, 1)),
    "c": (partial(query_replies.identity, query_replies.PRIMARY_ATTRIBUTES), (0,)),
    ">c": (partial(query_replies.identity, query_replies.SECONDARY_ATTRIBUTES), (0,)),
    ">q": (partial(query_replies.identity, query_replies.VERSION), (0,)),
    "n": (query_replies.status, (0,)),
    "?n": (query_replies.private_status, (0,)),
    "$p": (query_replies.ansi_mode, (0,)),
    "?$p": (query_replies.private_mode, (0,)),
    "?u": (query_replies.kitty_flags, ()),
    "?m": (query_replies.key_modifiers, (0,)),
}


def ignore() -> None:
    """Do nothing, as the action of a sequence that has no effect."""


def action_for(screen: Screen, sequence: str) -> Action:
    """Bind a complete sequence to the screen. The result can be run any number of times."""
    if simple := _SIMPLE.get(sequence):
        return MethodType(simple, screen)  # quicker to call than a partial
    if csi := _CSI.fullmatch(sequence):
        return _csi_action(screen, *csi.groups())
    kind = sequence[1:2]
    if kind in ("(", ")") and len(sequence) == 3:
        return partial(screen.define_charset, sequence[2], kind)
    if kind == "]" and sequence[-1] not in "\x18\x1a":
        terminator = "\a" if sequence[-1] == "\a" else "\x1b\\"
        return partial(osc.run, screen, sequence[2:].removesuffix("\a"), terminator)
    if sequence.startswith("\x1bP$q"):
        return partial(query_replies.setting, screen, sequence[4:])
    return ignore


def _move(screen: Screen, line: int, column: int) -> Action:
    """Make a quick action for CUP, by far the most common sequence after SGR."""

    def move() -> None:
        if DECOM in screen.mode or line > screen.lines or column > screen.columns:
            screen.cursor_position(line, column)
        else:
            screen.cursor.x, screen.cursor.y = column - 1, line - 1

    return move


def _csi_action(screen: Screen, marker: str, parameters: str, final: str) -> Action:
    if marker + final == "m":
        return partial(screen.apply_sgr, parameters)
    if marker + final not in _CSI_HANDLERS or ":" in parameters:
        return ignore
    handler, defaults = _CSI_HANDLERS[marker + final]
    numbers = [min(int(number or 0), _MAX_PARAMETER) for number in parameters.split(";")]
    if defaults is not None:
        numbers = [number or default for number, default in zip([*numbers, 0], defaults, strict=False)]
    if handler is Screen.cursor_position:
        return _move(screen, *numbers)
    # Python calls a closure without leaving its interpreter loop, which makes it quicker than a partial.
    match numbers:
        case [first]:
            return lambda: handler(screen, first)
        case [first, second]:
            return lambda: handler(screen, first, second)
    return partial(handler, screen, *numbers)
