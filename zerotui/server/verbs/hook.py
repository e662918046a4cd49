"""An agent's hook tells the agent's state, and is a feature's way into its prompt."""

import json
from contextlib import suppress
from typing import Annotated

from zerotui.agents import processes
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.detection.tool_requests import HookPayload
from zerotui.agents.limits.accounts import account_of
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.verbs.messages import SECTION
from zerotui.config.config_file import Config
from zerotui.errors import UsageError
from zerotui.runtime.callers import Caller
from zerotui.runtime.features import installed_features, load
from zerotui.runtime.services import Services
from zerotui.runtime.store import StoreError
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb

_STATUS_LINE = "StatusLine"


async def _take_status_line(
    monitor: PaneMonitor, event: HookPayload, sender: int | None, services: Services
) -> None:
    """Note the size of an agent's context and its account's windows. The event says nothing of its state."""
    if monitor.agent is None:
        await monitor.search()
    if (agent := monitor.agent) is None:
        return
    if sender and processes.is_under_two_agents(sender, monitor.pane.pty.pid, services.get(Profiles)):
        return
    if isinstance(context := event.get("context_window"), dict):
        agent.hooks.window = context.get("context_window_size")
    account = account_of(agent.profile.name, processes.environment_of(agent.pid))
    quotas = services.get(Quotas)
    with suppress(StoreError):
        await quotas.load()
    quotas.take_hook(account, event)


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
    monitor = pane_monitors.of(caller)
    if event.get("hook_event_name") == _STATUS_LINE:
        if monitor:
            await _take_status_line(monitor, event, caller.pid, services)
        return None
    if monitor:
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
