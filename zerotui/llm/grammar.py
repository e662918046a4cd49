"""These GBNF grammars let llama.cpp write nothing but a valid tool call or choice."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from zerotui.llm.chat_types import ToolSpec

_JSON = r"""
string ::= "\"" char* "\""
text ::= "\"" char+ "\""
char ::= [^"\\\x00-\x1f\x7f] | "\\" ["\\nt]
integer ::= "-"? ("0" | [1-9] [0-9]{0,14})
number ::= integer ("." [0-9]{1,9})?
boolean ::= "true" | "false"
array ::= "[" (value ("," value)*)? "]"
object ::= "{" (string ":" value ("," string ":" value)*)? "}"
value ::= string | number | boolean | array | object | "null"
"""
_PLAIN_TYPES = ("string", "integer", "number", "boolean")


def to_json(value: object) -> str:
    """Return JSON as the grammar has a model write it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def for_choices(choices: Iterable[str]) -> str:
    return f"root ::= {_any_of(map(_literal, choices))}\n"


def for_calls(tools: Sequence[ToolSpec]) -> str:
    """Return the grammar of a call of one of these tools, which is ``{"tool":NAME,"args":{...}}``."""
    calls = (
        _literal(f'{{"tool":{to_json(tool.name)},"args":') + f' {_value(tool.schema)} "}}"' for tool in tools
    )
    return f"root ::= {_any_of(calls)}{_JSON}"


def _literal(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", text) + '"'


def _any_of(alternatives: Iterable[str]) -> str:
    return f"({' | '.join(alternatives)})"


def _value(schema: Mapping[str, Any]) -> str:
    kind = schema.get("type")
    if "enum" in schema:
        return _any_of(_literal(to_json(each)) for each in schema["enum"])
    if "properties" in schema:
        return _object(schema["properties"], schema.get("required", ()))
    if kind == "array":
        item = _value(schema.get("items", {}))
        return f'"[" ({item} ("," {item})*)? "]"'
    if kind == "string" and schema.get("minLength"):
        return "text"
    return str(kind) if kind in (*_PLAIN_TYPES, "object") else "value"


def _object(properties: Mapping[str, Any], required: Sequence[str]) -> str:
    """Return the rule for the required members in order, and then any of the others in order."""
    members = {name: f"{_literal(to_json(name) + ':')} {_value(each)}" for name, each in properties.items()}
    optional = [member for name, member in members.items() if name not in required]

    def followed_by(first: str, rest: Sequence[str]) -> str:
        return " ".join([first, *(f'("," {member})?' for member in rest)])

    if required:
        inside = followed_by(' "," '.join(members[name] for name in members if name in required), optional)
    else:
        starts = [followed_by(first, optional[n + 1 :]) for n, first in enumerate(optional)]
        inside = _any_of(starts) + "?" if starts else ""
    return f'"{{" {inside} "}}"'
