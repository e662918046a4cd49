"""This parser reads the steps that a person or an agent has written in JSON.

Each complaint names the line.
"""

import os
import shlex
from pathlib import Path
from typing import Any

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans.data_model import ConflictError
from zerotui.features.plans.draft import MAX_FILE, PlanDraft
from zerotui.platform.user_files import decode, encoding_of, usual_ending
from zerotui.text import json_edit
from zerotui.text.strings import is_unicode, line_at, one_line, printable, suggestion

VERSION_LENGTH = 16
_MAX_FOR_EDITOR = 1 << 20
# Each kind of step, with the fields that it needs and those that it may have.
_FIELDS = {
    "mkdir": ((), ()),
    "move": (("to",), ("version",)),
    "write": (("content",), ()),
    "edit": ((), ("old", "new", "content", "version")),
    "run": ((), ()),
}


def read(draft: PlanDraft, text: str, name: str) -> str:
    """Add a file's steps to the draft, and return its title."""
    root = json_edit.read(text, name)
    top = {str(key).lower(): node for key, node in root.children.items()}
    if isinstance(root.value, dict) and (unknown := top.keys() - {"title", "steps"}):
        key = unknown.pop()
        line = line_at(text, top[key].start)
        raise ZerotuiError(f"{name}, line {line}: {key!r} is no part of a plan. Use title and steps.")
    if "steps" not in top or not isinstance(top["steps"].value, list):
        raise ZerotuiError(f'{name}, line 1: a plan is {{"title": "…", "steps": [{{"mkdir": "docs"}}, …]}}.')
    for node in top["steps"].children.values():
        try:
            add(draft, _checked(node))
        except (ZerotuiError, OSError) as error:
            cause = str(getattr(error, "strerror", error))
            ending = "" if cause.endswith((".", "?")) else "."
            kind = RefusedError if isinstance(error, RefusedError) else ZerotuiError
            raise kind(f"{name}, line {line_at(text, node.start)}: {cause}{ending}") from None
    return one_line(str(top["title"].value or "") if "title" in top else "", 200) or Path(name).stem


def _checked(node: json_edit.Node) -> dict[str, str]:
    given: dict[str, Any] = node.value if isinstance(node.value, dict) else {}
    fields = {name.lower(): value for name, value in given.items()}
    if len(kinds := fields.keys() & _FIELDS.keys()) != 1:
        raise ZerotuiError(f"a step needs exactly one of: {', '.join(_FIELDS)}")
    kind = kinds.pop()
    needed, optional = _FIELDS[kind]
    for name, value in fields.items():
        if name not in (kind, *needed, *optional):
            advice = suggestion(name, (*needed, *optional))
            raise ZerotuiError(f"{name!r} is no part of {kind}. {advice}".strip())
        if not isinstance(value, str) or not (is_unicode(value) or name in (kind, "to")):
            raise ZerotuiError(f"{name} must be text, in quotes")
    if missing := [name for name in needed if name not in fields]:
        raise ZerotuiError(f"{kind} needs {missing[0]!r}")
    if kind == "edit" and fields.keys() - {"edit", "version"} not in ({"old", "new"}, {"content"}):
        raise ZerotuiError("edit needs 'old' and 'new', or else the whole 'content'")
    return fields


def add(draft: PlanDraft, fields: dict[str, str]) -> None:
    if "run" in fields:
        if not fields["run"].strip() or "\0" in fields["run"] or not is_unicode(fields["run"]):
            raise ZerotuiError("run needs a shell command")
        draft.run(fields["run"])
        return
    kind = next(name for name in _FIELDS if name in fields)
    path = draft.tree.inside(fields[kind])
    if "version" in fields and _version_of(draft, path) != fields["version"]:
        raise ConflictError(path, "is no longer at that version. View it again")
    if kind == "mkdir":
        draft.mkdir(path)
    elif kind == "move":
        name = path.rpartition("/")[2] if fields["to"].endswith("/") else ""
        draft.move(path, draft.tree.inside(fields["to"] + name))
    elif kind == "write":
        draft.write(path, _within_limit(path, fields["content"].encode()))
    else:
        old = draft.content(path)
        new = _edited(path, old, fields)
        if new != old:
            draft.edit(path, _within_limit(path, new))


def add_copy(draft: PlanDraft, fields: dict[str, str], editor: list[str]) -> str:
    """Add a step in which a desktop editor saves an edited copy of a file. Return the plan's title."""
    source, path = draft.tree.inside(fields["from"]), draft.tree.inside(fields["to"])
    data = draft.content(source)
    if len(data) > _MAX_FOR_EDITOR:
        raise ConflictError(source, f"is larger than the {_MAX_FOR_EDITOR >> 20} MB that an editor is given")
    if not is_unicode(fields["new"]):
        raise ZerotuiError("The new text is not UTF-8.")
    if not fields["old"]:
        text = decode(data, Path(source)).removesuffix("\n").removesuffix("\r")
        added = fields["new"].removesuffix("\n") + "\n"
        fields = {"content": f"{text}\n{added}" if text else added}
    command = shlex.join([*editor, os.path.join(draft.tree.root, source)])
    original = draft.leave(source).digest
    note = f"by {os.path.basename(editor[0])}"
    draft.write(path, _edited(source, data, fields), editor=command, original=original, note=note)
    notes = draft.body.notes
    notes.append(f"It runs {printable(command)}, edits the text there, and presses the keys for Save As.")
    notes.append("Keep your hands off the keyboard and mouse meanwhile: any input stops it.")
    return f"Edit {one_line(source)} in {one_line(os.path.basename(editor[0]))}, and save a copy"


def _version_of(draft: PlanDraft, path: str) -> str:
    """Return a file's version as `plan view` shows it."""
    return draft.version(path, whole=draft.version(path).size <= MAX_FILE).digest[:VERSION_LENGTH]


def _within_limit(path: str, data: bytes) -> bytes:
    if len(data) > MAX_FILE:
        raise ConflictError(path, f"would be larger than {MAX_FILE >> 20} MB, the most that can be written")
    return data


def _edited(path: str, data: bytes, fields: dict[str, str]) -> bytes:
    """Return a file's bytes after an edit. It keeps its encoding and its line ends."""
    mark, encoding = encoding_of(data)
    text = decode(data, Path(path))
    ending = usual_ending(text)

    def fitted(name: str) -> str:
        return fields[name].replace("\r\n", "\n").replace("\n", ending)

    if "content" in fields:
        return mark + fitted("content").encode(encoding)
    if not fields["old"]:
        raise ZerotuiError("old is empty. Give the text to replace, or the whole 'content'")
    # In a file of mixed line ends, that part may have the other kind.
    old, new = (fitted("old"), fitted("new")) if fitted("old") in text else (fields["old"], fields["new"])
    if old not in text:
        raise ConflictError(path, "does not have the old text. View it again")
    if text.count(old) > 1:
        raise ConflictError(path, "has the old text more than once. Give more of what surrounds it")
    return mark + text.replace(old, new).encode(encoding)
