"""These are the results of the agents' verbs, and the events that tell of agents and their messages."""

from typing import Literal, NotRequired, Required, TypedDict

from zerotui.mux.schema import PaneEvent, PaneId, PaneRow
from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent
from zerotui.protocol.wire import AgentState, InboxItem

MessageStatus = Literal["queued", "sending", "delivered", "unconfirmed", "expired", "failed", "withdrawn"]
TurnOutcome = Literal[
    "running",
    "limited",
    "given-up",
    "done",
    "error",
    "interrupted",
    "rejected",
    "unanswered",
    "exited",
    "handed-over",
]


class SendResult(PaneId):
    """This says what became of text for a pane. Text that was typed at once has only a status."""

    status: MessageStatus
    name: NotRequired[str]
    message: NotRequired[str]  # its id
    reason: NotRequired[str]


class AskResult(PaneId):
    """This holds a pane's whole reply, and says where that was read."""

    source: str
    exit_code: int | None  # of a shell's command
    reply: str


class MessageOutcome(TypedDict):
    """This says where a message stands, and why."""

    status: MessageStatus
    reason: str


class QueueRow(MessageOutcome):
    """This describes a message that waits, or that was not delivered."""

    id: str
    pane: str
    name: str
    sender: str
    created: float
    expires: float
    text: str


class WaitResult(PaneId, total=False):
    """This holds what a wait was for. A wait for quiet adds nothing to the pane's id."""

    match: str
    exit_code: int | None
    state: AgentState


class Explanation(PaneId, total=False):
    """This gives the evidence for a pane's state. The keys after ``agent`` are only for a running agent."""

    name: Required[str]
    state: Required[AgentState]
    source: Required[str]
    why: Required[str]
    asks: str  # why an ask would wait, in a pane with no agent
    agent: str | None
    profile: str
    report: str | None
    hook: str | None
    screen: str | None
    title: str | None
    input_box: str | None
    question: str | None
    messages: str
    limit: str | None  # the CLI's words for it
    background: int
    queued: int
    auto_approve: bool


class InboxRow(InboxItem):
    """This is an item as the verb ``inbox`` lists it."""

    state: str  # its kind, under the key that `ls` uses


class AutoApprovalSwitch(PaneId):
    """This says whether auto-approval is on in a pane, and for which commands."""

    on: bool
    allowed: list[str]


class CliRow(TypedDict):
    """This describes a CLI definition."""

    name: str
    command: list[str]
    agent: bool
    installed: bool
    install: str  # the command that installs it


class SetupFileRow(TypedDict):
    """This says how one file stands."""

    path: str
    status: str


class FileReport(TypedDict):
    """This lists the files that a verb wrote or looked at, with any advice."""

    files: list[SetupFileRow]
    notes: NotRequired[list[str]]


class IntegrationResult(FileReport):
    """This says whether a CLI's settings have zerotui in them."""

    installed: bool


class MenuEntry(TypedDict):
    """This is a macro, skill or command in the dock's ``/`` menu."""

    name: str
    kind: str
    description: str
    text: str  # what it puts in the message


# AgentZero's verbs keep that program's keys.


class TabRow(TypedDict):
    """This describes a tab by its active pane."""

    tab_index: int
    title: str
    active: bool
    running: bool
    session_id: str  # the pane's id


class GroupRow(TypedDict):
    """This describes a workspace, which AgentZero calls a group."""

    group_index: int
    group_name: str
    directory: str
    tabs: list[TabRow]


class TerminalList(TypedDict):
    """This lists every workspace with its tabs."""

    groups: list[GroupRow]


class TerminalText(PaneId):
    """This holds the text that was read from a tab."""

    text: str


class CallRow(TypedDict):
    """This describes a recent call of a verb."""

    time: float
    caller: str
    command: str
    status: int
    result: str


class CopyResult(TypedDict):
    """This says how many characters went to the clipboard."""

    copied: bool
    length: int


BotChatResult = TypedDict("BotChatResult", {"ok": bool, "from": str, "message_length": int})

NEW_PANE = Call[PaneRow]("new")
RERUN = Call[PaneRow]("rerun")
LIST_CLIS = Call[list[CliRow]]("clis")
INSTALL_CLI = Call[PaneRow]("install")
CHAT = Call[list[str]]("chat")
LIST_QUEUE = Call[list[QueueRow]]("queue ls")
REMOVE_QUEUED = Call[list[str]]("queue rm")
PUSH_QUEUED = Call[SendResult]("queue push")
APPROVE = Call[None]("approve")
DENY = Call[None]("deny")
ANSWER = Call[None]("answer")
DISMISS = Call[None]("dismiss")
CONTINUE = Call[PaneId]("continue")
HAND_OVER = Call[PaneRow]("handover")
AUTO_APPROVE = Call[AutoApprovalSwitch]("auto-approve")
IMPORT_SKILLS = Call[FileReport]("skills import")
LIST_SKILLS = Call[list[MenuEntry]]("skills ls")
BRIEFING = Call[str]("briefing")
TOOLS_LOADING = Call[None]("tools-loading")


class StateChanged(PaneEvent, UiEvent):
    """A pane has changed its state."""

    agent: str | None
    state: AgentState
    previous: AgentState
    summary: str
    needs_you: bool


class MessageEvent(PaneEvent):
    """This is the base of the events about one message."""

    message: str
    sender: str
    reason: str


class MessageQueued(MessageEvent, UiEvent):
    """A message has to wait in its pane's queue."""


class MessageDelivered(MessageEvent):
    """A message has gone in."""


class MessageUndelivered(MessageEvent, UiEvent):
    """A message has expired, has failed or is unconfirmed."""

    status: str
    kept: bool  # in the inbox. Not so for a task that its graph gives to another agent
    workspace: str = ""  # its pane's, which may have closed


class HandedOver(PaneEvent):
    """An agent's work has moved to another pane of its workspace."""

    workspace: str
    successor: str
    successor_name: str


class AutoApprovalStarted(PaneEvent, UiEvent):
    """The countdown to approving a command has begun."""

    command: str
    seconds: float


class AutoApproved(PaneEvent):
    """A command has been approved at the end of its countdown."""

    command: str
