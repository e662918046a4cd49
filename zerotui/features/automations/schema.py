"""These are the results, calls and events of the automation verbs."""

from typing import Literal, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent

AutomationState = Literal["paused", "due", "scheduled"]


class AutomationTried(UiEvent):
    """An automation was due, and has fired or could not."""

    automation: str
    name: str
    fired: bool
    outcome: str
    is_news: bool  # it went otherwise the last time


class AutomationRow(TypedDict):
    """A row describes one automation, with times in its own zone."""

    id: str
    name: str
    schedule: str
    zone: str
    target: str
    pane: str | None
    text: str
    state: AutomationState
    reason: str  # why one that is due has not fired
    next: str | None
    seconds: float | None  # until then
    last: str | None
    firings: int
    outcome: str


CREATE_AUTOMATION = Call[AutomationRow]("automation create")
LIST_AUTOMATIONS = Call[list[AutomationRow]]("automation ls")
RUN_AUTOMATION = Call[AutomationRow]("automation run")
PAUSE_AUTOMATION = Call[AutomationRow]("automation pause")
RESUME_AUTOMATION = Call[AutomationRow]("automation resume")
REMOVE_AUTOMATION = Call[AutomationRow]("automation rm")
