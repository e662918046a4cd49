"""These functions add to and take from JSON text, and leave the rest, comments included, as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.text.strings import line_at

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_scalar = json.JSONDecoder().raw_decode

Path = Sequence[str | int]
Edit = tuple[int, str]  # an offset, and the text to put there


@dataclass
class Node:
    """A node is one JSON value, with its place in the text."""

    start: int  # with its key, if it has one
    opening: int  # of the value itself
    end: int = 0
    value: Any = None
    comma: int | None = None  # the one that follows it
    children: dict[str | int, "Node"] = field(default_factory=dict)
    repeats: bool = False  # its key has come before, and that entry is dropped

    def at(self, path: Path) -> "Node | None":
        if not path:
            return self
        return self.children[path[0]].at(path[1:]) if path[0] in self.children else None


def parse(text: str) -> Node:
    """Parse JSON that may have comments and trailing commas. Raises ``json.JSONDecodeError``."""
    root = _node(text, _skip(text, 0), _skip(text, 0))
    if _skip(text, root.end) < len(text):
        raise json.JSONDecodeError("Extra data", text, _skip(text, root.end))
    return root


def read(text: str, name: object) -> Node:
    """Parse a file that someone wrote. A complaint names its line, and a key may not be given twice."""
    try:
        nodes = [parse(text)]
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise ZerotuiError(f"{name}, line {error.lineno}: not valid JSON: {cause}.") from None
    except (ValueError, RecursionError):
        raise ZerotuiError(f"{name} is nested too deeply, or has a number that is too long.") from None
    for node in nodes:
        nodes += node.children.values()
        for key, child in node.children.items():
            if child.repeats:
                line = line_at(text, child.start)
                raise ZerotuiError(f"{name}, line {line}: {key!r} is given twice. Keep one.")
    return nodes[0]


def _skip(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _node(text: str, start: int, opening: int) -> Node:
    node = Node(start, opening)
    closer = {"{": "}", "[": "]"}.get(text[opening : opening + 1])
    if closer is None:
        node.value, node.end = _scalar(text, opening)
        return node
    offset = _skip(text, opening + 1)
    while not text.startswith(closer, offset):
        key: str | int = len(node.children)
        inner = offset
        if closer == "}":
            key, colon = _scalar(text, offset)
            if not isinstance(key, str) or not text.startswith(":", colon := _skip(text, colon)):
                raise json.JSONDecodeError("Expecting a name and a colon", text, offset)
            inner = _skip(text, colon + 1)
        child = _node(text, offset, inner)
        child.repeats, node.children[key] = key in node.children, child
        offset = _skip(text, child.end)
        if text.startswith(",", offset):
            child.comma = offset
            offset = _skip(text, offset + 1)
        elif not text.startswith(closer, offset):
            raise json.JSONDecodeError("Expecting a comma", text, offset)
    values = {key: child.value for key, child in node.children.items()}
    node.value = values if closer == "}" else list(values.values())
    node.end = offset + 1
    return node


def append_edit(text: str, container: Node, key: str | None, value: object) -> Edit:
    """Return the edit that adds a last member or item, laid out as the text around it is."""
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    line = text[text.rfind("\n", 0, container.opening) + 1 : container.opening]
    outer = newline + line[: len(line) - len(line.lstrip(" \t"))]
    name = "" if key is None else f"{json.dumps(key)}: "
    member = name + json.dumps(value, indent=unit, ensure_ascii=False)
    member = f"\n{member}".replace("\n", outer + unit)
    if container.children:
        return max(child.end for child in container.children.values()), "," + member
    return container.opening + 1, member + (outer if container.end == container.opening + 2 else "")


def without_entry(text: str, path: Path) -> str:
    parent = parse(text).at(path[:-1])
    if parent is None or (node := parent.children.get(path[-1])) is None:
        return text
    start = len(text[: node.start].rstrip())
    earlier = [child for child in parent.children.values() if child.end < node.start]
    if "//" in text[max((child.end for child in earlier), default=parent.opening) : start]:
        start = node.start  # the line break ends a comment
    cuts = [(start, node.end)]
    if (comma := node.comma or (earlier[-1].comma if earlier else None)) is not None:
        cuts.append((comma, comma + 1))
    for first, last in sorted(cuts, reverse=True):
        text = text[:first] + text[last:]
    return text


def leaves(table: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Split an addition into its pieces: named entries, and lists whose items join those already there."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (((key, name), each) for name, each in value.items())
        else:
            yield (key,), value
