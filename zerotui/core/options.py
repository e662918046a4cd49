"""Every setting, with its default and meaning."""

import re
import shlex
from typing import Annotated, Literal

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from zerotui.core.errors import UsageError
from zerotui.core.keymap import ACTIONS_BY_ID
from zerotui.core.keys import parse_key
from zerotui.core.text import suggestion

_SAME_BYTE_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+[": "escape"}


def _key_label(spelling: str) -> str:
    try:
        return parse_key(spelling).label
    except UsageError as error:
        raise ValueError(str(error)) from None


def _command_key(label: str, *, symbols: bool) -> str:
    """A key that is taken from programs must be one that they can do without."""
    if label in _SAME_BYTE_AS:
        raise ValueError(f"many terminals send {label} as {_SAME_BYTE_AS[label]}. Choose another chord")
    if "+" not in label[:-1] and not re.fullmatch(r"f\d+" + r"|\W" * symbols, label):
        raise ValueError(f"programs need {label!r}. Use a chord such as 'ctrl+a' or 'alt+n'")
    return label


def _action_id(name: str) -> str:
    if name.replace("_", "-") not in ACTIONS_BY_ID:
        raise ValueError(f"not an action. {suggestion(name, ACTIONS_BY_ID) or 'See `zerotui help keys`.'}")
    return name.replace("_", "-")


def _listed(value: object) -> object:
    return ([value] if value else []) if isinstance(value, str) else value


def _names(value: object) -> object:
    names = _listed(value)
    return [str(name).lower() for name in names] if isinstance(names, list) else names


def _pattern(pattern: str) -> str:
    if not shlex.split(pattern):
        raise ValueError("a pattern cannot be empty")
    return pattern


def _without_secrets(url: str) -> str:
    if re.search("[@?]", url):
        raise ValueError("an address cannot hold a password or a query. Keep keys with `zerotui models key`")
    return url


def _device(value: object) -> object:
    if isinstance(value, bool):
        return "auto" if value else "off"
    return str(value) if isinstance(value, int) else value


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _language(code: str) -> str:
    if not (found := re.fullmatch(r"(auto|[a-z]{2,3})([-_][a-z]+)?", code.strip().lower() or "auto")):
        raise ValueError("not a language's code. Use auto, or one such as en or ko")
    return found[1]


AnyCase = BeforeValidator(_lowered)
Address = Annotated[str, AfterValidator(_without_secrets)]
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]
Pattern = Annotated[str, AfterValidator(_pattern)]
KeyLabel = Annotated[str, AfterValidator(_key_label)]
Prefix = Annotated[KeyLabel, AfterValidator(lambda label: _command_key(label, symbols=True))]
Chord = Annotated[KeyLabel, AfterValidator(lambda label: _command_key(label, symbols=False))]
ActionId = Annotated[str, AfterValidator(_action_id)]
Command = Annotated[
    list[str], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)
]


class Definition(pydantic.BaseModel, frozen=True, extra="forbid"):
    """A named way to start a CLI."""

    command: Command = Field(min_length=1, description="Its words, split as a shell would split them.")
    agent: bool = Field(default=False, description="Whether it has a state, a queue and an agent's limits.")
    env: dict[str, str] = Field(default={}, description='Variables to add, as in { PORT = "3001" }.')
    install: str = Field(default="", description="A shell command that installs it.")


class Price(pydantic.BaseModel, frozen=True, extra="forbid"):
    """What a model costs, in dollars."""

    input: Dollars = Field(description="For a million tokens of input.")
    output: Dollars = Field(description="For a million tokens of output, thinking included.")
    cache_write: Dollars | None = Field(default=None, description="As for input, if unset.")
    cache_read: Dollars | None = Field(default=None, description="As for input, if unset.")
    cache_write_1h: Dollars | None = Field(
        default=None, description="For Claude's one-hour cache, if it differs."
    )


