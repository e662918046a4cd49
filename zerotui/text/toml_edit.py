"""This module changes one entry of a TOML text, and nothing else: no other value, and no comment.

tomlkit puts a new entry under the next table's comment, or where it captures the lines that follow. So
several ways are tried, and the first whose result means exactly what was asked for is taken.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from zerotui.errors import UsageError

_STRING_OR_COMMENT = r'(?s)"""(?:\\.|.)*?"""|\'{3}.*?\'{3}|"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|#[^\n]*'


def parts_of(name: str) -> list[str]:
    """Split at dots, but not those in quotes, as in ``prices."gpt-5.5".input``."""
    with suppress(ValueError, RecursionError):
        node = tomllib.loads(f"{name} = 0")
        parts = []
        while isinstance(node, dict) and len(node) == 1:
            ((part, node),) = node.items()
            parts.append(part)
        return parts or [name]
    return name.split(".")


def with_entry(text: str, parts: Sequence[str], value: object) -> str:
    """Set an entry, or with None remove it. The text must have LF line ends."""
    wanted = table = tomllib.loads(text)
    for part in parts[:-1]:
        table = table.setdefault(part, {})
        if not isinstance(table, dict):
            raise UsageError(f"{part!r} is not a table of settings. Set it without a dot.")
    is_new = parts[-1] not in table
    if value is None and is_new:
        return text
    table[parts[-1]] = value
    for result in (*(_additions(text, parts, value) if is_new else ()), *_by_tomlkit(text, parts, value)):
        with suppress(ValueError):
            if _essence(tomllib.loads(result)) == _essence(wanted):
                return result
    raise UsageError(f"{'.'.join(parts)} cannot be changed in a file laid out like this. Edit it by hand.")


def _essence(value: object) -> object:
    """Reduce a value for comparing: a table goes with its last entry, and a NaN equals itself."""
    if not isinstance(value, dict):
        return None if value is None else repr(value)
    return {name: inner for name, each in value.items() if (inner := _essence(each))}


def _item(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({name: _item(each) for name, each in value.items()})
    return table


def _dotted(parts: Sequence[str]) -> str:
    return ".".join(tomlkit.key(part).as_string() for part in parts)


def _additions(text: str, parts: Sequence[str], value: object) -> Iterator[str]:
    lines = text.removesuffix("\n").split("\n") if text else []
    headers = {
        number: parts_of(found[1])
        for number, line in enumerate(lines)
        if (found := re.fullmatch(r"\s*\[([^\[].*?)\]\s*(#.*)?", line))
    }

    def under(start: int, rest: Sequence[str]) -> str:
        """Put lines after the last entry that follows a header, or with -1 the top of the file."""
        end = min((number for number in headers if number > start), default=len(lines))
        filled = [n + 1 for n in range(start + 1, end) if lines[n].strip()[:1] not in ("", "#")]
        blank = [n + 1 for n in range(end) if not lines[n].strip()]
        place = max(filled, default=start + 1 or (max(blank, default=0) if headers else end))
        gap = [""] if not filled and start < 0 and headers else []
        entry = f"{_dotted(rest)} = {_item(value).as_string()}"
        return "\n".join([*lines[:place], entry, *gap, *lines[place:], ""])

    depths = {len(name): number for number, name in headers.items() if name == parts[: len(name)]} | {0: -1}
    if len(parts) - 1 in depths:
        yield under(depths[len(parts) - 1], parts[-1:])
    name, entries = (parts, value) if isinstance(value, dict) else (parts[:-1], {parts[-1]: value})
    section = [f"{_dotted([key])} = {_item(each).as_string()}" for key, each in entries.items()]
    yield "\n".join([*lines, *([""] if any(lines[-1:]) else []), f"[{_dotted(name)}]", *section, ""])
    yield from (under(depths[depth], parts[depth:]) for depth in sorted(depths, reverse=True))


def _by_tomlkit(text: str, parts: Sequence[str], value: object) -> Iterator[str]:
    with suppress(TOMLKitError, ValueError):
        table: Any = (document := tomlkit.parse(text))
        for part in parts[:-1]:
            table = table.setdefault(part, tomlkit.inline_table())
        if value is None:
            del table[parts[-1]]
        elif isinstance(value, dict) and isinstance(inner := table.get(parts[-1]), dict):
            for name in inner.keys() - value.keys():
                del inner[name]
            inner.update({name: _item(each) for name, each in value.items()})
        else:
            table[parts[-1]] = _item(value)
        yield _with_comments_of(text, tomlkit.dumps(document))


def _with_comments_of(before: str, after: str) -> str:
    """Put back, on lines of their own, the comments that tomlkit dropped with an entry."""
    lost = Counter(_comments(before)) - Counter(_comments(after))
    lines = after.split("\n")
    pairs = enumerate(zip(before.split("\n"), lines, strict=False))
    place = next((n for n, (old, new) in pairs if old != new), len(lines) - 1)
    return "\n".join([*lines[:place], *lost.elements(), *lines[place:]])


def _comments(text: str) -> Iterator[str]:
    return (found[0] for found in re.finditer(_STRING_OR_COMMENT, text) if found[0][0] == "#")
