"""These are the results of the verbs about the server, its settings and trust."""

from typing import Any, Literal, NotRequired, TypedDict

from zerotui.protocol.calls import Call

SettingKind = Literal["table", "list", "switch", "number", "text"]
SettingValues = dict[str, Any]  # by name. Features add settings, so no one type lists them


class ServerStatus(TypedDict):
    """This describes a running server."""

    running: bool
    pid: int
    version: str
    protocol: int
    keeper_pid: int | None
    uptime_seconds: int
    workspaces: int
    panes: int
    viewers: int
    tasks: int
    socket: str
    log: str
    python: str
    faults: list[str]


class StoppingServer(TypedDict):
    """This names the process that is about to end."""

    pid: int


class ConfigReport(TypedDict):
    """This is the settings in force, with what is wrong with their file."""

    path: str
    settings: SettingValues
    problems: list[str]
    held: NotRequired[list[str]]  # a sentence for each edit that is not in force


class SettingDeclaration(TypedDict):
    """This describes a setting, or a field of a table's entries, for the settings screen."""

    name: str
    kind: SettingKind
    choices: list[str]
    is_required: bool
    default: object
    description: str
    fields: list["SettingDeclaration"]


class CommandPath(TypedDict):
    """This says whether the ``zerotui`` command is on the PATH, and how to put it there."""

    path: str | None
    link: str
    advice: str


class TrustChange(TypedDict):
    """This tells that a folder is now trusted, or no longer is."""

    folder: str
    trusted: bool
    text: str


STATUS = Call[ServerStatus]("status")
STOP_SERVER = Call[StoppingServer]("server stop")
SHOW_CONFIG = Call[ConfigReport]("config show")
SET_SETTING = Call[None]("config set")
UNSET_SETTING = Call[None]("config unset")
DESCRIBE_SETTINGS = Call[dict[str, list[SettingDeclaration]]]("config-declarations")
FIND_COMMAND = Call[CommandPath]("config path")
TRUST = Call[TrustChange]("trust")
IS_TRUSTED = Call[bool]("trust-state")
