"""Waiting on a pane, and explaining its state."""

from contextlib import nullcontext
from typing import Annotated, Any

import trio
from pydantic import Field

from zerotui.agents.agent import Agent
from zerotui.agents.limits import Limits
from zerotui.agents.post import Post
from zerotui.agents.readiness import hold_on
from zerotui.agents.roster import Roster
from zerotui.agents.verbs.messaging import SECTION, within
from zerotui.agents.watch import Watch
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import table
from zerotui.core.verbs import EVERYONE, Arg, Opt, Risk, Target, Timeout, verb
from zerotui.core.wire import AgentState
from zerotui.mux import waiting
from zerotui.mux.verbs import panes

_TOOLS_SECONDS, _TOOLS_TAKEN_SECONDS = 15.0, 0.5


async def _for_state(watch: Watch, post: Post, state: AgentState) -> None:
    """A turn that ends in sight is never `done`, yet it is what a wait for `done` means."""
    pane, agent = watch.pane, watch.agent
    turns = agent.progress.turns if agent else 0
    while True:
        has_finished = agent is not None and agent.progress.turns != turns and pane.state == "idle"
        is_there = (
            pane.state == state
            or (state, pane.state) == ("idle", "done")
            or (state == "done" and has_finished)
        )
        if is_there and not (state in ("idle", "done") and post.is_about_to_deliver(watch)):
            return
        if not pane.alive:
            raise waiting.ended(pane, f"becoming {state}")
        if pane.state == "error" and state in ("idle", "done") and not post.is_about_to_deliver(watch):
            raise ZerotuiError(f"{pane.name!r} stopped with an error: {watch.summary}")
        await watch.changed.wait()


def _show_outcome(outcome: dict[str, Any]) -> str | None:
    value = outcome.get("match", outcome.get("exit_code"))
    return None if value is None else str(value)


@verb("wait", Risk.READS, EVERYONE, section=panes.SECTION, show=_show_outcome, tool="wait")
async def wait(
    roster: Roster,
    post: Post,
    limits: Limits,
    caller: Caller,
    /,
    target: Target,
    match: Annotated[str | None, Opt("Until this is on the screen or is printed.", "REGEX")] = None,
    idle_ms: Annotated[
        int | None, Opt("Until nothing is printed for this long.", "N"), Field(ge=0, le=10**9)
    ] = None,
    exits: Annotated[bool, Opt("Until the program exits.", flag="--exit")] = False,
    until: Annotated[AgentState | None, Opt("Until the pane is in this state. idle accepts done.")] = None,
    timeout: Timeout = None,
) -> dict[str, Any]:
    """Wait for text, quiet, an exit or a state. Prints the match or the exit code."""
    if [match is not None, idle_ms is not None, exits, until is not None].count(True) != 1:
        raise UsageError("Give exactly one of --match, --idle-ms, --exit and --until.")
    watch = await roster.find(target, caller)
    pane = watch.pane
    with within(timeout, lambda: f"waiting on {pane.name!r}. See `zerotui read {pane.id}`."):
        if match is not None:
            return {"id": pane.id, "match": await waiting.for_match(pane, match)}
        if exits:
            await pane.exited.wait()
            return {"id": pane.id, "exit_code": pane.exit_code}
        if until is None:
            await waiting.for_quiet(pane, (idle_ms or 0) / 1000)
            return {"id": pane.id}
        with limits.waiting(caller, watch) if until in ("idle", "done") and watch.agent else nullcontext():
            await _for_state(watch, post, until)
    return {"id": pane.id, "state": pane.state}


def _evidence_of(watch: Watch, agent: Agent) -> dict[str, Any]:
    report, hook, reading = agent.report, agent.hooks.latest, agent.reading
    hold = hold_on(agent, watch.pane.typed, trio.current_time())
    return {
        "profile": agent.profile.name,
        "report": report and " ".join(filter(None, (report["state"], report["kind"], report["message"]))),
        "hook": hook and f"{hook.name}, {trio.current_time() - hook.at:.0f} s ago",
        "screen": reading and f"{reading.state}: {reading.why}",
        "title": watch.pane.emulator.reported.title.strip() or None,
        "input_box": reading and reading.box and ("has a draft" if reading.box.text else "empty"),
        "question": watch.question if watch.pane.state == "blocked" else None,
        "messages": f"wait: {hold.reason}" if hold else "go in at once",
        "queued": watch.pane.status.queued,
        "auto_approve": watch.pane.record.auto_approve,
    }


def _show_explanation(found: dict[str, Any]) -> str:
    def worded(value: object) -> object:
        return "-" if value is None else ("off", "on")[value] if isinstance(value, bool) else value

    details = [
        (f"  {name.replace('_', ' ')}", worded(value))
        for name, value in found.items()
        if name not in ("id", "name", "state", "why", "source")
    ]
    return f"{found['name']} is {found['state']}: {found['why']}.\n{table(details)}"


@verb("explain", Risk.READS, EVERYONE, section=SECTION, show=_show_explanation)
async def explain(roster: Roster, caller: Caller, /, target: Target) -> dict[str, Any]:
    """Print a pane's state, and the evidence for it."""
    watch = await roster.find(target, caller)
    pane, evidence = watch.pane, watch.evidence
    found = {
        "id": pane.id,
        "name": pane.name,
        "state": pane.state,
        "source": evidence.source,
        "why": evidence.why,
    }
    if watch.agent is None and pane.typed.pending:
        found["asks"] = "wait: a line has been typed and not entered"
    return {
        **found,
        "agent": pane.status.agent,
        **(_evidence_of(watch, watch.agent) if watch.agent and pane.alive else {}),
    }


@verb("tools-loading", Risk.WRITES, EVERYONE, section=None, recorded=False)
async def tools_loading(
    roster: Roster, caller: Caller, /, done: Annotated[bool, Arg("Whether they are ready.")]
) -> None:
    """Say that the caller's MCP server is starting, so that its first message waits for the tools."""
    if watch := roster.of(caller):
        await watch.search()
        if watch.agent:
            watch.agent.tools_due = trio.current_time() + (_TOOLS_TAKEN_SECONDS if done else _TOOLS_SECONDS)
            watch.look()
