"""These are the results of the multiplexer's verbs, and those of its events that a UI receives."""

from typing import ClassVar, NotRequired, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import Event, LocalUiEvent, UiEvent
from zerotui.protocol.wire import AgentState, EventData, Rows


class PaneId(TypedDict):
    """This names the pane that a verb acted on."""

    id: str


class NamedPane(PaneId):
    """This gives a pane's id with its name."""

    name: str


class PaneRow(NamedPane):
    """This describes a pane as ``ls`` lists it."""

    workspace: str
    tab: str
    cwd: str
    command: list[str]
    pid: int | None
    cols: int
    rows: int
    alive: bool
    exit_code: int | None
    paused: bool
    error: str | None
    agent: str | None
    state: AgentState
    queued: int
    resets_at: str | None  # of its usage limit, in ISO 8601
    background: int  # jobs and subagents that run beside its turns
    handed_to: str | None  # the pane that has its agent's work
    title: str
    host: NotRequired[str]  # only another host's panes have these two
    reachable: NotRequired[bool]


class PaneText(PaneId):
    """This holds the lines that were read from a pane."""

    lines: list[str]


class ZoomState(TypedDict):
    """This says whether one pane now fills its tab."""

    zoomed: bool


class WorkspaceRow(TypedDict):
    """This describes a workspace, with how many tabs and panes it has."""

    name: str
    folder: str
    tabs: int
    panes: int
    host: NotRequired[str]  # only another host's workspace has it


LIST_PANES = Call[list[PaneRow]]("ls")
FOCUS_PANE = Call[PaneId]("focus")
RENAME_PANE = Call[NamedPane]("rename")
CLOSE_PANE = Call[PaneId]("close")
ZOOM_PANE = Call[ZoomState]("zoom")
RESIZE_PANE = Call[None]("resize")
EQUALIZE_PANES = Call[None]("equalize")
SWAP_PANES = Call[None]("swap")
BREAK_PANE = Call[None]("break")
FETCH_ROWS = Call[Rows]("rows")
FIND_TEXT = Call[int | None]("find")
BUSY_PROGRAMS = Call[list[str]]("busy")
FOCUS_TOWARD = Call[None]("focus-toward")
MOVE_DIVIDER = Call[None]("move-divider")
DOCK_BACKLOG = Call[list[EventData]]("dock-backlog")  # ChatMessage, CallFinished and Logged
ADD_WORKSPACE = Call[WorkspaceRow]("workspace add")
FOCUS_WORKSPACE = Call[None]("workspace focus")
REMOVE_WORKSPACE = Call[WorkspaceRow]("workspace rm")


class PaneEvent(Event):
    """This is the base of the events about one pane."""

    pane: str
    name: str


class BellRang(PaneEvent, UiEvent):
    """A pane's program has rung the bell."""


class Notified(PaneEvent, UiEvent):
    """A pane's program has asked for a notification."""

    title: str
    body: str


class ClipboardSet(UiEvent):
    """A program or a verb has asked to put text on the clipboard."""

    public: ClassVar[bool] = False  # a listener could otherwise read the clipboard
    text: str
    by_program: bool = True
    pane: str | None = None  # whose output asked for it, which only a UI that shows that pane obeys
    name: str = ""


class OverlapFound(UiEvent):
    """Two worktrees have changed the same files."""

    branches: tuple[str, str]
    files: list[str]


class ChatMessage(UiEvent):
    """Someone has said something in the dock's chat."""

    time: float
    sender: str  # empty for a note of what AI mode did
    recipients: list[str]  # empty when a program speaks to the person
    text: str


class CallFinished(LocalUiEvent):
    """A call of a verb has ended, and the dock lists it."""

    public: ClassVar[bool] = False
    time: float
    caller: str
    command: str
    status: int
    result: str


class Logged(LocalUiEvent):
    """The server has written a line to its log."""

    public: ClassVar[bool] = False
    time: float
    level: str
    message: str
