"""The multiplexer publishes these events on the bus. Those that a UI receives are in ``schema``."""

from zerotui.mux.schema import PaneEvent
from zerotui.protocol.events import Event


class WorkspaceAdded(Event):
    """A folder has become a workspace."""

    workspace: str
    folder: str


class WorkspaceRemoved(Event):
    """A workspace has been closed."""

    workspace: str


class PaneOpened(PaneEvent):
    """A program has started in a new pane."""

    workspace: str


class PaneExited(PaneEvent):
    """A pane's program has ended."""

    exit_code: int | None


class PaneRestarted(PaneEvent):
    """A pane whose program had ended has a new one."""


class PaneClosed(PaneEvent):
    """A pane has left the layout."""


class PaneRenamed(PaneEvent):
    """A pane has been given another name."""


class TitleChanged(PaneEvent):
    """A pane's program has set the terminal's title."""

    title: str
