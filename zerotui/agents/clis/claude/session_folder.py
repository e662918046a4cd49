"""This module finds the folder in which a Claude Code session works."""

import re
from pathlib import Path

from zerotui.platform import json_lines

_TAIL_BYTES = 4 << 20
_NAME_LENGTH = 200  # a longer name is cut, and a hash follows


def session_folder(transcript: str) -> str:
    """An entry's ``cwd`` follows the shell. Above it is the folder that the transcript is filed under."""
    filed_under = Path(transcript).parent.name[:_NAME_LENGTH]
    entries = json_lines.read_backward(transcript, (b'"cwd"',), _TAIL_BYTES)
    last = Path(next((entry["cwd"] for entry in entries if "cwd" in entry), ""))
    for folder in (*reversed(last.parents), last):
        if _filed_name(str(folder)) == filed_under:
            return str(folder)
    return ""


def _filed_name(folder: str) -> str:
    units = re.sub("[\U00010000-\U0010ffff]", "--", folder)  # JavaScript counts such a character as two
    return re.sub("[^a-zA-Z0-9]", "-", units)[:_NAME_LENGTH]
