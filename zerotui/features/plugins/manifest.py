"""This module reads and checks a plugin's ``manifest.json``."""

import re
from pathlib import Path
from typing import cast

from zerotui.errors import ZerotuiError
from zerotui.features.plugins.schema import PluginManifest
from zerotui.platform import user_files
from zerotui.text import json_edit
from zerotui.text.strings import one_line, replace_surrogates

NAME = "manifest.json"
_MAX_BYTES = 64 << 10
_LENGTHS = {"id": 100, "name": 80, "entry": 400, "version": 40, "icon": 16, "description": 1000}
is_id = re.compile(r"[a-z0-9][a-z0-9-]{0,62}").fullmatch


def read(path: Path) -> PluginManifest:
    data = user_files.read_bytes(path)
    if len(data) > _MAX_BYTES:
        raise ZerotuiError(f"{NAME} is larger than {_MAX_BYTES >> 10} KB, the limit. Shorten it.")
    fields = _fields(user_files.decode(data, Path(NAME)))
    if not is_id(fields["id"]):
        found = f"the id {fields['id']!r}" if fields["id"] else 'no "id"'
        raise ZerotuiError(
            f"{NAME} has {found}. Give it 1 to 63 lowercase letters, digits or hyphens, with no hyphen first."
        )
    if not fields["name"]:
        raise ZerotuiError(f'{NAME} has no "name". Add one.')
    entry = fields["entry"].removeprefix("./") or "index.html"
    if not entry.lower().endswith(".html") or "\\" in entry or {"", ".."} & set(entry.split("/")):
        raise ZerotuiError(
            f"{NAME} has the entry {entry!r}. Name an .html file in the plugin's folder, as in ui/index.html."
        )
    return cast(PluginManifest, fields | {"entry": entry})


def _fields(text: str) -> dict[str, str]:
    """Return the known fields. Their names may be in any case, as for AgentZero."""
    text = re.sub(r"\r\n?", "\n", text)
    root = json_edit.read(text, NAME)
    if not isinstance(root.value, dict):
        raise ZerotuiError(f'{NAME} must hold an object, such as {{"id": "hello", "name": "Hello"}}.')
    fields = dict.fromkeys(_LENGTHS, "")
    for key, node in root.children.items():
        if (name := str(key).strip().lower()) not in fields or node.value is None:
            continue
        if fields[name]:
            raise ZerotuiError(f"{NAME} gives {name!r} twice. Keep one.")
        # As it is written, or 1.10 would be 1.1.
        is_number = name == "version" and type(node.value) in (int, float)
        value = text[node.opening : node.end] if is_number else node.value
        if not isinstance(value, str):
            raise ZerotuiError(f"{NAME}: {name!r} must be a text. Put it in double quotes.")
        fields[name] = one_line(replace_surrogates(value.strip()), _LENGTHS[name])
    return fields
