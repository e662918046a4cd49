"""An agent's hook tells the agent's state, and is memory's way into its prompt."""

import json
from typing import Annotated, Any

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.verbs.messages import SECTION
from zerotui.errors import UsageError
from zerotui.features.memory.late import LateMemory
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb


@verb(
    "hook",
    Risk.WRITES,
    EVERYONE,
    section=SECTION,
    show=lambda reply: reply and json.dumps(reply),
    recorded=False,
)
async def hook(
    pane_monitors: PaneMonitors,
    memory: LateMemory,
    caller: Caller,
    /,
    payload: Annotated[str, Arg("The event, as JSON.", stdin=True)] = "-",
) -> dict[str, Any] | None:
    """Take an event from an agent's hook. It prints only what memory adds to a prompt, and never fails."""
    try:
        event = json.loads(payload)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise UsageError("A hook's event must be a JSON object.")
    if watch := pane_monitors.of(caller):
        await watch.search()
        watch.take_hook(event, caller.pid)
    if memory.is_on and (block := await memory.hosts.hear(caller, event)):
        return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": block}}
    return None
