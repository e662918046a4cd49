"""These models define what a profile can say about an agent CLI. See docs/profiles.md."""

from contextlib import suppress
from typing import Annotated, Any, Literal

import pydantic
import regex
from pydantic import Field, GetPydanticSchema, PlainValidator
from pydantic_core import core_schema

from zerotui.agents import cli_folders
from zerotui.agents.record_format import format_names
from zerotui.config.setting_types import Command
from zerotui.text.user_regex import compile_pattern

MATCH_SECONDS = 0.05  # patterns come from users too, and run on the server's one thread

HookMeaning = Literal["session", "prompt", "working", "blocked", "reply", "interrupted", "error"]


def _compiled(pattern: object) -> regex.Pattern[str]:
    if not isinstance(pattern, str):
        raise ValueError("a pattern must be text")
    try:
        return compile_pattern(pattern)
    except ValueError as error:
        raise ValueError(f"it {error}") from None


Pattern = Annotated[regex.Pattern[str], PlainValidator(_compiled)]


def is_found(pattern: regex.Pattern[str] | None, text: str) -> bool:
    """Return whether a profile's pattern matches. One that is unset or too slow does not."""
    with suppress(TimeoutError, MemoryError):
        return pattern is not None and pattern.search(text, timeout=MATCH_SECONDS) is not None
    return False


class _Table(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """A table of a profile refuses keys that it does not know."""


class BoxRule(_Table, frozen=True):
    """This rule says how to find the input box on the screen."""

    pattern: Pattern
    placeholder: Pattern | None = None
    cursor: Literal["anywhere", "inside", "visible"] = "inside"
    means_idle: bool = False
    always_shown: bool = False

    @pydantic.field_validator("pattern")
    @classmethod
    def _has_text(cls, pattern: regex.Pattern[str]) -> regex.Pattern[str]:
        if "text" not in pattern.groupindex:
            raise ValueError("it needs a group (?P<text>...) around what is typed")
        return pattern


class StateRule(_Table, frozen=True):
    """A rule gives a state to the titles or screens that match it."""

    state: Literal["idle", "working", "blocked", "error"]
    why: str = "a rule of its profile matches"
    title: Pattern | None = None
    screen: Pattern | None = None
    unless_box: bool = False

    @pydantic.model_validator(mode="after")
    def _looks_at_something(self) -> "StateRule":
        if not (self.title or self.screen):
            raise ValueError("a rule needs a title or a screen pattern")
        return self


class LimitRule(_Table, frozen=True):
    """This says how a CLI words its provider's refusals. The first three search text that has no spaces."""

    usage: Pattern | None = None
    throttled: Pattern | None = None
    credit: Pattern | None = None
    retry_option: Pattern | None = None  # the only two options of its dialog that zerotui may pick
    stop_option: Pattern | None = None
    keeps_prompt: bool = False  # a refused prompt stays in its conversation


class BackgroundRule(_Table, frozen=True):
    """This tells a turn that is over, with jobs left running, from one that waits for its helpers."""

    report: Pattern | None = None  # the message of a `working` report that is only about such jobs
    awaited: list[str] = []  # the kinds of a hook's `background_tasks` that keep the turn open
    helpers: list[str] = []  # the kinds that may open it again just after it has seemed over
    own_prompt: Pattern | None = None  # a prompt that the CLI gives itself


class TranscriptRule(_Table, frozen=True):
    """This says where a CLI keeps its transcripts, and in which format."""

    format: Annotated[str, GetPydanticSchema(lambda *_: core_schema.literal_schema(format_names()))]
    files: str


class ResumeRule(_Table, frozen=True):
    """This says how to carry on a conversation, with enough of the CLI's flags to tell them from a prompt."""

    args: Command
    switches: list[str] = []  # flags that take no value
    lists: list[str] = []  # flags that take several
    picks: list[str] = []  # flags and subcommands that choose a conversation
    prompts: list[str] = []  # flags that give the first prompt
    batch: list[str] = []  # flags and subcommands of a run that is no conversation
    moves: list[str] = []  # flags that choose or make the folder to work in
    paths: list[str] = []  # flags whose values are paths from the folder in which it was started
    takes_folder: bool = False  # a bare word can be the folder to work in


class ConfigPart(_Table, frozen=True):
    """A part adds to the CLI's settings: by a flag or variable at launch, or in its file on request."""

    file: str
    add: dict[str, Any] = {}
    hooks: bool = False
    text: str = ""  # the whole of a file of our own
    flag: str = ""  # takes the addition as JSON
    merge: str = ""  # it reads only the last `flag`. This CLI's settings_flag.py joins ours to the user's
    override_flag: str = ""  # takes one dotted.key=value in TOML
    variable: str = ""  # takes the addition as JSON
    note: str = ""

    @pydantic.field_validator("merge")
    @classmethod
    def _is_built_in(cls, cli: str) -> str:
        known = cli_folders.files_called("settings_flag.py")
        if cli and cli not in known:
            raise ValueError(f"it must be one of: {', '.join(known)}")
        return cli


class Profile(_Table, frozen=True):
    """A profile holds the rules for starting, recognising and reading one agent CLI."""

    name: str
    command: Command = []
    required_flags: list[str] = []
    env: dict[str, str] = {}
    install: str = ""
    processes: list[str] = []
    apps: list[str] = []
    startup_seconds: float = Field(default=1.0, ge=0, le=600)
    dialog_seconds: float = Field(default=0, ge=0, le=10)
    quiet_seconds: float = Field(default=0, ge=0, le=600)
    pad_after: Pattern | None = None
    cut: Pattern | None = None  # a sign that a dialog is not all on the screen
    rejected: Pattern | None = None  # a sign that a hook has turned the last prompt down
    empty_reply: str = ""  # what its hook gives for a turn that had no reply
    interrupt: list[Literal["escape", "ctrl+c"]] = ["escape"]  # keys to try in turn, to stop a turn
    limit: LimitRule = Field(default_factory=LimitRule)
    background: BackgroundRule = Field(default_factory=BackgroundRule)
    box: BoxRule
    rules: list[StateRule] = []
    hooks: dict[str, HookMeaning] = {}
    takes_context: bool = False  # it adds what its prompt's hook prints to the prompt
    transcript: TranscriptRule | None = None
    resume: ResumeRule | None = None
    config: list[ConfigPart] = []
    skill_folders: list[str] = [".agents/skills", "~/.agents/skills"]
    skill_call: str = "Use the {name} skill."
    command_folders: list[str] = []
