"""The gate. Its callers see to it that only a person's word gets here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.text import listing, one_line, shorten
from zerotui.memory import block, lessons, places, standing, turns
from zerotui.memory.bank import Bank
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.rows import Memory, Review, Turn

IN_INBOX = 20
_AT_A_GLANCE = 400


@dataclass(frozen=True)
class Answered:
    review: str
    result: str  # approved, rejected, labelled or stale
    text: str
    memory_id: str | None = None


def find(bank: Bank, given: str) -> Review:
    """By its own id, or by that of its memory or turn."""
    for kind, column in ((Memory, "memory"), (Turn, "turn")):
        row = bank.named(kind, given) if given.lower().startswith(kind.letter) else None
        if row and len(found := bank.find(Review, f"{column} = ?", row.number)) == 1:
            return found[0]
    return bank.get(Review, given)


def _approved(bank: Bank, review: Review, memory: Memory) -> Memory:
    """What approving makes of it. The list shows this, and the answer stores it."""
    if review.kind == "reinforce":
        return standing.reinforced(bank, memory, turns.record_of(bank, memory))
    if review.kind == "weaken":
        return standing.weakened(bank, memory)
    if review.kind == "retire":
        return replace(memory, status="archived")
    return replace(memory, status="active", used=bank.now) if memory.status == "candidate" else memory


def _effect(bank: Bank, review: Review, memory: Memory) -> str:
    after = _approved(bank, review, memory)
    if review.kind in ("create", "conflict"):
        admits = f"recall {memory.id} {places.worded(memory.scope)}" * (memory.status == "candidate")
        replaces = f"retire {Memory.id_of(review.rival)}, which {memory.id} replaces" * bool(review.rival)
        return ", and ".join(filter(None, (admits, replaces)))
    if after.status not in RECALLABLE:
        return f"stop recalling {memory.id}, which becomes {after.status}"
    return f"{review.kind} {memory.id}: {standing.difference(memory, after)}"


def _in_full(memory: Memory) -> str:
    """All of it that a prompt could get."""
    body = " ".join(memory.body.split())  # as there. Blank lines could push a part out of sight
    body = f"({len(body):,} characters) {body}" if len(body) > _AT_A_GLANCE else body
    lines = memory.title, body, f"When: {memory.applies}" * bool(memory.applies)
    return "\n".join(filter(None, [*lines, f"Tags: {', '.join(memory.tag_list)}" * bool(memory.tags)]))


def _about_turn(bank: Bank, review: Review) -> dict[str, Any]:
    turn = bank.get(Turn, review.turn)
    names = listing([memory.id for memory in turns.credited(bank, turn)])
    effect = f"label {turn.id} a success, which " + (f"counts for {names}" if names else "drafts a lesson")
    lines = (
        f"Did this go well? {turn.host} was asked, {places.worded(turn.scope)}:",
        turn.asked,
        turn.summary and f"It said: {turn.summary}",
    )
    return {
        "source": turn.host,
        "title": shorten(one_line(turn.asked), 80),
        "effect": effect,
        "question": "\n".join(
            filter(None, [*lines, turn.basis, f"Yes would {effect}. No labels it a failure."])
        ),
    }


def _about_memory(bank: Bank, review: Review) -> dict[str, Any]:
    memory = bank.get(Memory, review.memory)
    rival, effect = bank.first(Memory, "number = ?", review.rival), _effect(bank, review, memory)
    lines = [f"Yes would {effect}.", "", _in_full(memory)]
    lines += ["", f"It may contradict {rival.id}:", _in_full(rival)] if rival else []
    lines += ["", f"Why: {review.basis}"] if review.basis else []
    return {
        "source": memory.source,
        "title": memory.heading,
        "effect": effect,
        "question": "\n".join(lines),
        "memory": block.as_data(bank, memory),
        "rival": rival and block.as_data(bank, rival),
    }


def as_data(bank: Bank, review: Review) -> dict[str, Any]:
    return {
        "id": review.id,
        "review_id": review.number,
        "kind": review.kind,
        "opened": review.opened,
        "memory_id": Memory.id_of(review.memory),
        "turn": Turn.id_of(review.turn),
        **(_about_turn if review.kind == "label" else _about_memory)(bank, review),
    }


def for_inbox(bank: Bank) -> list[dict[str, Any]]:
    """A label that bears on no memory is not worth an interruption."""
    matters = "kind != 'label' OR turn IN (SELECT turn FROM credits) ORDER BY number LIMIT ?"
    return [as_data(bank, review) for review in bank.find(Review, matters, IN_INBOX)]


def _check_unchanged(bank: Bank, review: Review, expect: str | None) -> None:
    if expect is not None and expect not in as_data(bank, review)["question"]:
        raise RefusedError(f"{review.id} now asks something else. Read it, and answer again.")


def _labelled(bank: Bank, review: Review, *, is_success: bool) -> Answered:
    turn = bank.get(Turn, review.turn)
    turns.label(bank, turn, "success" if is_success else "failure")
    return Answered(review.id, "labelled", f"{turn.id} is a {turn.outcome}.")


def edit(bank: Bank, memory: Memory, changes: Mapping[str, str | None]) -> Memory:
    """A proposal stays one, and is compared anew. Other reviews were about the old text, and go stale."""
    edited = lessons.edit(bank, memory, changes)
    if edited.status == "candidate" and (review := bank.first(Review, "memory = ?", edited.number)):
        _renew(bank, review, edited, lessons.rival_of(bank, edited))
    return edited


def _renew(bank: Bank, review: Review, memory: Memory, rival: Memory | None) -> None:
    review.kind, review.rival = "conflict" if rival else "create", rival.number if rival else None
    review.version = memory.version + (rival.version if rival else 0)
    bank.save(review)


def approve(
    bank: Bank,
    review: Review,
    changes: Mapping[str, str | None] | None = None,
    *,
    keeps_both: bool = False,
    expect: str | None = None,
) -> Answered:
    _check_unchanged(bank, review, expect)
    has_changes, is_new = (
        any(x is not None for x in (changes or {}).values()),
        review.kind in ("create", "conflict"),
    )
    if has_changes and not is_new:
        raise UsageError(f"{review.id} is no new lesson, so it takes no changes. Use `zerotui memory edit`.")
    if review.kind == "label":
        return _labelled(bank, review, is_success=True)
    memory, rival = bank.get(Memory, review.memory), bank.first(Memory, "number = ?", review.rival)
    is_stale = review.version != memory.version + (rival.version if rival else 0)
    memory = lessons.edit(bank, memory, changes or {})
    if is_new and not keeps_both and (is_stale or has_changes or not rival):
        found = lessons.rival_of(
            bank, memory
        )  # one that has been approved meanwhile, or that the new words meet
        if is_stale or (found and found != rival):
            rival, is_stale = found, True
    if is_stale and (not is_new or not (rival or memory.status == "candidate")):
        bank.delete(review)
        return Answered(
            review.id, "stale", f"{memory.id} has changed since, so {review.id} is closed.", memory.id
        )
    if is_stale and not keeps_both:
        _renew(bank, review, memory, rival)
        cause = f"may contradict {rival.id}" if rival else "or its rival has changed"
        return Answered(
            review.id, "stale", f"{memory.id} {cause}. Read {review.id}, and answer again.", memory.id
        )
    review.rival = None if keeps_both else review.rival
    effect, after = (
        _effect(bank, review, memory) or f"keep both {memory.id} and its rival",
        _approved(bank, review, memory),
    )
    bank.delete(review)
    bank.note(lessons.store(bank, after), review.kind, "approved", f"You chose to {effect}. {review.basis}")
    if after.status not in RECALLABLE:
        lessons.close_reviews(bank, after)
    if rival and not keeps_both:
        lessons.retire(bank, rival, "superseded", f"By {memory.id}.")
    return Answered(review.id, "approved", f"Approved: {effect}.", memory.id)


def reject(bank: Bank, review: Review, reason: str = "", expect: str | None = None) -> Answered:
    _check_unchanged(bank, review, expect)
    if review.kind == "label":
        bank.delete(review)
        return Answered(review.id, "rejected", f"{Turn.id_of(review.turn)} stays without a label.")
    memory = bank.get(Memory, review.memory)
    bank.delete(review)
    bank.note(memory, review.kind, "rejected", reason)
    if memory.status == "candidate":
        lessons.store(bank, replace(memory, status="invalidated"))
        return Answered(review.id, "rejected", f"{memory.id} will not be recalled.", memory.id)
    if review.kind == "retire":  # or it would be asked about again tomorrow
        expires = "" if block.has_expired(bank, memory) else memory.expires
        lessons.store(bank, replace(memory, used=bank.now, expires=expires))
    return Answered(review.id, "rejected", f"{memory.id} stays as it is.", memory.id)


def answer(bank: Bank, review: Review, is_yes: bool, expect: str | None) -> Answered:
    """The inbox's yes or no."""
    if not is_yes and review.kind == "label":
        _check_unchanged(bank, review, expect)
        return _labelled(bank, review, is_success=False)
    return approve(bank, review, expect=expect) if is_yes else reject(bank, review, expect=expect)