class _Section(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """A page of the settings screen. In the file, all settings stand side by side."""


class _General(_Section, frozen=True, title="General"):
    shell: Command = Field(default=[], description="The shell for new panes. Empty means `$SHELL`.")
    history_lines: int = Field(
        default=10_000, ge=0, le=1_000_000, description="Rows of history for each new pane."
    )
    save_history: bool = Field(
        default=True,
        description="Whether screens and history are kept on disk, to outlive a crash or reboot.",
    )
    program_clipboard: bool = Field(
        default=True, description="Whether programs may set the clipboard with OSC 52."
    )
    macros: dict[str, str] = Field(default={}, description="Names and texts for the dock's `/` menu.")
    worktree_folder: str = Field(
        default="../{repo}.worktrees", description="Where new worktrees go, from the repository's folder."
    )


class _Look(_Section, frozen=True, title="Look"):
    theme: str = Field(
        default="auto", description="A theme's name. `auto` is `dark` or `light`, to match the terminal."
    )
    mouse: bool = Field(default=True, description="Whether zerotui asks the terminal for mouse events.")
    sidebar: bool = Field(default=True, description="Whether the sidebar starts open.")
    sidebar_width: int = Field(default=22, ge=10, le=80, description="The sidebar's width in columns.")
    ime_cursor: bool = Field(
        default=False, description="Show the cursor even when a program hides it, as some IMEs need."
    )
    notify: Annotated[
        list[Literal["toast", "bell", "osc9", "osc777", "desktop"]], BeforeValidator(_names)
    ] = Field(
        default=["toast", "bell", "osc9"],
        description="How to tell you that a pane out of sight needs you. Also `osc777` and `desktop`.",
    )


class _Keys(_Section, frozen=True, title="Keys"):
    prefix: Prefix = Field(default="ctrl+b", description="The key that starts a zerotui command.")
    escape_time_ms: int = Field(
        default=25, ge=0, le=2000, description="How long a lone ESC may wait for the rest of a key."
    )
    keys: dict[ActionId, Annotated[list[KeyLabel], BeforeValidator(_listed)]] = Field(
        default={}, description="Actions and the keys that run them after the prefix."
    )
    direct_keys: dict[ActionId, Annotated[list[Chord], BeforeValidator(_listed)]] = Field(
        default={}, description="Actions and the keys that run them without the prefix."
    )


class _Clis(_Section, frozen=True, title="CLIs"):
    default_cli: str = Field(default="shell", description="The CLI definition that new tabs and splits open.")
    cli: dict[str, Definition] = Field(default={}, description="CLI definitions, added to the built-in ones.")


class _Agents(_Section, frozen=True, title="Agents"):
    auto_approve: Annotated[list[Pattern], BeforeValidator(_listed)] = Field(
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


class _Llm(_Section, frozen=True, title="LLM"):
    llm_model: str = Field(
        default="",
        description="A name from `zerotui models ls`, a GGUF file, `echo`, or an endpoint's model.",
    )
    llm_base_url: Address = Field(
        default="", description="An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`."
    )
    llm_gpu: Annotated[str, BeforeValidator(_device)] = Field(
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
    assistant_rounds: int = Field(
        default=12, ge=1, le=100, description="The most model replies in one cycle."
    )
    assistant_tokens: int = Field(default=4096, ge=16, description="The most tokens generated in one cycle.")
    assistant_seconds: float = Field(
        default=300, gt=0, le=1e9, description="The longest that one cycle takes."
    )
    assistant_wakes: int = Field(
        default=10, ge=0, description="The most cycles that agents' replies wake with no word from you."
    )


class _Voice(_Section, frozen=True, title="Voice"):
    audio_input: Name = Field(
        default="", description="The microphone, from `zerotui voice devices`. Empty means the system's."
    )
    audio_output: Name = Field(default="", description="The speaker for speech, likewise.")
    voice_target: Name = Field(
        default="", description="The pane that speech goes to, or `AI`. Empty means the pane in focus."
    )
    voice_muted: bool = Field(default=False, description="Keeps the microphone closed, for music too.")
    voice_recognizer: Annotated[Literal["whisper", "vosk", "openai"], AnyCase] = Field(
        default="whisper", description="`whisper`, `vosk`, or `openai` for an OpenAI-compatible endpoint."
    )
    voice_model: str = Field(
        default="", description="Its model: a name from `zerotui models ls`, a folder, or the endpoint's."
    )
    voice_base_url: Address = Field(default="", description="The endpoint that transcribes.")
    voice_language: Annotated[str, AfterValidator(_language)] = Field(
        default="auto", description="The language that you speak, such as `en` or `ko`."
    )
    voice_compute: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = Field(
        default="auto", description="Where Whisper runs: `cpu`, `cuda`, or `auto` for CUDA if it works."
    )
    voice_sensitivity: int = Field(
        default=50, ge=0, le=100, description="Higher takes fainter speech, and more noise."
    )
    voice_pause_ms: int | None = Field(
        default=None, ge=200, le=10_000, description="The silence that ends a message: 900, or 500 for vosk."
    )
    voice_headphones: bool = Field(
        default=False, description="Keeps listening while zerotui speaks, so that you can say stop."
    )
    speech_engine: Annotated[Literal["pyttsx3", "piper", "supertonic", "openai"], AnyCase] = Field(
        default="pyttsx3", description="`pyttsx3` (the system's voices), `piper`, `supertonic` or `openai`."
    )
    speech_model: str = Field(
        default="", description="Its model: a name from `zerotui models ls`, a path, or the endpoint's."
    )
    speech_voice: Name = Field(default="", description="One of the engine's or the model's voices.")
    speech_base_url: Address = Field(default="", description="The endpoint that speaks.")
    speech_volume: int = Field(default=80, ge=0, le=100, description="In percent.")
    speech_replies: Annotated[Literal["spoken", "always", "never"], AnyCase] = Field(
        default="spoken", description="AI mode answers aloud to `spoken` requests, `always` or `never`."
    )
    speech_announce: Annotated[list[Literal["blocked", "done", "error"]], BeforeValidator(_names)] = Field(
        default=[], description="The states of an agent to announce aloud: `blocked`, `done`, `error`."
    )


class _Music(_Section, frozen=True, title="Music"):
    music_source: Annotated[Literal["system", "microphone"], AnyCase] = Field(
        default="system", description="What the Music tab hears: the `system` output, or the `microphone`."
    )
    music_classifier: Annotated[Literal["ast", "yamnet"], AnyCase] = Field(
        default="ast", description="`ast`, or `yamnet` from a file of yours."
    )
    music_model: str = Field(default="", description="Its ONNX file. AST can do without, once it is pulled.")


class _Budget(_Section, frozen=True, title="Budget"):
    monthly_cap_usd: float | None = Field(
        default=None, gt=0, le=1e9, description="Shows the month's cost in the status bar, red from this sum."
    )
    monthly_warning_percent: int = Field(
        default=80, ge=1, le=100, description="The share of the cap from which the status bar is amber."
    )
    prices: dict[str, Price] = Field(
        default={}, description="Dollars for a million tokens, by a part of the model's name."
    )


class _Plans(_Section, frozen=True, title="Plans"):
    plan_expiry_seconds: float = Field(
        default=600, gt=0, le=86_400, description="How long a plan can be approved."
    )
    plan_keep_days: float = Field(
        default=30, ge=0, le=36_500, description="How long the originals of edited files are kept, for undo."
    )
    plan_quota_mb: float = Field(
        default=500, ge=0, le=1e7, description="The most that they take. The oldest go."
    )


SECTIONS = (_General, _Look, _Keys, _Clis, _Agents, _Llm, _Voice, _Music, _Budget, _Plans)


class Settings(_Plans, _Budget, _Music, _Voice, _Llm, _Agents, _Clis, _Keys, _Look, _General, frozen=True):
    """The last base's fields come first."""
