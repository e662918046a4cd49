"""``/undo`` takes back the plans of a conversation's latest turn that changed files."""

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.history import said_and_answered
from zerotui.features.plans import operations
from zerotui.features.plans.service import PlanService
from zerotui.runtime.callers import Caller
from zerotui.text.strings import listing, one_line, shorten


async def undo_turn(
    plans: PlanService, conversation: Conversation, person: Caller, skips: bool, flag: str
) -> str:
    """Undo the latest turn that changed files, and return words on that.

    With a conflict, it changes nothing, unless it ``skips``. ``flag`` is how the person asks for that.
    """
    in_effect = {each["id"] for each in await plans.perform(operations.LIST, None, None) if each["in_effect"]}
    while conversation.changes:
        turn = conversation.changes[-1]
        turn.plans = [each for each in turn.plans if each[0] in in_effect]
        if turn.plans:
            break
        await conversation.save(conversation.changes.pop())
    else:
        raise ZerotuiError(
            "There is nothing to undo in this conversation. `zerotui plan ls` lists all plans."
        )
    remedy = f"{flag} leaves those, and undoes the rest."
    if not skips:  # each file's last plan is the one that later work can be in the way of
        last_plans = {subject: name for name, subject in turn.plans}.values()
        if conflicts := [each for name in last_plans for each in await _conflicts(plans, name)]:
            raise RefusedError("\n".join(["Nothing was undone.", *conflicts, remedy]))
    undone: list[str] = []
    notes: list[str] = []
    try:
        while turn.plans:
            name, subject = turn.plans[-1]
            try:
                notes += await _take_back(plans, person, name, skips=skips)
                undone.append(subject)
            except RefusedError:
                if not (conflicts := await _conflicts(plans, name)):
                    raise
                if not skips:
                    raise RefusedError("\n".join([*conflicts, remedy])) from None
                notes += [f"Skipped: {each}" for each in conflicts]
            turn.plans.pop()
        conversation.changes.pop()
    finally:
        undone = list(dict.fromkeys(reversed(undone)))
        if undone:
            said = f"I have undone your changes to {listing(undone, 20)}."
            conversation.history.add(said_and_answered(said, "Noted."))
        await conversation.save(turn)
        await conversation.end_cycle()
    request = shorten(one_line(turn.request), 60)
    heading = f"Undid “{request}”: {listing(undone, 10)}." if undone else "Nothing was undone."
    ran = [f"What it ran stays as it ran: {listing(turn.commands)}"] if turn.commands else []
    return "\n".join([heading, *dict.fromkeys(notes), *ran])


async def _take_back(plans: PlanService, person: Caller, name: str, *, skips: bool) -> list[str]:
    arguments = operations.FollowUpArguments(plan=name, only=[], skip_conflicts=skips)
    plan = await plans.perform(operations.UNDO, None, arguments)
    result = await plans.apply(person, plan["id"], plan["digest"], lambda *_: None, is_news=False)
    if result["state"] != "succeeded":
        raise ZerotuiError(f"The undo of {name} did not succeed. {result['reason']}")
    kept = (f"{one_line(each['path'] or '')} {each['note']}." for each in plan["actions"] if each["note"])
    return [*kept, *plan["notes"]]


async def _conflicts(plans: PlanService, name: str) -> list[str]:
    arguments = operations.FollowUpArguments(plan=name, only=[], skip_conflicts=False)
    found = await plans.perform(operations.REHEARSE_UNDO, None, arguments)
    return [f"{each}." for each in found["conflicts"]]
