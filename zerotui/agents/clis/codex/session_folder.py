"""This module finds the folder in which a Codex session works. Its process stays where it was started."""

from zerotui.platform import json_lines

_TAIL_BYTES = 4 << 20


def session_folder(transcript: str) -> str:
    entries = json_lines.read_backward(transcript, (b'"turn_context"',), _TAIL_BYTES)
    last_turn = next((entry for entry in entries if entry.get("type") == "turn_context"), None)
    folder: str = (last_turn or json_lines.first_entry(transcript))["payload"]["cwd"]
    return folder
