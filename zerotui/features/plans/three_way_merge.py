"""This three-way merge takes our change out of a file that someone else has edited since."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from zerotui.features.plans.line_merge import MergeConflictError, revert_lines
from zerotui.platform.user_files import encoding_of
from zerotui.text import json_edit
from zerotui.text.json_edit import Node

_Path = tuple[str | int, ...]  # to a field
_STRING_OR_COMMENT = r'"(?:\\.|[^"\\])*"|//[^\r\n]*|/\*(?s:.*?)\*/'


def revert(before: bytes, after: bytes, current: bytes, name: str) -> bytes:
    """Return ``current`` without our change. We made ``after`` of ``before``, and they made ``current``."""
    old, ours, theirs = map(_text, (before, after, current))
    if any("\0" in text for text in (old, ours, theirs)):
        raise MergeConflictError("it is not text")
    trees = None
    if name.lower().endswith((".json", ".jsonc")):
        with suppress(ValueError, RecursionError):
            trees = [json_edit.parse(text) for text in (old, ours, theirs)]
    merged = _revert_json(old, ours, theirs, *trees) if trees else revert_lines(old, ours, theirs)
    mark, encoding = encoding_of(current)
    return mark + merged.encode(encoding, _lossless(encoding))


def _lossless(encoding: str) -> str:
    """Return the error handler under which invalid bytes survive decoding and encoding."""
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _text(data: bytes) -> str:
    mark, encoding = encoding_of(data)
    try:
        return data[len(mark) :].decode(encoding, _lossless(encoding))
    except UnicodeError:
        raise MergeConflictError("it is not text") from None


def _meaning(node: Node | None) -> str | None:
    return None if node is None else json.dumps(node.value, sort_keys=True)


def _differences(old: Node | None, new: Node | None, path: _Path = ()) -> Iterator[_Path]:
    """Yield the innermost fields that differ. A list is one value, unless it is as long as it was."""
    if _meaning(old) == _meaning(new):
        return
    are_dicts = old and new and isinstance(old.value, dict) and isinstance(new.value, dict)
    are_lists = old and new and isinstance(old.value, list) and isinstance(new.value, list)
    if old and new and (are_dicts or (are_lists and len(old.value) == len(new.value))):
        for key in dict.fromkeys([*old.children, *new.children]):
            yield from _differences(old.children.get(key), new.children.get(key), (*path, key))
    else:
        yield path


def _revert_json(old: str, ours: str, theirs: str, old_root: Node, our_root: Node, their_root: Node) -> str:
    """Revert by fields, or by lines where that means the same, since it restores comments and layout too."""
    text = theirs
    their_changes = list(_differences(our_root, their_root))
    for path in _differences(old_root, our_root):
        # An item of a list has only its place to be known by, so it must be untouched.
        whole = next((path[: n + 1] for n, part in enumerate(path) if isinstance(part, int)), path)
        if _meaning(their_root.at(whole)) == _meaning(old_root.at(whole)):
            continue
        if any(other[: len(whole)] == whole[: len(other)] for other in their_changes):
            field = ".".join(map(str, whole)) or "at its top"
            raise MergeConflictError(f"the field {field} was changed by both")
        text = _restored(text, path, old, old_root.at(path))
    with suppress(MergeConflictError, ValueError):
        by_lines = revert_lines(old, ours, theirs)
        if _meaning(json_edit.parse(by_lines)) == _meaning(json_edit.parse(text)):
            return by_lines
    if _comments(old) != _comments(ours):
        raise MergeConflictError("the comments that the plan changed cannot be told apart from that")
    return text


def _comments(text: str) -> list[str]:
    return [found for found in re.findall(_STRING_OR_COMMENT, text) if found[0] == "/"]


def _restored(text: str, path: _Path, old: str, was: Node | None) -> str:
    if was is None:
        return json_edit.without_entry(text, path)
    root = json_edit.parse(text)
    spelling = old[was.opening : was.end]
    if now := root.at(path):
        return text[: now.opening] + spelling + text[now.end :]
    parent = root.at(path[:-1])
    assert parent, "or they would have changed it"
    offset, member = json_edit.append_edit(text, parent, str(path[-1]), None)
    return text[:offset] + spelling.join(member.rsplit("null", 1)) + text[offset:]
