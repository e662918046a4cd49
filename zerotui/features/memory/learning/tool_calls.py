"""This reads an agent's tool calls from its hook events, or from the trace that it reports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from zerotui.agents import cli_folders

MAX_CALLS = 200  # of one run. The latest count
_MAX_COMMAND, _MAX_ERROR = 400, 2000
_changes_files = re.compile("edit|write|replace|patch|task|agent", re.IGNORECASE).search


@dataclass(frozen=True)
class AgentToolCall:
    """A tool call is a command that an agent ran, or another act that may have changed files."""

    command: str  # empty for any other act that may have changed things, such as an edit
    worked: bool | None = None  # None unless the agent has said
    error: str = ""


def _outcome(event: Mapping[str, Any]) -> tuple[bool | None, object]:
    """Return whether the call worked, and its output. Some CLIs give only the output, which tells nothing."""
    given = event.get("tool_response")
    response = given if isinstance(given, dict) else {}
    if event.get("is_interrupt") or response.get("interrupted") or response.get("backgroundTaskId"):
        return None, ""
    if type(status := response.get("exit_code")) is int:
        return status == 0, response.get("output")
    if event.get("error"):
        return False, event["error"]
    for hooks in cli_folders.hook_modules():
        if outcome := hooks.tool_outcome(response):
            worked, output = outcome
            return worked, output
    return True if "stdout" in response else None, ""


def from_hook(event: Mapping[str, Any]) -> AgentToolCall | None:
    """Return the call that a hook's event tells of, or None for a tool that only looks."""
    given = event.get("tool_input")
    command = given.get("command") if isinstance(given, dict) else None
    if not isinstance(command, str):
        return AgentToolCall("") if _changes_files(str(event.get("tool_name"))) else None
    if len(command) > _MAX_COMMAND:
        return AgentToolCall("")
    worked, error = _outcome(event)
    has_error = worked is False and isinstance(error, str)
    return AgentToolCall(command, worked, str(error)[:_MAX_ERROR] if has_error else "")


def from_trace(trace: object) -> list[AgentToolCall]:
    """Read the contract's ``tool_trace``, which has no set shape. An unknown step counts as an act."""
    if not isinstance(trace, list):
        return []
    steps = (step if isinstance(step, dict) else {} for step in trace[-MAX_CALLS:])
    events = ({"tool_name": s.get("tool", "edit"), "tool_input": s, "tool_response": s} for s in steps)
    return list(filter(None, map(from_hook, events)))
