"""These classes describe a desktop window as plain data."""

from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from zerotui.features.desktop.schema import ScreenRectangle, WindowRow, WindowState
from zerotui.text.strings import one_line

USUAL_DPI = 96


class Rect(NamedTuple):
    """A rectangle is a part of the screen, in pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def described(self) -> ScreenRectangle:
        return ScreenRectangle(x=self.x, y=self.y, width=self.width, height=self.height)

    def within(self, other: "Rect") -> "Rect | None":
        x, y = max(self.x, other.x), max(self.y, other.y)
        width = min(self.x + self.width, other.x + other.width) - x
        height = min(self.y + self.height, other.y + other.height) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else None


def rect_of(element: Any) -> Rect | None:
    """Return an element's place, or None if it is out of sight. GTK puts those at the smallest integer."""
    found = element.bounds
    return Rect(found.x, found.y, found.width, found.height) if found and found.x > -(1 << 30) else None


class Window(NamedTuple):
    """A window is a snapshot of one top-level window. ``hwnd`` is its number."""

    hwnd: int
    title: str
    pid: int | None
    rect: Rect | None
    state: WindowState
    kind: str  # its class

    @property
    def id(self) -> str:
        return f"0x{self.hwnd:08x}"

    @property
    def process(self) -> str:
        with suppress(psutil.Error):
            if self.pid:
                return psutil.Process(self.pid).name()
        return self.kind

    @property
    def label(self) -> str:
        return repr(one_line(self.title, 80)) if self.title else self.id

    def described(self) -> WindowRow:
        return {
            "id": self.id,
            "hwnd": self.hwnd,
            "title": self.title,
            "process": self.process,
            "pid": self.pid,
            "state": self.state,
            "class": self.kind,
            "rect": self.rect.described() if self.rect else None,
        }


def state_of(*, is_hidden: bool, is_active: bool) -> WindowState:
    if is_hidden:
        return "hidden"
    return "active" if is_active else "shown"
