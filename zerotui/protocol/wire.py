"""The socket protocol is one JSON object a line, told apart by ``type``. See docs/protocol.md."""

import json
import os
from typing import Any, Literal, NotRequired, TypedDict

from zerotui import __version__
from zerotui.errors import UsageError
from zerotui.platform import client_traits
from zerotui.platform.server_address import PROTOCOL, working_folder
from zerotui.protocol.text_runs import Run

Message = dict[str, Any]

MAX_INPUT = 16 << 20  # bytes waiting for one pane, and so the longest paste
MAX_MESSAGE = 6 * MAX_INPUT + (1 << 20)  # JSON spends up to six bytes on one

# Parts of xterm's mouse button code.
MOUSE_NO_BUTTON, MOUSE_MOVED, MOUSE_WHEEL = 3, 32, 64
MOUSE_SHIFT, MOUSE_ALT, MOUSE_CTRL = 4, 8, 16
MOUSE_MODIFIERS = MOUSE_SHIFT | MOUSE_ALT | MOUSE_CTRL

# The music spectrum. Each band is the same ratio wider than the last.
BANDS, LOWEST_HERTZ, HIGHEST_HERTZ, FLOOR_DBFS, CEILING_DBFS = 64, 40, 16_000, -60, -3

Direction = Literal["left", "right", "up", "down"]
AgentState = Literal["idle", "working", "blocked", "limited", "done", "error", "unknown"]
# What can be done about a limit: `approve`, `deny`, `continue` and `handover`.
LimitOffer = Literal["approve", "deny", "continue", "handover"]
LinkState = Literal["up", "slow", "connecting", "down"]
Box = tuple[int, int, int, int]  # x, y, width, height

_encoder = json.JSONEncoder(separators=(",", ":"))


def encode(message: object) -> bytes:
    return _encoder.encode(message).encode() + b"\n"


def decode(line: bytes | bytearray) -> Message:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise UsageError('Each line must be a JSON object with a "type".')
    return message


def host_of(name: str | None) -> str | None:
    """Return the host in an id from the server: ``box:z3`` is on box, and ``z3`` is here."""
    return name.partition(":")[0] if name and ":" in name else None


def hello() -> Message:
    return {
        "type": "hello",
        "protocol": PROTOCOL,
        "version": __version__,
        "cwd": working_folder(),
        "env": dict(os.environ),
        "traits": client_traits.statement(),
    }


class PaneState(TypedDict):
    """This is a pane as a UI shows it, without its screen."""

    id: str
    name: str
    running: str  # the foreground program
    alive: bool
    exit_code: int | None
    paused: bool  # it has no program, and Enter starts one
    bell: bool  # it rang while out of sight
    agent: str | None
    state: AgentState
    queued: int  # messages that wait for it
    auto_approve: bool
    resets_at: NotRequired[float | None]  # of its usage limit. Another host may be too old to say these
    background: NotRequired[int]  # jobs and subagents that run beside its turns


class InboxItem(TypedDict):
    """An inbox item is something that waits for a person."""

    id: str  # of the pane, request, message or review
    kind: Literal["blocked", "limited", "done", "error", "request", "undelivered", "memory"]
    pane: str | None
    name: str
    since: float
    summary: str  # one line
    question: str  # in full
    options: list[str]
    approves_at: float | None  # the end of an auto-approval's countdown
    workspace: NotRequired[str | None]  # its name, if it belongs to one
    offers: NotRequired[list[LimitOffer]]  # for an agent that a limit has stopped
    review: NotRequired[str]  # of memory: its kind


class TabState(TypedDict):
    """This is a tab with its panes."""

    id: str
    panes: list[PaneState]
    active: str
    zoomed: bool


class GitState(TypedDict):
    """This is the state of a workspace's git checkout."""

    branch: str  # or the start of a commit's id
    changed: int  # files with uncommitted changes
    overlaps: int  # files that another open worktree has changed too
    parent: str | None  # for a worktree, its repository's workspace


