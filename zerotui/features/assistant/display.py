"""A display tells the person what the assistant is doing, as it does it."""

import re

from zerotui.features.assistant.schema import AssistantPhase, Phase, TurnEvent

NAME = "AI"
TAIL = 300  # characters that show of what the model is writing
TOLD_KINDS = ("note", "step", "diff", "decided", "design")
_PUNCTUATION = re.compile(r'"?(tool|args|pane|text|key)"?:?(?<=[":])|\\n|[{}":,\\]')


def lines_of(event: TurnEvent) -> list[str]:
    """Return the lines that a command prints of an event, on its standard error."""
    if event["event"] == "ask":
        return [f"Waiting for `zerotui approve {event['id']}`, or the inbox, to {event['text']}"]
    if event["event"] in ("diff", "design"):
        return event["text"].split("\n")
    return [event["text"]] if event["event"] in TOLD_KINDS else []


class Display:
    """This base display shows nothing. The dock and a turn's feed of events each extend it."""

    current = AssistantPhase("idle", "")

    def report(self, event: TurnEvent) -> None:
        """Tell what was really done, whatever the model goes on to say."""

    def show(self, phase: Phase, detail: str = "") -> None:
        """Tell what it is doing now."""

    def say(self, sender: str, text: str) -> None:
        """Add a message to the conversation. One with no sender is a note."""

    def thinking(self, detail: str) -> None:
        self.show("thinking", detail)

    def generating(self, so_far: str) -> None:
        tail = _PUNCTUATION.sub(" ", so_far[-TAIL:]) if so_far.startswith("{") else so_far[-TAIL:]
        self.show("generating", " ".join(tail.split()))

    def acting(self, detail: str) -> None:
        self.show("acting", detail)
