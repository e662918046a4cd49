"""A capture as it grows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from zerotui.core.events import Event


@dataclass(frozen=True)
class ScrapGrew(Event):
    public: ClassVar[bool] = False
    source: str
    lines: list[str]


@dataclass
class Capture:
    """What it holds is saved even if it is stopped."""

    show: Callable[[list[str]], None]
    name: str = ""
    method: str = ""
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def grow(self, lines: list[str]) -> None:
        self.lines += lines
        self.show(lines)
