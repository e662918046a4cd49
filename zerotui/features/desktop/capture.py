"""A capture is the text that Scrap has found so far."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Capture:
    """A capture collects lines as they are found. What it holds is saved even if it is stopped."""

    show: Callable[[list[str]], None]
    name: str = ""
    method: str = ""
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def grow(self, lines: list[str]) -> None:
        self.lines += lines
        self.show(lines)
