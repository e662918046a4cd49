"""What the multiplexer publishes on the bus."""

from dataclasses import dataclass

from zerotui.core.events import Event
from zerotui.mux.schema import BellRang as BellRang
from zerotui.mux.schema import ClipboardSet as ClipboardSet
from zerotui.mux.schema import Notified as Notified
from zerotui.mux.schema import PaneEvent as PaneEvent


@dataclass(frozen=True)
class WorkspaceAdded(Event):
    workspace: str
    folder: str


@dataclass(frozen=True)
class WorkspaceRemoved(Event):
    workspace: str


@dataclass(frozen=True)
class PaneOpened(PaneEvent):
    workspace: str


@dataclass(frozen=True)
class PaneExited(PaneEvent):
    exit_code: int | None


@dataclass(frozen=True)
class PaneRestarted(PaneEvent):
    pass


@dataclass(frozen=True)
class PaneClosed(PaneEvent):
    pass


@dataclass(frozen=True)
class PaneRenamed(PaneEvent):
    pass


@dataclass(frozen=True)
class TitleChanged(PaneEvent):
    title: str
