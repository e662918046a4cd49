"""These are the kinds of value that a setting can have, each with its check."""

import re
import shlex
from typing import Annotated, Literal

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from zerotui.config.keymap import ACTIONS_BY_ID
from zerotui.errors import UsageError
from zerotui.platform import shells
from zerotui.protocol.keys import parse_key
from zerotui.text.strings import suggestion

LEVELS = ("low", "medium", "high")
_SAME_BYTE_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+[": "escape"}


def _key_label(spelling: str) -> str:
    try:
        return parse_key(spelling).label
    except UsageError as error:
        raise ValueError(str(error)) from None


def _command_key(label: str, *, symbols: bool) -> str:
    """Check a key that is taken from programs: it must be one that they can do without."""
    if label in _SAME_BYTE_AS:
        raise ValueError(f"many terminals send {label} as {_SAME_BYTE_AS[label]}. Choose another chord")
    if "+" not in label[:-1] and not re.fullmatch(r"f\d+|\W" if symbols else r"f\d+", label):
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


AnyCase = BeforeValidator(_lowered)
OneOrMore = BeforeValidator(_listed)
OneOrMoreAnyCase = BeforeValidator(_names)
Address = Annotated[str, AfterValidator(_without_secrets)]
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Level = Annotated[Literal["low", "medium", "high"], AnyCase]
Folders = Annotated[list[str], OneOrMore]
Device = Annotated[str, BeforeValidator(_device)]
Pattern = Annotated[str, AfterValidator(_pattern)]
KeyLabel = Annotated[str, AfterValidator(_key_label)]
Prefix = Annotated[KeyLabel, AfterValidator(lambda label: _command_key(label, symbols=True))]
Chord = Annotated[KeyLabel, AfterValidator(lambda label: _command_key(label, symbols=False))]
ActionId = Annotated[str, AfterValidator(_action_id)]
Command = Annotated[
    list[str], BeforeValidator(lambda value: shells.split(value) if isinstance(value, str) else value)
]


class CliDefinition(pydantic.BaseModel, frozen=True, extra="forbid"):
    """A definition is a named way to start a CLI."""

    command: Command = Field(min_length=1, description="Its words, split as a shell would split them.")
    agent: bool = Field(default=False, description="Whether it has a state, a queue and an agent's limits.")
    env: dict[str, str] = Field(default={}, description='Variables to add, as in { PORT = "3001" }.')
    install: str = Field(default="", description="A shell command that installs it.")


def _host_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise ValueError("a host's name has 1 to 40 letters, digits, dots, dashes and underscores")
    return name.lower()


def _destination(destination: str) -> str:
    if not re.fullmatch(r"[^-\s\x00-\x1f][^\s\x00-\x1f]*", destination):
        raise ValueError("give one word that ssh takes, such as me@example.org. Options have their own place")
    return destination


HostName = Annotated[str, AfterValidator(_host_name)]
HostNameOrEmpty = Annotated[str, AfterValidator(lambda name: name and _host_name(name))]


class HostSettings(pydantic.BaseModel, frozen=True, extra="forbid"):
    """A host is another machine with zerotui."""

    destination: Annotated[str, AfterValidator(_destination)] = Field(description="As you give it to ssh.")
    ssh: Command = Field(default=[], description="Options for ssh, as in -p 2222.")
    command: str = Field(default="", description="What runs zerotui there, if it is not on the `PATH`.")
    allow: bool = Field(default=False, description="Whether it may read and message the panes here.")
