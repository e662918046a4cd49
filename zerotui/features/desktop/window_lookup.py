"""These functions find windows, and their accessible elements. X11 lists even those that have none."""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import xa11y

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.desktop import display_server, x11
from zerotui.features.desktop.window_data import Rect, Window, rect_of, state_of
from zerotui.text.strings import listing

T = TypeVar("T")

_LOOK_SECONDS, _ACTIVATE_SECONDS = 0.05, 5


def is_x11() -> bool:
    return display_server.kind_of(os.environ) == "x11"


def wait_until(look: Callable[[], T], seconds: float) -> T:
    """Look again and again, and return the first true answer, or the last one."""
    deadline = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(_LOOK_SECONDS)
    return found


def _tops(app: Any) -> list[Any]:
    with suppress(xa11y.XA11yError):  # it has just ended
        return list(app.children())
    return []


def _accessible() -> Iterator[tuple[Window, Any]]:
    for app in xa11y.App.list():
        for top in (each for each in _tops(app) if each.role != "menu_bar"):
            number = zlib.crc32(f"{app.pid} {top.stable_id or top.name}".encode())
            state = state_of(is_hidden=top.minimized or not top.visible, is_active=top.active)
            yield Window(number, top.name or "", app.pid, rect_of(top), state, app.name), top


def all_windows() -> list[Window]:
    return list(x11.windows()) if is_x11() else [window for window, _ in _accessible()]


def matching(text: str, known: list[Window]) -> list[Window]:
    return [each for each in known if text.casefold() in f"{each.title}\n{each.process}".casefold()]


def find(name: str) -> Window:
    if not name.strip():  # as from an unset variable. It would be a part of every title
        raise UsageError("The window's name is empty. Give an id or a part of a title.")
    known = all_windows()
    with suppress(ValueError):
        number = int(name, 16 if name.lower().startswith("0x") else 10)
        if found := [each for each in known if each.hwnd == number]:
            return found[0]
    found = [each for each in known if each.title.casefold() == name.casefold()] or matching(name, known)
    if len(found) > 1:
        candidates = listing([f"{each.id} {each.label}" for each in found], 6)
        raise UsageError(f"{name!r} fits several windows: {candidates}. Give one's id.")
    if not found:
        raise ZerotuiError(f"No window is called {name!r}. See `zerotui os list-windows`.")
    return found[0]


def _distance(one: Rect | None, other: Rect | None) -> float:
    return sum(abs(a - b) for a, b in zip(one, other, strict=True)) if one and other else float("inf")


def element_of(window: Window) -> Any:
    """Return a window's top element, or None if its program makes nothing accessible."""
    if not is_x11():
        return next((top for each, top in _accessible() if each.hwnd == window.hwnd), None)
    try:
        apps = xa11y.App.list()
    except xa11y.XA11yError:  # as when there is no accessibility bus
        return None
    # A sandboxed program tells X11 a pid that means nothing outside.
    tops = [top for app in apps if app.pid == window.pid for top in _tops(app)]
    tops = tops or [top for app in apps for top in _tops(app) if window.title and top.name == window.title]
    return min(
        tops, key=lambda top: (top.name != window.title, _distance(rect_of(top), window.rect)), default=None
    )


def accessible(window: Window) -> Any:
    if (top := element_of(window)) is None:
        raise ZerotuiError(
            f"{window.label} makes nothing accessible. Turn on the desktop's accessibility (Chromium and "
            "Electron need --force-renderer-accessibility), or use `zerotui scrap capture --allow-input`."
        )
    return top


def is_active(window: Window) -> bool:
    if is_x11():
        return x11.active() == window.hwnd
    return any(each.hwnd == window.hwnd and each.state == "active" for each in all_windows())


def activate(window: Window) -> None:
    if is_x11():
        x11.activate(window.hwnd)
    else:
        accessible(window).activate()
    if not wait_until(lambda: is_active(window), _ACTIVATE_SECONDS):
        raise ZerotuiError(f"{window.label} did not come to the front. It may be showing a dialog.")
