"""Gemini CLI's hooks describe a call that waits for approval in ``details``."""

from collections.abc import Mapping
from typing import Any

# These are sent beside the diff, which says the same.
_BESIDE_A_DIFF = ("originalContent", "newContent", "isModifying", "fileName", "type", "title")


def tool_arguments(payload: Mapping[str, Any]) -> dict[str, Any] | None:
    details = payload.get("details")
    # Of other calls, it leaves out the arguments.
    if not (isinstance(details, dict) and details.keys() & {"fileDiff", "command", "prompt"}):
        return None
    left_out = _BESIDE_A_DIFF if details.get("fileDiff") else ("type", "title", "rootCommand")
    return {name: value for name, value in details.items() if name not in left_out}
