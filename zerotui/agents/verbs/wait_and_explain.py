"""These verbs wait on a pane and explain its state."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents import schema
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.schema import Explanation, WaitResult
from zerotui.agents.turns.service import Turns
from zerotui.agents.verbs.messages import SECTION, time_limit
from zerotui.errors import UsageError, ZerotuiError
from zerotui.mux import output_waits
from zerotui.mux.pane import Pane
from zerotui.mux.verbs import panes
from zerotui.platform.deadlines import deadline
from zerotui.protocol.wire import AgentState
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Arg, Opt, Risk, Target, Timeout, verb
from zerotui.text.strings import table

_TOOLS_SECONDS = deadline("mcp_tools", 15.0)  # for an MCP server to list its tools
_TOOLS_TAKEN_SECONDS = 0.5  # for the CLI to take in that list
MILLISECONDS = Field(ge=0, le=10**9)


def timed_wait(pane: Pane, timeout: float | None) -> AbstractContextManager[None]:
    return time_limit(timeout, lambda: f"waiting on {pane.name!r}. See `zerotui read {pane.id}`.")


async def _for_state(
    monitor: PaneMonitor, delivery: DeliveryQueue, records: Turns, state: AgentState
) -> None:
    """Wait for a state. A turn that ends in sight is never `done`, yet a wait for `done` means it too."""
    pane, agent = monitor.pane, monitor.agent
    turns = agent.progress.turns if agent else 0
    while True:
        has_finished = agent is not None and agent.progress.turns != turns and pane.state == "idle"
        is_there = pane.state == state or (state, pane.state) == ("idle", "done")
        is_there |= state == "done" and has_finished
        is_in_turn = pane.id in records.current or any(each.goes_on for each in records.paused_in(pane.id))
        has_more = is_in_turn or delivery.is_about_to_deliver(monitor)
        if is_there and not (state in ("idle", "done") and has_more):
            return
        if not pane.alive:
            raise output_waits.ended_error(pane, f"becoming {state}")
        is_for_good = monitor.limits.holding(agent) is not None or not has_more
        if pane.state == "error" and state in ("idle", "done") and is_for_good:
            raise ZerotuiError(f"{pane.name!r} stopped with an error: {monitor.summary}")
        await monitor.changed.wait()


def _show_outcome(outcome: WaitResult) -> str | None:
    value = outcome.get("match", outcome.get("exit_code"))
    return None if value is None else str(value)


@verb("wait", Risk.READS, EVERYONE, section=panes.SECTION, show=_show_outcome, tool="wait", open_to="guests")
async def wait(
    monitors: PaneMonitors,
    delivery: DeliveryQueue,
    turns: Turns,
    permissions: Permissions,
    caller: Caller,
    /,
    target: Target,
    match: Annotated[str | None, Opt("Until this is on the screen or is printed.", "REGEX")] = None,
    idle_ms: Annotated[int | None, Opt("Until nothing is printed for this long.", "N"), MILLISECONDS] = None,
    exits: Annotated[bool, Opt("Until the program exits.", flag="--exit")] = False,
    until: Annotated[AgentState | None, Opt("Until the pane is in this state. idle accepts done.")] = None,
    timeout: Timeout = None,
) -> WaitResult:
    """Wait for text, quiet, an exit or a state. Prints the match or the exit code."""
    if [match is not None, idle_ms is not None, exits, until is not None].count(True) != 1:
        raise UsageError("Give exactly one of --match, --idle-ms, --exit and --until.")
    monitor = await monitors.find(target, caller)
    pane = monitor.pane
    with timed_wait(pane, timeout):
        if match is not None:
            return {"id": pane.id, "match": await output_waits.for_match(pane, match)}
        if exits:
            await pane.exited.wait()
            return {"id": pane.id, "exit_code": pane.exit_code}
        if until is None:
            await output_waits.for_quiet(pane, (idle_ms or 0) / 1000)
            return {"id": pane.id}
        awaits_turn = monitor.agent and until in ("idle", "done")
        with permissions.waiting(caller, monitor) if awaits_turn else nullcontext():
            await _for_state(monitor, delivery, turns, until)
    return {"id": pane.id, "state": pane.state}


def _add_evidence(found: Explanation, monitor: PaneMonitor, agent: Agent, delays: TurnDelays) -> None:
    pane = monitor.pane
    report, hook, reading = agent.report, agent.hooks.latest, agent.reading
    delay = delays.for_new_prompt(monitor, agent)
    found["profile"] = agent.profile.name
    said = (report["state"], report["kind"], report["message"]) if report else ()
    found["report"] = " ".join(filter(None, said)) or None
    found["hook"] = f"{hook.name}, {trio.current_time() - hook.at:.0f} s ago" if hook else None
    found["screen"] = f"{reading.state}: {reading.why}" if reading else None
    found["title"] = pane.emulator.reported.title.strip() or None
    found["input_box"] = None
    if reading and reading.box:
        found["input_box"] = "has a draft" if reading.box.text else "empty"
    found["question"] = monitor.question if pane.state == "blocked" else None
    found["messages"] = f"wait: {delay.reason}" if delay else "go in at once"
    found["limit"] = limit.message if (limit := monitor.limits.holding(agent)) else None
    found["background"] = pane.status.background
    found["queued"] = pane.status.queued
    found["auto_approve"] = pane.record.auto_approve


def _show_explanation(found: Explanation) -> str:
    def worded(value: object) -> object:
        if isinstance(value, bool):
            return "on" if value else "off"
        return "-" if value is None else value

    details = [
        (f"  {name.replace('_', ' ')}", worded(value))
        for name, value in found.items()
        if name not in ("id", "name", "state", "why", "source")
    ]
    return f"{found['name']} is {found['state']}: {found['why']}.\n{table(details)}"


@verb("explain", Risk.READS, EVERYONE, section=SECTION, show=_show_explanation, open_to="guests")
async def explain(
    monitors: PaneMonitors, delays: TurnDelays, caller: Caller, /, target: Target
) -> Explanation:
    """Print a pane's state, and the evidence for it."""
    monitor = await monitors.find(target, caller)
    pane = monitor.pane
    source, why = monitor.evidence.source, monitor.evidence.why
    found = Explanation(id=pane.id, name=pane.name, state=pane.state, source=source, why=why)
    if monitor.agent is None and pane.typed.pending:
        found["asks"] = "wait: a line has been typed and not entered"
    found["agent"] = pane.status.agent
    if monitor.agent and pane.alive:
        _add_evidence(found, monitor, monitor.agent, delays)
    return found


@verb(schema.TOOLS_LOADING, Risk.WRITES, EVERYONE, section=None, recorded=False, open_to="nobody")
async def tools_loading(
    monitors: PaneMonitors, caller: Caller, /, done: Annotated[bool, Arg("Whether they are ready.")]
) -> None:
    """Say that the caller's MCP server is starting, so that its first message waits for the tools."""
    if monitor := monitors.of(caller):
        await monitor.search()
        if agent := monitor.agent:
            agent.tools_loading = max(agent.tools_loading + (-1 if done else 1), 0)
            patience = _TOOLS_SECONDS if agent.tools_loading else _TOOLS_TAKEN_SECONDS
            agent.tools_due = trio.current_time() + patience
            monitor.look()
