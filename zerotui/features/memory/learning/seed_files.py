"""This reads lessons from a file: ours, Agent OS's seeds, or zzm-agent's ``semantic.json``. It blocks."""

import json
from pathlib import Path

from zerotui.errors import UsageError
from zerotui.platform.user_files import read_text
from zerotui.text import json_edit

SHIPPED = Path(__file__).with_name("seeds.json")
_MAX_FILE = 64 << 20
_NAMES = {
    "body": ("body", "text", "fact", "content", "title"),
    "title": ("title",),
    "applies": ("when_to_apply", "when"),
    "tags": ("tags",),
    "type": ("type",),
    "category": ("category",),
    "evidence": ("evidence_level",),
    "expires": ("revalidate_after",),
    "scope": ("scope",),
    "status": ("status",),
}


def _fields(entry: object, where: str) -> dict[str, str]:
    if not isinstance(entry, dict | str):
        raise UsageError(f'{where} must be a text, or an object such as {{"body": "..."}}.')
    given = {"body": entry} if isinstance(entry, str) else {name.lower(): x for name, x in entry.items()}
    if isinstance(tags := given.get("tags"), list):
        given["tags"] = ",".join(map(str, tags))
    fields = {
        ours: given[name] for ours, names in _NAMES.items() for name in reversed(names) if given.get(name)
    }
    if wrong := next((name for name, value in fields.items() if not isinstance(value, str)), None):
        raise UsageError(f"{where}: {wrong} must be a text.")
    if "body" not in fields:
        raise UsageError(f"{where} has no body.")
    return {name: value for name, value in fields.items() if (name, value) != ("title", fields["body"])}


def read(path: Path) -> list[dict[str, str]]:
    text = read_text(path, _MAX_FILE)
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):  # it may have comments. This reader is slower, and names the line
        found = json_edit.read(text, path).value
    if isinstance(found, dict):
        found = next((found[name] for name in found if name.lower() in ("memories", "facts")), None)
    if not isinstance(found, list):
        raise UsageError(f'{path} must hold a list of lessons, or {{"memories": [...]}}. See {SHIPPED}.')
    return [_fields(entry, f"{path}, lesson {number},") for number, entry in enumerate(found, 1)]
