"""These types hold a person's request, and the news from panes that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol, Unpack

import trio

from zerotui.features.assistant.display import Display, lines_of
from zerotui.features.assistant.flags import Flags
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.schema import EventDetails, EventKind, TurnEvent
from zerotui.llm.model_choice import ModelChoice
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller


class RemoteDevice(Protocol):
    """A remote device sends requests from away from the computer, and hears what comes of them."""

    def reported(self, request: "Request", event: str, text: str) -> None: ...

    def concluded(self, request: "Request", sender: str, outcome: CycleOutcome) -> None: ...


@dataclass(eq=False)
class Request:
    """A request is one text for the assistant, with who sent it and what has come of it."""

    text: str
    caller: Caller
    person: Caller  # whose environment it runs in. Unless an agent asks, that is the caller
    focus: str | None  # the pane that the person was in
    choice: ModelChoice | None  # a plain ask needs no model
    yes: bool = False
    is_spoken: bool = False
    is_attended: bool = False  # a person in `chat` can answer, with no UI
    snapshot: tuple[str, str] | None = None  # a pane's name and text, if that is all to be summed up
    remote: RemoteDevice | None = None
    flags: Flags = field(default_factory=Flags)
    model: Model | None = None  # of an evaluation, which asks nobody and has no panes
    tell: Callable[[str], None] = lambda line: None  # to a command line that waits
    outcomes: list[CycleOutcome] = field(
        default_factory=list
    )  # of its own cycle, and of those that it led to
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)

    @property
    def is_trial(self) -> bool:
        return self.model is not None

    def redact(self, text: str) -> str:
        return self.choice.redact(text) if self.choice else text

    def report(self, display: Display, kind: EventKind, text: str, **details: Unpack[EventDetails]) -> None:
        event: TurnEvent = {"event": kind, "text": self.redact(text), **details}
        display.report(event)
        for line in lines_of(event):
            self.tell(line)
        if self.remote:
            self.remote.reported(self, kind, event["text"])

    def conclude(self, sender: str, outcome: CycleOutcome) -> None:
        self.outcomes.append(outcome)
        if self.remote:
            self.remote.concluded(self, sender, outcome)


@dataclass(eq=False, frozen=True)
class PaneNews:
    """News is something from a pane that follows from a request, such as an agent's reply."""

    kind: Literal["reply", "call-back", "output", "failure"]
    pane: str
    name: str
    text: str
    origin: Request
    is_relayed: bool = False  # it answers the person's own words, so they get it as it is
