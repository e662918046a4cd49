"""A desktop window, as plain data."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple

import psutil

from zerotui.core.text import one_line

USUAL_DPI = 96


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def within(self, other: "Rect") -> "Rect | None":
        x, y = max(self.x, other.x), max(self.y, other.y)
        width = min(self.x + self.width, other.x + other.width) - x
        height = min(self.y + self.height, other.y + other.height) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else None


def rect_of(element: Any) -> Rect | None:
    """GTK puts what is out of sight at the smallest integer."""
    found = element.bounds
    return Rect(found.x, found.y, found.width, found.height) if found and found.x > -(1 << 30) else None


class Window(NamedTuple):
    hwnd: int
    title: str
    pid: int | None
    rect: Rect | None
    state: Literal["active", "shown", "hidden"]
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

    def described(self) -> dict[str, object]:
        return {
            **{name: getattr(self, name) for name in ("id", "hwnd", "title", "process", "pid", "state")},
            "class": self.kind,
            "rect": self.rect and self.rect._asdict(),
        }
