"""This writes approved lessons into a basic-memory folder, whose own sync takes them in. It blocks."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.features.memory.storage.rows import Memory
from zerotui.platform.user_files import read_text, replace_file

_MAX_NOTE = 1 << 20


def _text(memory: Memory, folder: str, marker: str) -> str:
    fields = {
        "title": memory.heading,
        "type": "note",
        "permalink": f"{folder}/{memory.id}",
        "tags": memory.tag_list,
        marker: True,
        "aos_memory_id": memory.id,
        "aos_type": memory.type,
        "aos_evidence_level": memory.evidence,
        "aos_status": memory.status,
        "aos_scope": memory.scope,
    }
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    warning = "" if memory.is_approved else f"This lesson is {memory.status}. Do not rely on it.\n\n"
    applies = f"\nWhen: {memory.applies}\n" if memory.applies else ""
    return f"---\n{front}---\n\n{warning}{memory.body}\n{applies}"


def publish(vault: Path, memory: Memory, rules: Mapping[str, Any]) -> None:
    """Write a memory's note. A note without the marker is a person's, and is left alone."""
    if not vault.is_dir():
        raise ZerotuiError(f"{vault} is not a folder. Check basic_memory_folder.")
    path = vault / rules["folder"] / f"{memory.id}.md"
    marker_line = rf"(?mi)^{re.escape(rules['marker'])}: *true\s*$"
    if path.exists() and not re.search(marker_line, read_text(path, _MAX_NOTE)):
        raise ZerotuiError(f"{path} is not zerotui's note, so it stays as it is.")
    if path.exists() or memory.is_approved:
        replace_file(path, _text(memory, rules["folder"], rules["marker"]).encode(), 0o644)
