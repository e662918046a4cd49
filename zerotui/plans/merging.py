"""Taking our change out of a file that someone else has edited since."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from zerotui.core import jsonc
from zerotui.core.jsonc import Node
from zerotui.core.userfiles import encoding_of


class ClashError(Exception):
    """Both changed the same thing, which the message names."""


class _Hunk(NamedTuple):
    start: int  # among the lines as we left them
    end: int
    lines: list[str]


def revert(before: bytes, after: bytes, current: bytes, name: str) -> bytes:
    """We made ``after`` of ``before``, and they have made ``current`` of that."""
    old, ours, theirs = map(_text, (before, after, current))
    if any("\0" in text for text in (old, ours, theirs)):
        raise ClashError("it is not text")
    trees = None
    with suppress(ValueError, RecursionError):
        trees = (
            [jsonc.parse(text) for text in (old, ours, theirs)]
            if name.lower().endswith((".json", ".jsonc"))
            else None
        )
    merged = _revert_json(old, ours, theirs, *trees) if trees else _revert_lines(old, ours, theirs)
    mark, encoding = encoding_of(current)
    return mark + merged.encode(encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass")


def _text(data: bytes) -> str:
    mark, encoding = encoding_of(data)
    try:
        return data[len(mark) :].decode(
            encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"
        )
    except UnicodeError:
        raise ClashError("it is not text") from None


# Text


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    """Blind to line ends, which an editor may have changed throughout."""
    first, second = ([line.rstrip("\r\n") for line in lines] for lines in (old, new))
    same = next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(old), len(new))
    )
    pairs = zip(
        first[: same - 1 if same else None : -1], second[: same - 1 if same else None : -1], strict=False
    )
    tail = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(old), len(new)) - same)
    middles = first[same : len(old) - tail], second[same : len(new) - tail]
    codes = SequenceMatcher(None, *middles, autojunk=max(map(len, middles)) > 5000).get_opcodes()
    return [
        _Hunk(same + a, same + b, new[same + c : same + d]) for kind, a, b, c, d in codes if kind != "equal"
    ]


def _revert_lines(old: str, ours: str, theirs: str) -> str:
    base, result = _lines(ours), _lines(theirs)
    their_hunks, ending = _hunks(base, result), "\r\n" if "\r\n" in theirs else "\n"
    for hunk in reversed(_hunks(base, _lines(old))):
        shift, is_done = 0, False
        for other in their_hunks:
            if (other[:2], [line.rstrip("\r\n") for line in other.lines]) == (
                hunk[:2],
                [line.rstrip("\r\n") for line in hunk.lines],
            ):
                is_done = True  # they have taken it back themselves
            elif (other.start < hunk.end and hunk.start < other.end) or other[:2] == hunk[:2]:
                raise ClashError(f"line {other.start + shift + 1} was changed by both")
            elif other.end <= hunk.start:
                shift += len(other.lines) - (other.end - other.start)
        if not is_done:
            result[hunk.start + shift : hunk.end + shift] = [
                re.sub(r"\r?\n", ending, line) for line in hunk.lines
            ]
    # A last line that is no longer the last needs an end.
    return "".join(line if line.endswith("\n") else line + ending for line in result[:-1]) + "".join(
        result[-1:]
    )


# JSON


def _meaning(node: Node | None) -> str | None:
    return None if node is None else json.dumps(node.value, sort_keys=True)


def _differences(
    old: Node | None, new: Node | None, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[str | int, ...]]:
    """The innermost fields that differ. A list counts as one value, unless it is as long as it was."""
    if _meaning(old) == _meaning(new):
        return
    are_alike = old and new and type(old.value) is type(new.value)
    if (
        old
        and new
        and are_alike
        and (
            isinstance(old.value, dict) or (isinstance(old.value, list) and len(old.value) == len(new.value))
        )
    ):
        for key in dict.fromkeys([*old.children, *new.children]):
            yield from _differences(old.children.get(key), new.children.get(key), (*path, key))
    else:
        yield path


def _revert_json(old: str, ours: str, theirs: str, old_root: Node, our_root: Node, their_root: Node) -> str:
    """Field by field, in their text, so that their layout and comments stay."""
    text, their_changes = theirs, list(_differences(our_root, their_root))
    for path in _differences(old_root, our_root):
        root = jsonc.parse(text)
        was, now = old_root.at(path), root.at(path)
        if _meaning(now) == _meaning(was):
            continue
        if any(other[: len(path)] == path[: len(other)] for other in their_changes):
            raise ClashError(f"the field {'.'.join(map(str, path)) or 'at its top'} was changed by both")
        if was is None:
            text = jsonc.without(text, path)
        elif now:
            text = text[: now.opening] + old[was.opening : was.end] + text[now.end :]
        elif parent := root.at(path[:-1]):
            offset, member = jsonc.appending(text, parent, str(path[-1]), was.value)
            text = text[:offset] + member + text[offset:]
    return text
