"""These functions convert a setting's value between what a person sees or types, and TOML."""

import json
import shlex
from typing import Any, Literal, NotRequired, TypedDict, final

from zerotui.errors import UsageError
from zerotui.platform import shells
from zerotui.protocol.server_schema import SettingDeclaration

Value = Any  # of a setting, whose declaration tells its kind only as the UI runs


@final
class EntryDeclaration(TypedDict):
    """This describes one entry of a table of keys, or of texts that may have several lines."""

    kind: Literal["keys", "lines"]
    description: str
    default: NotRequired[list[str]]


Declaration = SettingDeclaration | EntryDeclaration


def spelled(value: Value) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{spelled(name)} = {spelled(each)}" for name, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def shown(declaration: Declaration, value: Value) -> str:
    match declaration["kind"]:
        case "switch":
            return "on" if value else "off"
        case "number":
            return "" if value is None else f"{value:.15g}"
        case "list":
            return shlex.join(value or ())
        case "keys":
            return " ".join(value or ())
        case "table":
            return spelled(value) if value else ""
    return str(value or "").replace("\n", "\\n")


def from_typed(declaration: Declaration, text: str) -> str | None:
    """Return typed text as TOML spells it. None stands for no value."""
    match declaration["kind"]:
        case "number" | "table":
            return text or None
        case "list":
            try:
                return spelled(shells.split(text))
            except ValueError as error:
                raise UsageError(f"{error}. Put quotes around each entry that has spaces.") from None
        case "keys":
            return spelled(text.split())
    return spelled(text.replace("\\n", "\n") if declaration["kind"] == "lines" else text)
