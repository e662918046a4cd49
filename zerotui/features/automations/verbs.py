"""These verbs create, list, run, pause and remove automations."""

import time
from operator import itemgetter
from typing import Annotated

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.verbs.messages import Text, pane_argument
from zerotui.errors import RefusedError, UsageError
from zerotui.features.automations import schema
from zerotui.features.automations.schedule import parse, zone_named
from zerotui.features.automations.schema import AutomationRow, AutomationState
from zerotui.features.automations.service import ASSISTANT, Automation, AutomationScheduler
from zerotui.mux.dock_feed import MAX_CHAT_TEXT
from zerotui.mux.folder_finder import FolderFinder
from zerotui.mux.pane_tree import checked_name
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text import strings
from zerotui.text.strings import duration, one_line, seconds_in, shorten, table, without_controls

AutomationId = Annotated[str, Arg("An automation's id or name.", Ref("ID"), complete="automation ls")]

SECTION = "Workbench"
MAX_AUTOMATIONS = 200


def _describe(scheduler: AutomationScheduler, automation: Automation) -> AutomationRow:
    timing = automation.timing
    state: AutomationState = "due" if automation.due <= time.time() else "scheduled"
    if automation.is_paused:
        state = "paused"
    return {
        "id": automation.id,
        "name": automation.name,
        "schedule": automation.schedule,
        "zone": automation.zone,
        "target": automation.target,
        "pane": automation.pane,
        "text": automation.text,
        "state": state,
        "reason": scheduler.waiting.get(automation, "") if state == "due" else "",
        "next": None if automation.is_paused else timing.show(automation.due),
        "seconds": None if automation.is_paused else round(automation.due - time.time(), 1),
        "last": timing.show(automation.fired) if automation.fired else None,
        "firings": automation.firings,
        "outcome": automation.outcome,
    }


def _when(automation: AutomationRow) -> str:
    if automation["state"] == "scheduled" and automation["next"]:
        return f"{automation['next'][:16].replace('T', ' ')} (in {duration(automation['seconds'] or 0)})"
    return ": ".join(filter(None, (automation["state"], automation["reason"])))


def _show(found: list[AutomationRow]) -> str:
    rows = [
        (each["id"], each["schedule"], each["zone"], _when(each), each["target"], shorten(each["name"], 40))
        for each in found
    ]
    failed = (each for each in found if each["outcome"] not in ("", "sent"))
    failures = [f"{each['id']} last failed: {each['outcome']}" for each in failed]
    return "\n".join([table([("ID", "SCHEDULE", "ZONE", "NEXT", "TO", "NAME"), *rows]), *failures])


@verb(schema.CREATE_AUTOMATION, Risk.RUNS, PEOPLE, section=SECTION, show=itemgetter("id"), result="own ids")
async def create(
    mux: Mux,
    folders: FolderFinder,
    monitors: PaneMonitors,
    scheduler: AutomationScheduler,
    caller: Caller,
    /,
    schedule: Annotated[str, Arg("`every 30m`, `hourly`, `daily 09:00`, `weekdays 09:00` or cron.")],
    target: Annotated[str, pane_argument("A pane, or AI for the assistant.")],
    text: Text,
    zone: Annotated[
        str | None, Opt("A time zone such as Asia/Seoul. Yours by default.", "ZONE", flag="--tz")
    ] = None,
    name: Annotated[str | None, Opt("What to call it.", "NAME")] = None,
) -> AutomationRow:
    """Prompt a pane or the assistant on a schedule, and print the automation's id."""
    text = strings.replace_surrogates(without_controls(text)).strip("\n")
    if not text.strip() or len(text) > MAX_CHAT_TEXT:
        raise UsageError(f"A prompt needs 1 to {MAX_CHAT_TEXT:,} characters.")
    if len(await scheduler.automations.all()) >= MAX_AUTOMATIONS:
        raise RefusedError(f"There are {MAX_AUTOMATIONS} automations, the limit. Remove some.")
    zone = await trio.to_thread.run_sync(zone_named, zone, caller.environment)
    now = time.time()
    automation = Automation(
        name=checked_name(name) if name else shorten(one_line(text), 60),
        schedule=one_line(" ".join(schedule.split())),
        zone=zone,
        text=text,
        folder=folders.find(caller),
        target=ASSISTANT,
        created=now,
        due=parse(schedule, zone).after(now, now),
    )
    if target.upper() != ASSISTANT:
        monitor = await monitors.find(target, caller)
        pane = monitor.pane
        automation.pane = pane.id
        automation.is_for_agent = bool(monitor.agent or pane.record.agent or pane.record.last_agent)
        automation.target = f"{mux.tree.tab_of(pane).workspace.name}/{pane.name}"
    scheduler.environments[automation] = caller.environment
    await scheduler.automations.add(automation)
    scheduler.reconsider()
    return _describe(scheduler, automation)


