"""This is the result of the timeline's verb."""

from typing import TypedDict

from zerotui.agents.schema import TurnOutcome
from zerotui.protocol.calls import Call


class TurnRow(TypedDict):
    """A row describes one turn. Its times are in ISO 8601."""

    id: str
    pane: str
    name: str
    workspace: str
    agent: str
    sender: str
    started: str
    ended: str | None
    prompt: str | None  # None if it was typed by hand, and no record has it
    reply: str | None
    outcome: TurnOutcome
    reason: str | None  # for any outcome but done
    files: list[str]
    tokens: int | None
    usd: float | None


LIST_TURNS = Call[list[TurnRow]]("timeline")
