"""What the agents' package publishes on the bus."""

from dataclasses import dataclass
from typing import ClassVar

from zerotui.core.events import Event
from zerotui.core.wire import AgentState
from zerotui.mux.events import PaneEvent


@dataclass(frozen=True)
class StateChanged(PaneEvent):
    agent: str | None
    state: AgentState
    previous: AgentState
    summary: str
    needs_you: bool


@dataclass(frozen=True)
class MessageEvent(PaneEvent):
    message: str
    sender: str
    reason: str


@dataclass(frozen=True)
class MessageQueued(MessageEvent):
    pass


@dataclass(frozen=True)
class MessageDelivered(MessageEvent):
    pass


@dataclass(frozen=True)
class MessageUndelivered(MessageEvent):
    status: str
    kept: bool  # in the inbox. Not so for a task that its graph gives to another agent
    workspace: str = ""  # its pane's, which may have closed


@dataclass(frozen=True)
class CalledBack(Event):
    """Someone has used `bot-chat`."""

    public: ClassVar[bool] = False
    pane: str | None  # of an agent, which cannot speak for another
    sender: str
    text: str


@dataclass(frozen=True)
class AutoApprovalStarted(PaneEvent):
    command: str
    seconds: float


@dataclass(frozen=True)
class AutoApproved(PaneEvent):
    command: str
