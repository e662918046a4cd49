"""These are the base's settings, each with its default and meaning. A feature adds sections of its own."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, ClassVar, Literal, TypeVar

import pydantic
from pydantic import Field

from zerotui.config import loosening
from zerotui.config.setting_types import (
    ActionId,
    Address,
    Chord,
    CliDefinition,
    Command,
    Device,
    Folders,
    HostName,
    HostNameOrEmpty,
    HostSettings,
    KeyLabel,
    Name,
    OneOrMore,
    OneOrMoreAnyCase,
    Pattern,
    Prefix,
)
from zerotui.runtime.features import Feature, installed_features, load

S = TypeVar("S", bound="Section")

_TIMELINE_DAYS = 90


class Section(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """A section is a group of settings. In the file all settings stand side by side.

    Its title names its page of the settings screen. A setting belongs in ``loosened`` if it approves,
    trusts, runs a command, names an endpoint, lifts a limit, stores more or deletes what is stored.
    """

    position: ClassVar[int] = 500  # among the sections
    loosened: ClassVar[Mapping[str, loosening.Rule]] = {}
    # A mistake in the file leaves these as they were, since their defaults can delete or send away data.
    kept_on_mistake: ClassVar[tuple[str, ...]] = ()
    # These have their loosest value as the default, so whoever names one most likely wants this instead.
    closed_on_mistake: ClassVar[Mapping[str, object]] = {}


def _tighter_host(old: HostSettings | None, new: HostSettings | None) -> HostSettings | None:
    if new is None or old is None:
        return None
    kept = old.model_copy(update={"allow": False}) if old.allow and not new.allow else old
    return new if kept == new else kept


class _General(Section, frozen=True, title="General"):
    """These settings are for panes and the dock."""

    position = 10
    shell: Command = Field(
        default=[], description="The shell for new panes. Empty means `$SHELL`, or PowerShell on Windows."
    )
    history_lines: int = Field(
        default=10_000, ge=0, le=1_000_000, description="Lines of history for each new pane."
    )
    save_history: bool = Field(
        default=True,
        description="Whether screens and history are kept on disk, to outlive a crash or reboot.",
    )
    program_clipboard: bool = Field(
        default=True, description="Whether a program in sight may set the clipboard with OSC 52."
    )
    macros: dict[str, str] = Field(default={}, description="Names and texts for the dock's `/` menu.")
    loosened = {
        "program_clipboard": loosening.if_one_of(True),
        "shell": loosening.if_changed(),
        # More history can leak, and less deletes what is there.
        "save_history": loosening.if_changed(),
        "history_lines": loosening.if_changed(),
    }
    kept_on_mistake = ("history_lines",)
    closed_on_mistake = {"save_history": False, "program_clipboard": False}


class _Look(Section, frozen=True, title="Look"):
    """These settings are for what the UI shows."""

    position = 20
    theme: str = Field(
        default="auto", description="A theme's name. `auto` is `dark` or `light`, to match the terminal."
    )
    mouse: bool = Field(default=True, description="Whether zerotui asks the terminal for mouse events.")
    sidebar: bool = Field(default=True, description="Whether the sidebar starts open.")
    sidebar_width: int = Field(default=22, ge=10, le=80, description="The sidebar's width in columns.")
    ime_cursor: bool = Field(
        default=False, description="Show the cursor even when a program hides it, as some IMEs need."
    )
    notify: Annotated[list[Literal["toast", "bell", "osc9", "osc777", "desktop"]], OneOrMoreAnyCase] = Field(
        default=["toast", "bell", "osc9"],
        description="How to tell you that a pane out of sight needs you. Also `osc777` and `desktop`.",
    )


class _Keys(Section, frozen=True, title="Keys"):
    """These settings are for the keyboard."""

    position = 30
    prefix: Prefix = Field(default="ctrl+b", description="The key that starts a zerotui command.")
    escape_time_ms: int = Field(
        default=25, ge=0, le=2000, description="How long a lone ESC may wait for the rest of a key."
    )
    keys: dict[ActionId, Annotated[list[KeyLabel], OneOrMore]] = Field(
        default={}, description="Actions and the keys that run them after the prefix."
    )
    direct_keys: dict[ActionId, Annotated[list[Chord], OneOrMore]] = Field(
        default={}, description="Actions and the keys that run them without the prefix."
    )


class _Clis(Section, frozen=True, title="CLIs"):
    """These settings say how CLIs start."""

    position = 40
    default_cli: str = Field(default="shell", description="The CLI definition that new tabs and splits open.")
    cli: dict[str, CliDefinition] = Field(
        default={}, description="CLI definitions, added to the built-in ones."
    )
    # To remove a definition can remove a sandbox, so any change of what runs counts.
    loosened = {"default_cli": loosening.if_changed(), "cli": loosening.if_changed()}


class _Agents(Section, frozen=True, title="Agents"):
    """These settings bound what agents do unasked."""

    position = 50
    auto_approve: Annotated[list[Pattern], OneOrMore] = Field(
        default=[], description="The commands that a pane with auto-approval on may run."
    )
    auto_approve_seconds: float = Field(
        default=5, ge=0, le=600, description="The countdown before an auto-approval."
    )
    unknown_expiry_seconds: float = Field(
        default=600, gt=0, le=86_400, description="How long a message waits while the state is unknown."
    )
    messages_per_minute: int = Field(default=30, ge=1, description="The most that one agent may send.")
    max_hops: int = Field(
        default=20, ge=1, description="The longest chain of agents' messages with no word from a person."
    )
    continue_at_reset: bool = Field(
        default=False, description="Whether a turn that you typed goes on by itself when its limit resets."
    )
    timeline_days: float | None = Field(
        default=None,
        ge=0,
        le=36_500,
        description="How long turns are kept on disk. Unset, it follows `memory` and `memory_days`.",
    )
    kept_on_mistake = ("timeline_days",)
    loosened = {
        "continue_at_reset": loosening.if_one_of(True),
        "timeline_days": loosening.if_changed(),
        "auto_approve": loosening.if_added,
        "auto_approve_seconds": loosening.if_lower,
        "messages_per_minute": loosening.if_higher,
        "max_hops": loosening.if_higher,
    }


class _Llm(Section, frozen=True, title="LLM"):
    """These settings choose the language model, and bound its use."""

    position = 60
    llm_model: str = Field(
        default="",
        description="A name from `zerotui models ls`, a GGUF file, `echo`, or an endpoint's model.",
    )
    llm_base_url: Address = Field(
        default="", description="An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`."
    )
    llm_gpu: Device = Field(
        default="auto", description="`auto`, `off`, or a name or number from `zerotui models devices`."
    )
    llm_threads: int = Field(
        default=0, ge=0, le=256, description="Threads for llama.cpp. 0 leaves one core for the terminals."
    )
    llm_context: int = Field(default=4096, ge=2048, le=1 << 20, description="llama.cpp's context, in tokens.")
    llm_keep_seconds: float = Field(
        default=1800, ge=0, le=1e9, description="How long an unused model stays in memory."
    )
    llm_daily_requests: int | None = Field(
        default=None, ge=0, description="The most requests to a model in a day. No limit if unset."
    )
    llm_daily_usd: float | None = Field(
        default=None,
        ge=0,
        le=1e9,
        description="The most dollars spent at endpoints in a day. Needs the prices.",
    )
    llm_input_usd: float | None = Field(
        default=None, ge=0, le=1e9, description="The endpoint's price for a million input tokens."
    )
    llm_output_usd: float | None = Field(
        default=None, ge=0, le=1e9, description="The endpoint's price for a million output tokens."
    )
    loosened = {
        "llm_base_url": loosening.if_changed(""),
        "llm_daily_requests": loosening.if_higher,
        "llm_daily_usd": loosening.if_higher,
        # A lower price lets more through the daily limit.
        "llm_input_usd": loosening.if_lower,
        "llm_output_usd": loosening.if_lower,
    }
    kept_on_mistake = ("llm_base_url", "llm_input_usd", "llm_output_usd")
    closed_on_mistake = {"llm_daily_requests": 0, "llm_daily_usd": 0}


class _Trust(Section, frozen=True, title="Coder"):
    """This setting lists the trusted folders."""

    position = 101
    trusted_folders: Folders = Field(
        default=[], description="Folders whose own commands and settings apply. See `zerotui trust`."
    )
    loosened = {"trusted_folders": loosening.if_added}


class _Audio(Section, frozen=True, title="Voice"):
    """These settings choose the sound devices."""

    position = 120
    audio_input: Name = Field(
        default="", description="The microphone, from `zerotui voice devices`. Empty means the system's."
    )
    audio_output: Name = Field(default="", description="The speaker for speech, likewise.")


class _Mute(Section, frozen=True, title="Voice"):
    """This setting closes the microphone."""

    position = 122

    voice_muted: bool = Field(default=False, description="Keeps the microphone closed, for music too.")
    loosened = {"voice_muted": loosening.if_one_of(False)}
    closed_on_mistake = {"voice_muted": True}


class _Hosts(Section, frozen=True, title="Hosts"):
    """These settings are for other machines."""

    position = 900
    hosts: dict[HostName, HostSettings] = Field(
        default={}, description="Other machines, from `zerotui host add`."
    )
    machine_name: HostNameOrEmpty = Field(
        default="", description="What those call this one. Empty means its host name."
    )
    loosened = {"hosts": _tighter_host}


class Settings(_Hosts, _Mute, _Audio, _Trust, _Llm, _Agents, _Clis, _Keys, _Look, _General, frozen=True):  # type: ignore[misc]
    """These are the base's settings. The ones in force also have every feature's: see :meth:`of`."""

    def of(self, section: type[S]) -> S:
        """Return the settings as one feature's section types them."""
        assert isinstance(self, section)
        return self

    def is_on(self, feature: Feature) -> bool:
        return not feature.switch or bool(getattr(self, feature.switch))

    @property
    def timeline_kept_days(self) -> float:
        """How long a stored turn is kept: unless that is set, no longer than any feature keeps a prompt."""
        if not self.save_history:
            return 0
        if self.timeline_days is not None:
            return self.timeline_days
        limits = (getattr(self, each.prompt_days) for each in installed_features() if each.prompt_days)
        return float(min(limits, default=_TIMELINE_DAYS))

    @property
    def stores_timeline(self) -> bool:
        """Whether turns go to disk. By default they do not if a feature that stores prompts is off."""
        keepers = (each for each in installed_features() if each.prompt_days)
        return self.timeline_kept_days > 0 and (
            self.timeline_days is not None or all(map(self.is_on, keepers))
        )

    def is_default(self, name: str) -> bool:
        return bool(getattr(self, name) == type(self).model_fields[name].default)


@cache
def sections() -> list[type[Section]]:
    """Return the sections of the base and of every feature, in their order."""
    added = [load(feature.locate(each)) for feature in installed_features() for each in feature.settings]
    return sorted([*Settings.__bases__, *added], key=lambda section: section.position)


@cache
def all_settings() -> type[Settings]:
    """Return the model of the whole file. Its last base's fields come first."""
    return type("AllSettings", (Settings, *reversed(sections())), {})
