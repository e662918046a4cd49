"""Mouse events are encoded here as the program in a pane has asked to receive them."""

from zerotui.protocol.keys import Key
from zerotui.protocol.wire import MOUSE_MODIFIERS, MOUSE_MOVED, MOUSE_NO_BUTTON, MOUSE_WHEEL
from zerotui.terminal import modes as mode
from zerotui.terminal.keyboard import encode_key
from zerotui.terminal.modes import InputModes

_ARROWS_PER_NOTCH = 3


def encode_mouse(code: int, x: int, y: int, pressed: bool, modes: InputModes) -> bytes:
    """Encode xterm's button code at a zero-based cell. Events that were not asked for give no bytes."""
    tracking, button = modes.mouse_tracking, code & ~(MOUSE_MODIFIERS | MOUSE_MOVED)
    if not tracking:
        if modes.wheel_as_arrows and button in (MOUSE_WHEEL, MOUSE_WHEEL + 1):
            return encode_key(Key("up" if button == MOUSE_WHEEL else "down"), modes) * _ARROWS_PER_NOTCH
        return b""
    needed_for_moves = mode.MOUSE_MOTION if button == MOUSE_NO_BUTTON else mode.MOUSE_DRAGS
    if code & MOUSE_MOVED and tracking < needed_for_moves:
        return b""
    if tracking == mode.MOUSE_X10:
        if not pressed:
            return b""
        code = button

    if modes.mouse_encoding == mode.MOUSE_SGR:
        return f"\x1b[<{code};{x + 1};{y + 1}{'M' if pressed else 'm'}".encode()
    if not pressed:
        code = code & MOUSE_MODIFIERS | MOUSE_NO_BUTTON
    if modes.mouse_encoding == mode.MOUSE_URXVT:
        return f"\x1b[{code + 32};{x + 1};{y + 1}M".encode()
    values = (code + 32, x + 33, y + 33)
    if modes.mouse_encoding == mode.MOUSE_UTF8:
        return b"\x1b[M" + "".join(map(chr, values)).encode()
    return b"\x1b[M" + bytes(min(value, 255) for value in values)
