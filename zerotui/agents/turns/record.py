"""This module defines the record of a turn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import trio

from zerotui.agents.schema import TurnOutcome
from zerotui.text.redaction import redact
from zerotui.text.strings import abridge, replace_surrogates

MAX_TEXT = 50_000
PERSON = "you"


@dataclass(eq=False, kw_only=True)
class Turn:
    """A turn is an agent's work on one prompt, up to its last reply. Its fields are stored as JSON.

    A usage limit only pauses it, so it can outlast the server and the agent's process.
    """

    pane: str
    name: str  # of the pane, which may have closed
    workspace: str
    folder: str
    agent: str  # its kind
    pid: int
    started: float
    sent_at: float  # when its prompt, or the text that continued it, last went in
    sender: str = PERSON
    prompt: str = ""  # empty if it was typed by hand, and no record has it
    is_exact: bool = False  # whether the prompt could be sent again as it stands
    continuation: str = ""  # the text that last continued it, if that was not its prompt
    message: int = 0  # the number of the message that began it, if one did
    tag: str = ""  # by which its sender finds it again
    hops: int = 0
    is_ask: bool = False  # its sender waits for the reply
    refusals: int = 0  # how often a limit has stopped it
    goes_on: bool = False  # whether zerotui continues it when a limit resets
    has_acted: bool = False  # the agent may have done some of it, so the prompt never goes in bare again
    is_try_unknown: bool = False  # only the transcript can still tell whether it did so in its last try
    is_unconfirmed: bool = False  # text is going in, and may lack its Enter
    is_paused: bool = False  # it has stopped at a limit
    transcript: str = ""  # the file that has it, and its session's key there
    session: str = ""
    ended: float | None = None
    outcome: TurnOutcome = "running"
    reply: str = ""  # or what went wrong
    source: str = ""  # where that was read
    successor: int = 0  # the message that handed it over
    tries: list[tuple[float, float]] = field(default_factory=list)  # when the agent was at it, between limits
    files: list[str] = field(default_factory=list)
    usage: list[list[Any]] = field(default_factory=list)  # a ReplyUsage for each reply of the model
    is_measured: bool = False  # `files` and `usage` are complete
    commit: str = ""  # what was checked out as it began
    record_format: str = ""  # of its CLI's transcripts
    hooked_transcript: str = ""  # the file that its hooks named, in case nobody gets to look for it
    number: int = 0

    def __post_init__(self) -> None:
        self.over = trio.Event()
        self.listeners: list[Callable[[Turn], None]] = []  # called as it ends

    @property
    def id(self) -> str:
        return f"turn{self.number}"

    @property
    def sent(self) -> str:
        """The text that last went in."""
        return self.continuation or self.prompt

    @property
    def is_command(self) -> bool:
        """Whether the prompt is one of the CLI's own commands, which need not reach a model."""
        return self.prompt.startswith(("/", "!")) and "\n" not in self.prompt.strip()

    def close_try(self, now: float) -> None:
        self.tries.append((self.sent_at if self.tries else self.started, now))

    def note_try(self, has_acted: bool | None) -> None:
        """Take in whether the agent called a tool in a try that has stopped. None if nothing tells."""
        self.has_acted |= bool(has_acted)
        self.is_try_unknown = has_acted is None

    def redacted(self) -> Self:
        """Return a copy whose texts are bounded and hold no secret. This blocks."""
        prompt = _fit_to_keep(self.prompt)
        is_exact = self.is_exact and prompt == self.prompt
        return replace(
            self, prompt=prompt, is_exact=is_exact, continuation="", reply=_fit_to_keep(self.reply)
        )


def _fit_to_keep(text: str) -> str:
    # A cut can split a secret past recognition, so the first one falls in what the second leaves out.
    return abridge(redact(replace_surrogates(abridge(text, 4 * MAX_TEXT))), MAX_TEXT)
