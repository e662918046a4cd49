"""X11 knows what the accessibility tree does not: every window, the monitors, and recent input."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.desktop.schema import Dpi, MonitorRow
from zerotui.features.desktop.window_data import USUAL_DPI, Rect, Window, state_of

with suppress(ImportError):  # only an X11 session needs it, and `display_server.require` has checked there
    from Xlib import X, display, error
    from Xlib.protocol import event

_MM_PER_INCH = 25.4
_MAX_PROPERTY_WORDS = 1 << 20  # of four bytes each
_FROM_A_PAGER = 2  # a window manager heeds these, and may ignore a program's own wish for the focus


@cache
def _display() -> Any:
    try:
        return display.Display()
    except (error.DisplayError, error.ConnectionClosedError, OSError):
        name = os.environ.get("DISPLAY")
        raise ZerotuiError(f"Cannot open the display {name}. Check DISPLAY and XAUTHORITY.") from None


def _root() -> Any:
    return _display().screen().root


def _property(window: Any, name: str) -> Any:
    """Return a property, read in one request, since it could change between two."""
    found = window.get_property(_display().get_atom(name), X.AnyPropertyType, 0, _MAX_PROPERTY_WORDS)
    return found.value if found else b""


def active() -> int:
    return int(next(iter(_property(_root(), "_NET_ACTIVE_WINDOW")), 0))


def windows() -> Iterator[Window]:
    numbers = _property(_root(), "_NET_CLIENT_LIST")
    if not _property(_root(), "_NET_SUPPORTING_WM_CHECK"):  # there is no window manager
        numbers = [each.id for each in _root().query_tree().children]
    in_front = active()
    for number in numbers:
        with suppress(error.XError):  # it has just closed
            window = _display().create_resource_object("window", number)
            title = _property(window, "_NET_WM_NAME").decode(errors="replace")
            title = title or _property(window, "WM_NAME").decode("latin-1")
            pid = int(next(iter(_property(window, "_NET_WM_PID")), 0)) or None
            size = window.get_geometry()
            corner = _root().translate_coords(window, 0, 0)
            is_shown = window.get_attributes().map_state == X.IsViewable
            state = state_of(is_hidden=not is_shown, is_active=number == in_front)
            _, kind = window.get_wm_class() or ("", "")
            rect = Rect(corner.x, corner.y, size.width, size.height)
            yield Window(int(number), title, pid, rect, state, kind)


def _tell_manager(number: int, wish: str, *data: int) -> None:
    padded = [*data, 0, 0, 0, 0, 0][:5]
    message = event.ClientMessage(window=number, client_type=_display().get_atom(wish), data=(32, padded))
    _root().send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
    _display().sync()


def activate(number: int) -> None:
    _tell_manager(number, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER)


def close(number: int) -> None:
    _tell_manager(number, "_NET_CLOSE_WINDOW", X.CurrentTime, _FROM_A_PAGER)


def screen() -> Rect:
    size = _root().get_geometry()
    return Rect(0, 0, size.width, size.height)


def needs_shift(character: str) -> bool:
    """Return whether a character needs Shift, on the first key that has it in this layout."""
    places = _display().keysym_to_keycodes(ord(character)) if character.isascii() else ()
    if not (found := min((place for place in places if place[1] <= 1), default=None)):
        raise UsageError(
            f"{character!r} cannot be pressed. Give an ASCII character that your layout has without AltGr."
        )
    return bool(found[1])


def idle_seconds() -> float:
    """Return the time since the last key or movement, whoever made it."""
    if not _display().has_extension("MIT-SCREEN-SAVER"):
        raise ZerotuiError("This X server lacks MIT-SCREEN-SAVER, by which zerotui tells that you step in.")
    return float(_root().screensaver_query_info().idle / 1000)


def dpi() -> Dpi:
    found = re.search(rb"(?m)^Xft\.dpi:\s*(\d+)", _property(_root(), "RESOURCE_MANAGER"))
    system = int(found[1]) if found else USUAL_DPI
    monitors = _root().xrandr_get_monitors().monitors if hasattr(_root(), "xrandr_get_monitors") else []
    rows = []
    for each in monitors:
        pixels, mm = each.width_in_pixels, each.width_in_millimeters
        density = round(pixels * _MM_PER_INCH / mm) if mm else None
        rect = Rect(each.x, each.y, pixels, each.height_in_pixels).described()
        rows.append(MonitorRow(name=_display().get_atom_name(each.name), dpi=density, rect=rect))
    return {"system": system, "scale": system / USUAL_DPI, "monitors": rows}
