"""Every setting, with its default and meaning."""

from typing import Annotated, Literal

import pydantic
from pydantic import Field

from zerotui.config.setting_types import (
    ActionId,
    Address,
    AnyCase,
    Chord,
    CliDefinition,
    Command,
    Device,
    Folders,
    HostName,
    HostNameOrEmpty,
    HostSettings,
    KeyLabel,
    Language,
    Level,
    McpServer,
    Name,
    OneOrMore,
    OneOrMoreAnyCase,
    Pattern,
    Prefix,
    Price,
)


class _Section(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """A page of the settings screen. In the file, all settings stand side by side."""


class _General(_Section, frozen=True, title="General"):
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
    notify: Annotated[list[Literal["toast", "bell", "osc9", "osc777", "desktop"]], OneOrMoreAnyCase] = Field(
        default=["toast", "bell", "osc9"],
        description="How to tell you that a pane out of sight needs you. Also `osc777` and `desktop`.",
    )


class _Keys(_Section, frozen=True, title="Keys"):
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


class _Clis(_Section, frozen=True, title="CLIs"):
    default_cli: str = Field(default="shell", description="The CLI definition that new tabs and splits open.")
    cli: dict[str, CliDefinition] = Field(
        default={}, description="CLI definitions, added to the built-in ones."
    )


class _Agents(_Section, frozen=True, title="Agents"):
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


class _Llm(_Section, frozen=True, title="LLM"):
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


class _Coder(_Section, frozen=True, title="Coder"):
    unasked_risk: Level = Field(
        default="low", description="What runs with no approval: `low` reads, `medium` edits, `high` commands."
    )
    coder_steps: int = Field(default=50, ge=1, le=100, description="The most model replies in one turn.")
    coder_context: int = Field(
        default=32_000, ge=4000, le=1 << 24, description="The tokens that a request to an endpoint may take."
    )
    coder_reply_tokens: int = Field(default=4096, ge=16, le=1 << 20, description="The most in one reply.")
    command_seconds: float = Field(
        default=300, gt=0, le=86_400, description="How long one of the assistant's commands or tools may run."
    )
    smart: bool = Field(default=False, description="Whether the decision step is on without `--smart`.")
    smart_floor: float = Field(default=0.6, ge=0, le=1, description="The confidence that a decision needs.")
    strong_model: str = Field(default="", description="The model that the decision step escalates to.")
    strong_base_url: Address = Field(default="", description="Its endpoint, if that is another.")
    search_provider: Annotated[Literal["none", "searxng", "brave", "tavily"], AnyCase] = Field(
        default="none", description="What searches the web: `searxng`, `brave` or `tavily`."
    )
    search_url: Address = Field(default="", description="Its address. Only SearXNG needs one.")
    tool_folders: Folders = Field(default=[], description="Folders of Python tools, for every workspace.")
    trusted_folders: Folders = Field(
        default=[], description="Folders whose own commands and settings apply. See `zerotui trust`."
    )
    mcp: dict[str, McpServer] = Field(default={}, description="MCP servers whose tools the assistant gets.")


class _Memory(_Section, frozen=True, title="Memory"):
    memory: bool = Field(default=True, description="Off, nothing is recorded and no prompt is changed.")
    memory_days: float = Field(
        default=90,
        ge=0,
        le=36_500,
        description="How long a prompt and its reply are kept, unless they taught something.",
    )
    basic_memory_folder: str = Field(
        default="", description="A folder of basic-memory's, whose notes are recalled too."
    )
    basic_memory_publish: bool = Field(
        default=False, description="Whether approved lessons are written into that folder."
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
    voice_language: Language = Field(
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
    speech_announce: Annotated[list[Literal["blocked", "done", "error"]], OneOrMoreAnyCase] = Field(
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
        default=500, ge=0, le=1e7, description="The most that they take. Past it, edits are refused."
    )


class _Watch(_Section, frozen=True, title="Watch"):
    watch_device: Name = Field(
        default="", description="The address of the one watch to connect to, from `zerotui watch scan`."
    )


class _Hosts(_Section, frozen=True, title="Hosts"):
    hosts: dict[HostName, HostSettings] = Field(
        default={}, description="Other machines, from `zerotui host add`."
    )
    machine_name: HostNameOrEmpty = Field(
        default="", description="What those call this one. Empty means its host name."
    )


SECTIONS = (
    *(_General, _Look, _Keys, _Clis, _Agents, _Llm, _Coder, _Memory),
    *(_Voice, _Music, _Budget, _Plans, _Watch, _Hosts),
)


class Settings(
    _Hosts,
    _Watch,
    _Plans,
    _Budget,
    _Music,
    _Voice,
    _Memory,
    _Coder,
    _Llm,
    _Agents,
    _Clis,
    _Keys,
    _Look,
    _General,
    frozen=True,
):
    """The last base's fields come first."""
