"""Gemini CLI's hooks describe a call that waits for approval in ``details``, and its result in words."""

import re
from collections.abc import Mapping
from typing import Any

# These are sent beside the diff, which says the same.
_BESIDE_A_DIFF = ("originalContent", "newContent", "isModifying", "fileName", "type", "title")
_OUTPUT_START = re.compile(r"(?:<[^>\n]*>\n)?Output: ")
_FAILURE = re.compile(r"^(?:Exit Code|Signal): \S+$", re.MULTILINE)
_ENDING_LENGTH = 2000


def tool_arguments(payload: Mapping[str, Any]) -> dict[str, Any] | None:
    details = payload.get("details")
    # Of other calls, it leaves out the arguments.
    if not (isinstance(details, dict) and details.keys() & {"fileDiff", "command", "prompt"}):
        return None
    left_out = _BESIDE_A_DIFF if details.get("fileDiff") else ("type", "title", "rootCommand")
    return {name: value for name, value in details.items() if name not in left_out}


def tool_outcome(response: Mapping[str, Any]) -> tuple[bool, str] | None:
    """Return whether a command worked, and its output, if the response is that of one that has ended."""
    said = response.get("llmContent")
    if not (isinstance(said, str) and _OUTPUT_START.match(said)):
        return None
    return not _FAILURE.search(said[-_ENDING_LENGTH:]), said
