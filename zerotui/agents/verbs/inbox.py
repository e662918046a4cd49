"""These verbs list the inbox and let a person answer from it. No agent may approve anything."""

import time
from typing import Annotated, Literal

from pydantic import Field

from zerotui.agents import schema
from zerotui.agents.approvals import dialog_answers
from zerotui.agents.approvals.permissions import COMMANDS, DESKTOP
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.inbox import Inbox
from zerotui.agents.schema import AutoApprovalSwitch, InboxRow
from zerotui.agents.verbs.messages import SECTION
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, UsageError
from zerotui.mux.service import Mux
from zerotui.protocol.wire import InboxItem
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, Target, verb
from zerotui.text.strings import duration, one_line, printable, table

Item = Annotated[str, Arg("A pane, or an id from the inbox.", Ref("ITEM", is_pane=True), complete="inbox")]
Expected = Annotated[str | None, Opt("Refuse unless the question still has this text.", "TEXT")]


_OFFERS = {
    "approve": "To say yes: zerotui approve {}",
    "deny": "To give the turn up: zerotui deny {}",
    "continue": "To try now: zerotui continue {}",
    "handover": "To hand it over: zerotui handover {} --to KIND",
}


def _show_inbox(items: list[InboxItem]) -> str:
    if not items:
        return "Nobody needs you."
    now = time.time()
    rows = [
        (i["id"], i["name"], i["kind"], duration(now - i["since"]), i.get("workspace") or "-", i["summary"])
        for i in items
    ]
    heading, *lines = table([("ID", "NAME", "STATE", "FOR", "WORKSPACE", "ABOUT"), *rows]).split("\n")
    entries = (line + _all_that_it_asks(item) for line, item in zip(lines, items, strict=False))
    return "\n".join([heading, *entries])


def _all_that_it_asks(item: InboxItem) -> str:
    asks_more = (item["kind"] in ("blocked", "request") or "offers" in item) and item["question"] != item[
        "summary"
    ]
    lines = [f"│ {printable(line)}" for line in item["question"].split("\n")] if asks_more else []
    lines += [f"{number}. {one_line(label)}" for number, label in enumerate(item["options"], 1)]
    lines += [_OFFERS[offer].format(item["id"]) for offer in item.get("offers", ())]
    return "".join(f"\n    {line}" for line in lines)


@verb("inbox", Risk.READS, EVERYONE.strict, section=SECTION, show=_show_inbox, result="own ids")
async def inbox(items: Inbox, caller: Caller, /) -> list[InboxRow]:
    """List who is blocked, limited or done, and what else waits for you, with all that each asks."""
    # An agent must not read a lesson before a person has approved it.
    shown = (item for item in items.items() if not (caller.agent and item["kind"] == "memory"))
    return [{**item, "state": item["kind"]} for item in shown]


@verb(schema.APPROVE, Risk.RUNS, PEOPLE.strict, section=SECTION)
async def approve(items: Inbox, caller: Caller, /, item: Item, expect: Expected = None) -> None:
    """Say yes to an agent's dialog, this once, to a request or a review, or to continuing at a reset."""
    await items.decide(caller, item, True, expect)


@verb(schema.DENY, Risk.WRITES, PEOPLE, section=SECTION)
async def deny(items: Inbox, caller: Caller, /, item: Item, expect: Expected = None) -> None:
    """Say no to an agent's dialog, a request or a review, or give up a turn that a limit has stopped."""
    await items.decide(caller, item, False, expect)


@verb(schema.ANSWER, Risk.RUNS, PEOPLE, section=SECTION)
async def answer(
    items: Inbox,
    caller: Caller,
    /,
    target: Target,
    option: Annotated[int, Arg("The option's number, as the inbox lists it."), Field(ge=1)],
    expect: Expected = None,
) -> None:
    """Choose an option in an agent's dialog."""
    await dialog_answers.choose(await items.blocked_pane(caller, target, expect), option - 1)


@verb(schema.DISMISS, Risk.WRITES, PEOPLE, section=SECTION)
async def dismiss(items: Inbox, caller: Caller, /, item: Item) -> None:
    """Take an item out of the inbox without answering it, or cancel an auto-approval's countdown."""
    await items.dismiss(caller, item)


@verb("grant", Risk.RUNS, PEOPLE, section=SECTION)
async def grant(
    monitors: PaneMonitors,
    approvals: Approvals,
    caller: Caller,
    /,
    target: Target,
    revoke: Annotated[bool, Opt("Take the grant back.")] = False,
    desktop: Annotated[bool, Opt("The grant to click and type on the desktop instead.")] = False,
) -> None:
    """Let an agent start commands and type into shells."""
    monitor = await monitors.find(target, caller)
    agent = monitor.pane.record.maker or (monitor.agent.key if monitor.agent else None)
    if agent is None:
        raise UsageError(f"There is no agent in {monitor.pane.name!r}. See `zerotui ls`.")
    await approvals.decide((DESKTOP if desktop else COMMANDS).topic(agent), not revoke)


def _show_switch(result: AutoApprovalSwitch) -> str:
    allowed = ", ".join(result["allowed"])
    return f"Auto-approval is on for: {allowed}" if result["on"] else "Auto-approval is off."


@verb(schema.AUTO_APPROVE, Risk.RUNS, PEOPLE, section=SECTION, show=_show_switch)
async def auto_approve(
    mux: Mux,
    monitors: PaneMonitors,
    config: Config,
    caller: Caller,
    /,
    target: Target,
    switch: Annotated[Literal["on", "off"], Arg("on or off.")],
) -> AutoApprovalSwitch:
    """In one pane, approve the commands that match the setting `auto_approve`, each after a countdown."""
    monitor = await monitors.find(target, caller)
    pane = monitor.pane
    await config.reload()
    if switch == "on" and not config.settings.auto_approve:
        if any(edit.name == "auto_approve" for edit in config.holds.edits()):
            raise RefusedError(
                "The allow-list is empty until you approve its change in the inbox, or set it with "
                "`zerotui config set auto_approve`."
            )
        raise RefusedError(
            "The allow-list is empty. Fill it first, as in: zerotui config set auto_approve 'git status'"
        )
    pane.record.auto_approve = switch == "on"
    monitor.look()  # which ends a countdown
    mux.changed.fire()
    return {"id": pane.id, "on": pane.record.auto_approve, "allowed": config.settings.auto_approve}