@verb(schema.LIST_AUTOMATIONS, Risk.READS, EVERYONE, section=SECTION, show=_show, result="own ids")
async def ls(scheduler: AutomationScheduler, /) -> list[AutomationRow]:
    """List the automations, with each one's next time in its own zone."""
    return [_describe(scheduler, each) for each in await scheduler.automations.all()]


@verb("automation due", Risk.READS, EVERYONE, section=SECTION, show=_show, result="own ids")
async def due(
    scheduler: AutomationScheduler,
    /,
    within: Annotated[str, Opt("Also those that fire this soon, such as 2h.", "TIME")] = "0s",
) -> list[AutomationRow]:
    """List the automations that are due and have yet to fire, soonest first."""
    if (seconds := seconds_in(within)) is None:
        raise UsageError(f"--within takes a length of time such as 30m or 2d, not {within!r}.")
    in_order = sorted(await scheduler.automations.all(), key=lambda each: each.due)
    until = time.time() + seconds
    return [_describe(scheduler, each) for each in in_order if each.due <= until and not each.is_paused]


@verb(schema.RUN_AUTOMATION, Risk.RUNS, PEOPLE, section=SECTION, result="own ids")
async def run(scheduler: AutomationScheduler, /, name: AutomationId) -> AutomationRow:
    """Fire an automation now. Its schedule stays as it is."""
    automation = await scheduler.automations.find(name)
    await scheduler.fire_now(automation)
    return _describe(scheduler, automation)


async def _set_paused(scheduler: AutomationScheduler, name: str, *, is_paused: bool) -> AutomationRow:
    automation = await scheduler.automations.find(name)
    if automation.is_paused and not is_paused:
        automation.due = automation.timing.after(time.time(), automation.created)
    automation.is_paused = is_paused
    scheduler.reconsider()
    await scheduler.automations.save(automation)
    return _describe(scheduler, automation)


@verb(schema.PAUSE_AUTOMATION, Risk.WRITES, PEOPLE, section=SECTION, result="own ids")
async def pause(scheduler: AutomationScheduler, /, name: AutomationId) -> AutomationRow:
    """Keep an automation from firing."""
    return await _set_paused(scheduler, name, is_paused=True)


@verb(schema.RESUME_AUTOMATION, Risk.WRITES, PEOPLE, section=SECTION, result="own ids")
async def resume(scheduler: AutomationScheduler, /, name: AutomationId) -> AutomationRow:
    """Let a paused automation fire again, from its next time on."""
    return await _set_paused(scheduler, name, is_paused=False)


@verb(schema.REMOVE_AUTOMATION, Risk.WRITES, PEOPLE, section=SECTION, result="own ids")
async def remove(scheduler: AutomationScheduler, /, name: AutomationId) -> AutomationRow:
    """Remove an automation."""
    automation = await scheduler.automations.find(name)
    description = _describe(scheduler, automation)
    await scheduler.automations.remove(automation)
    scheduler.environments.pop(automation, None)
    scheduler.reconsider()
    return description
