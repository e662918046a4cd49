"""These types hold a person's request, and the news from panes that follows from it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol, Unpack

import trio

from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.direct_ask_parser import Relay
from zerotui.features.assistant.display import Display, lines_of
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.schema import EventDetails, EventKind, TurnEvent, TurnResult
from zerotui.llm.model_choice import ModelChoice
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller
from zerotui.text.strings import without_controls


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
    flags: Flags
    is_spoken: bool = False
    is_attended: bool = False  # a person in `chat` can answer, with no UI
    snapshot: tuple[str, str] | None = None  # a pane's name and text, if that is all to be summed up
    remote: RemoteDevice | None = None
    relay: Relay | None = None  # if it is a plain ask
    choice: ModelChoice | None = None  # a plain ask needs no model
    model: Model | None = None  # of an evaluation, which asks nobody and has no panes
    display: Display = field(default_factory=Display)  # of the queue that takes it
    tell: Callable[[str], None] = lambda line: None  # to a command line that waits
    outcome: CycleOutcome = field(default_factory=CycleOutcome)  # of the cycle under way, kept up to date
    outcomes: list[CycleOutcome] = field(default_factory=list)  # of its own cycle, and those that it led to
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)

    @property
    def is_trial(self) -> bool:
        return self.model is not None

    def redact(self, text: str) -> str:
        return self.choice.redact(text) if self.choice else text

    def report(self, kind: EventKind, text: str, **details: Unpack[EventDetails]) -> None:
        event: TurnEvent = {"event": kind, "text": self.redact(text), **details}
        self.display.report(event)
        for line in lines_of(event):
            self.tell(line)
        if self.remote:
            self.remote.reported(self, kind, event["text"])

    def note(self, text: str) -> None:
        self.report("note", text)

    def result(self, started: float, session: str | None = None) -> TurnResult:
        """Return what it came to. With later cycles, the first only said that something had been sent."""
        outcomes = self.outcomes
        failed = next((each for each in outcomes if not each.reason.is_answer), None)
        text = failed.text if failed else "\n\n".join(each.text for each in outcomes[1:] or outcomes)
        choice = self.choice if any(each.family for each in outcomes) or not outcomes[0].is_relay else None
        return {
            "ok": failed is None,
            "stopReason": str((failed or outcomes[-1]).reason),
            "text": without_controls(text),
            "steps": sum(len(each.steps) for each in outcomes),
            "elapsedMs": round(1000 * (time.monotonic() - started)),
            "provider": choice.provider if choice else None,
            "model": choice.model if choice else None,
            "session": session,
        }


@dataclass(eq=False, frozen=True)
class PaneNews:
    """News is something from a pane that follows from a request, such as an agent's reply."""

    kind: Literal["reply", "call-back", "output", "failure"]
    pane: str
    name: str
    text: str
    origin: Request
    is_relayed: bool = False  # it answers the person's own words, so they get it as it is
