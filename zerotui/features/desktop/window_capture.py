"""This module captures a window's text: by accessibility, then by scrolling, then by the clipboard."""

import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import xa11y

from zerotui.errors import ZerotuiError
from zerotui.features.desktop import borrowed_clipboard, window_elements, window_lookup
from zerotui.features.desktop.input_driver import InputDriver
from zerotui.features.desktop.operations import Capture
from zerotui.features.desktop.scroll_stitcher import Stitcher
from zerotui.features.desktop.view_settling import settled_view
from zerotui.features.desktop.window_data import Window, rect_of
from zerotui.text.strings import without_controls

_LITTLE = 80  # characters: about what the frame around an opaque program holds
_SCREENFULS = 200  # lines
_COPY_SECONDS = 3
# Ctrl+C would interrupt what runs in a terminal.
_SELECT, _COPY = ("cmd+a", "cmd+c") if sys.platform == "darwin" else ("ctrl+a", "ctrl+insert")
_MORE = "There may be more out of sight. With input allowed, Scrap scrolls and copies for it."


def _result(window: Window, method: str, lines: list[str], *notes: str) -> Capture:
    return {"name": window.title, "method": method, "lines": lines, "notes": list(filter(None, notes))}


def _is_whole(area: Any, lines: list[str]) -> bool:
    """Return whether there is nothing more to scroll to.

    An editor holds all its text, and so does a page that holds far more than a screen could show.
    """
    return len(lines) > _SCREENFULS if area.role == "web_area" else area.role == "text_area" and area.editable


def capture(hwnd: str, method: str, may_press: bool) -> Generator[Capture, None, Capture]:
    window = window_lookup.find(hwnd)
    needs_elements = method in ("text", "scroll")
    top = window_lookup.accessible(window) if needs_elements else window_lookup.element_of(window)
    area = window_elements.main_area(top) if top and method != "clipboard" else None
    yield _result(window, "scroll", [])  # each walk may take half of the server's patience
    # Around a page there are only the browser's own buttons.
    lines, is_cut = window_elements.text(area if area.role == "web_area" else top) if area else ([], False)
    yield _result(window, "scroll", [])
    found = _result(window, "text", lines, f"It was cut short, at {len(lines):,} lines." if is_cut else "")
    if method == "text" or (method == "auto" and area and _is_whole(area, lines) and not is_cut):
        return found
    if not may_press:
        if not lines:
            window_lookup.accessible(window)
        return found | {"notes": [*found["notes"], _MORE]}
    with _in_front(window):
        driver = InputDriver()
        # What is too long to be read once cannot be read after each turn.
        if lines and not is_cut and (scrolled := (yield from _scroll(window, area, driver))):
            return scrolled
        if method == "scroll" or (len("".join(lines)) > _LITTLE and not is_cut):
            return found
        try:
            copied = _copy(window, driver, may_lose=method == "clipboard")
        except ZerotuiError as error:
            if not is_cut:
                raise
            return found | {"notes": [*found["notes"], str(error)]}
        if len(copied) > len("\n".join(lines)):
            return _result(window, "clipboard", without_controls(copied).removesuffix("\n").split("\n"))
    if not lines:
        raise ZerotuiError(f"{window.label} gave no text, even when asked to select all and copy it.")
    return found


@contextmanager
def _in_front(window: Window) -> Iterator[None]:
    before = next((each for each in window_lookup.all_windows() if each.state == "active"), None)
    window_lookup.activate(window)
    try:
        yield
    finally:
        with suppress(ZerotuiError):
            if before and window_lookup.is_active(window):  # unless the person has gone elsewhere
                window_lookup.activate(before)


def _view(area: Any) -> list[str]:
    """Return the lines that an area shows now. An element is a snapshot, so it is looked up again."""
    siblings = parent.children() if (parent := area.parent()) and area.stable_id else []
    fresh = next((each for each in siblings if each.stable_id == area.stable_id), area)
    if fresh.value and fresh.role != "web_area":  # whose value only stands for its children
        return without_controls(fresh.value).removesuffix("\n").split("\n")
    return window_elements.text(fresh)[0]


def _scroll(window: Window, area: Any, driver: InputDriver) -> Generator[Capture, None, Capture | None]:
    """Capture by scrolling. Return None if turning the wheel changes nothing that is accessible."""
    place = rect_of(area) or window.rect
    assert place
    view = _view(area)
    stitcher = Stitcher(view)
    told = 0
    scrolling = stitcher.run()
    try:
        notches = next(scrolling)
        while True:
            driver.turn(window, place.centre, notches)
            view = settled_view(lambda: _view(area), view)
            notches = scrolling.send(view)
            yield _result(window, "scroll", stitcher.lines[told:] if stitcher.has_moved else [])
            told = len(stitcher.lines)
    except StopIteration:
        return _result(window, "scroll", stitcher.text(), *stitcher.notes) if stitcher.has_moved else None
    except (ZerotuiError, xa11y.PlatformError) as error:
        return _result(window, "scroll", stitcher.text(), *stitcher.notes, str(error))


def _copy(window: Window, driver: InputDriver, *, may_lose: bool) -> str:
    with borrowed_clipboard.borrow(may_lose=may_lose) as read:
        driver.press(window, _SELECT)
        driver.press(window, _COPY)
        return window_lookup.wait_until(read, _COPY_SECONDS)