class WorkspaceState(TypedDict):
    """This is a workspace with its tabs."""

    id: str
    name: str
    folder: str
    git: GitState | None
    tabs: list[TabState]


def project_of(workspace: str, git: GitState | None) -> str:
    """Return the id of the workspace that stands for a repository with its worktrees, as `@all` means."""
    return (git and git["parent"]) or workspace


class HostState(TypedDict):
    """This is another host, with the state of the link to it."""

    name: str
    link: LinkState
    reason: str  # why it is not up, and what to do


class Placement(TypedDict):
    """A placement is where one pane stands on the screen."""

    pane: str
    box: Box
    header: bool  # a title row stands above the box


class DividerState(TypedDict):
    """A divider is the line between two sides of a split."""

    path: str
    vertical: bool
    box: Box


class State(TypedDict):
    """The state is everything but screen contents, as one viewer should show it."""

    workspaces: list[WorkspaceState]
    workspace: str | None
    tab: str | None
    pane: str | None
    previous: str | None  # the pane that had the focus before
    placements: list[Placement]
    dividers: list[DividerState]
    inbox: list[InboxItem]
    hosts: NotRequired[list[HostState]]
    host: NotRequired[str | None]  # the one that is shown


EMPTY_STATE = State(
    workspaces=[], workspace=None, tab=None, pane=None, previous=None, placements=[], dividers=[], inbox=[]
)


class PaneFrame(TypedDict):
    """A frame is what has changed on one pane's screen."""

    pane: str
    size: tuple[int, int]
    rows: list[tuple[int, list[Run]]]  # only those that changed
    cursor: tuple[int, int, bool, int]  # column, row, visible, DECSCUSR shape
    title: str
    mouse: int  # the tracking mode, or 0
    wheel_as_arrows: bool
    kitty_flags: int


class Rows(TypedDict):
    """This is a range of a pane's history and screen, by row number."""

    epoch: int
    first: int
    top: int
    end: int
    start: int
    rows: list[tuple[list[Run], bool]]  # with whether the line continues on the next row


class UiSettings(TypedDict):
    """These are the settings that the UI itself reads. Features' settings come along with them."""

    theme: str
    mouse: bool
    sidebar: bool
    sidebar_width: int
    ime_cursor: bool
    notify: list[str]
    prefix: str
    escape_time_ms: int
    keys: dict[str, list[str]]
    direct_keys: dict[str, list[str]]


class SettingsMessage(TypedDict):
    """This message gives the settings in force, and the verbs that the palette lists."""

    type: Literal["settings"]
    version: NotRequired[str]
    settings: UiSettings
    problems: list[str]
    palette: list[dict[Literal["verb", "title"], str]]


class FrameMessage(TypedDict):
    """This message gives what has changed on the screens in sight. The viewer answers with an ``ack``."""

    type: Literal["frame"]
    panes: list[PaneFrame]


class StateMessage(TypedDict):
    """This message replaces the viewer's state."""

    type: Literal["state"]
    state: State


class EventData(TypedDict):
    """This is an event as JSON. Its other keys are the fields of the ``Event`` that it names."""

    event: str


class EventMessage(EventData):
    """This message carries an event."""

    type: Literal["event"]
    host: NotRequired[str]  # where it happened, if not here


class ResultMessage(TypedDict):
    """This message answers a call."""

    type: Literal["result"]
    id: int
    value: object


class ErrorMessage(TypedDict):
    """This message tells of a failure, of a call if it has an id."""

    type: Literal["error"]
    id: NotRequired[int | None]
    status: int
    message: str


class WelcomeMessage(TypedDict):
    """This message says that zerotui is being run for the first time."""

    type: Literal["welcome"]


class ByeMessage(TypedDict):
    """This message says that the server is about to stop or restart."""

    type: Literal["bye"]
    reason: str


ViewerUpdate = SettingsMessage | FrameMessage | StateMessage | EventMessage
ServerMessage = ViewerUpdate | ResultMessage | ErrorMessage | WelcomeMessage | ByeMessage
