"""A pane's record is saved with the layout. It is enough to name it and start its program again."""

import json
import time
from dataclasses import dataclass, field
from typing import Literal

from zerotui.platform.process_traits import Traits
from zerotui.text.strings import clock_time

LimitKind = Literal["usage", "throttled", "credit"]

_BRIEF_TRIES = 3


@dataclass
class SavedConversation:
    """This describes the agent that a pane holds, as ``zerotui.agents`` last saw it."""

    profile: str
    command: list[str]
    folder: str
    pid: int = 0  # of its job. 0 from a restore until the agent is seen again
    variables: dict[str, str] = field(default_factory=dict)  # those that say where it keeps its sessions
    session: str = ""
    had_task: bool = False  # it set to work unprompted, so running its command again would do that again


@dataclass
class UsageLimit:
    """This describes the last refusal that a pane's agent has had from its provider."""

    kind: LimitKind
    message: str  # in the CLI's words
    account: str  # its key
    since: float
    first_since: float  # of the first refusal in this row
    resets_at: float | None = None  # as far as any source says
    retry_at: float | None = None  # when work may go to it again. Spent credit waits for a person
    tries: int = 0  # refusals in a row before this one
    holds_account: bool = False
    is_lifted: bool = False
    is_dismissed: bool = False  # from the inbox

    @property
    def is_due(self) -> bool:
        return self.is_lifted or (self.retry_at is not None and self.retry_at <= time.time())

    @property
    def is_brief(self) -> bool:
        """Whether it is only an overload that may pass in a moment."""
        return self.kind == "throttled" and self.tries < _BRIEF_TRIES

    @property
    def is_news(self) -> bool:
        """Whether it is the first of a row of refusals that a person should hear of."""
        return self.tries == (_BRIEF_TRIES if self.kind == "throttled" else 0)

    @property
    def summary(self) -> str:
        if self.kind != "usage":
            return "out of credit" if self.kind == "credit" else "its provider keeps refusing it"
        return f"usage limit until {clock_time(self.resets_at)}" if self.resets_at else "usage limit"

    @property
    def reason(self) -> str:
        """Why work waits, in words."""
        if self.kind == "credit":
            return "its account is out of credit"
        if self.kind == "throttled":
            return "it is being throttled for a moment" if self.is_brief else self.summary
        return "it is at a usage limit" + (f" until {clock_time(self.resets_at)}" if self.resets_at else "")


@dataclass
class PaneRecord:
    """A pane record is the part of a pane that outlasts the server and the program."""

    id: str
    name: str
    command: list[str]
    folder: str  # where it started
    is_shell: bool = False
    agent: str | None = None
    maker: str | None = None  # the agent that opened it
    driver: str | None = None  # the agent that typed in it, until a person does
    last_agent: str = ""  # the kind of agent that it holds or held, until a person releases the pane
    unseen: bool = False  # a turn has ended, and nobody has looked since
    notice: str = ""  # how a program that is no agent has failed, until somebody looks
    limit: UsageLimit | None = None
    successor: str = ""  # the pane to which its agent's work has been handed over
    auto_approve: bool = False
    definition: str | None = None  # the CLI definition that it came from
    search_path: str = ""  # its PATH. The rest of an environment can hold secrets, and is never saved
    variables: str = ""  # the names in its environment, from ``zerotui.mux.rerun_variables``
    traits: str = "{}"  # its umask, limits and so on, as JSON, which the layout saves far faster than a table
    last_folder: str = ""
    conversation: SavedConversation | None = None
    exit_code: int | None = None
    is_over: bool = False  # its program ended by itself, and not because the machine was going down

    def __post_init__(self) -> None:
        self.started_with()  # so that a damaged layout is noticed as it is read

    def started_with(self) -> Traits:
        traits: Traits = json.loads(self.traits)
        return traits

    def note_traits(self, traits: Traits) -> None:
        self.traits = json.dumps(traits, separators=(",", ":"))
