"""An agent's hook tells the agent's state, and is a feature's way into its prompt."""

import json
from typing import Annotated

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.verbs.messages import SECTION
from zerotui.config.config_file import Config
from zerotui.errors import UsageError
from zerotui.runtime.callers import Caller
from zerotui.runtime.features import installed_features, load
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb


@verb(
    "hook",
    Risk.WRITES,
    EVERYONE,
    section=SECTION,
    show=lambda reply: reply and json.dumps(reply),
    recorded=False,
    open_to="nobody",
)
async def hook(
    pane_monitors: PaneMonitors,
    services: Services,
    config: Config,
    caller: Caller,
    /,
    payload: Annotated[str, Arg("The event, as JSON.", stdin=True)] = "-",
) -> dict[str, dict[str, str]] | None:
    """Take an event from an agent's hook. It prints only what memory adds to a prompt, and never fails."""
    try:
        event = json.loads(payload)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise UsageError("A hook's event must be a JSON object.")
    if monitor := pane_monitors.of(caller):
        await monitor.search()
        monitor.take_hook(event, caller.pid)
    listeners = [each for each in installed_features() if each.agent_hook and config.settings.is_on(each)]
    blocks = [
        await services.get(load(each.locate(each.agent_hook))).hear(caller, event) for each in listeners
    ]
    if context := "\n".join(filter(None, blocks)):
        return {
            "hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": context}
        }
    return None
