"""What the workbench publishes on the bus."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from zerotui.core.events import Event


@dataclass(frozen=True)
class OverlapFound(Event):
    """Two worktrees have changed the same files."""

    branches: tuple[str, str]
    files: list[str]


@dataclass(frozen=True)
class GraphChanged(Event):
    graph: str
    name: str
    task: str  # empty if it is the graph's own state
    state: str


@dataclass(frozen=True)
class AutomationTried(Event):
    automation: str
    name: str
    fired: bool
    outcome: str
    is_news: bool  # it went otherwise the last time


@dataclass(frozen=True)
class BudgetChanged(Event):
    spent: float = 0  # this month
    cap: float | None = None
    level: Literal["under", "near", "over"] = "under"
    unpriced: int = 0  # replies that the sum leaves out


@dataclass(frozen=True)
class NoteChanged(Event):
    public: ClassVar[bool] = False
