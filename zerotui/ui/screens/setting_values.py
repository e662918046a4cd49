"""A setting's value as a person sees and types it, and as TOML spells it."""

import json
import shlex
from typing import Any

from zerotui.errors import UsageError
from zerotui.platform import shells

Declaration = dict[str, Any]


def spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{spelled(name)} = {spelled(each)}" for name, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def shown(declaration: Declaration, value: Any) -> str:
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
    """None stands for no value."""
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
    return spelled(text.replace("\\n", "\n") if declaration.get("has_lines") else text)
