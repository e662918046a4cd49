"""What the multiplexer publishes on the bus."""

from dataclasses import dataclass
from typing import ClassVar

from zerotui.core.events import Event


@dataclass(frozen=True)
class WorkspaceAdded(Event):
    workspace: str
    folder: str


@dataclass(frozen=True)
class WorkspaceRemoved(Event):
    workspace: str


@dataclass(frozen=True)
class PaneEvent(Event):
    pane: str
    name: str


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


@dataclass(frozen=True)
class BellRang(PaneEvent):
    pass


@dataclass(frozen=True)
class Notified(PaneEvent):
    title: str
    body: str


@dataclass(frozen=True)
class ClipboardSet(Event):
    public: ClassVar[bool] = False  # a listener could otherwise read the clipboard
    text: str
    by_program: bool = True
    pane: str | None = None  # whose output asked for it, which only a UI that shows that pane obeys
    name: str = ""
