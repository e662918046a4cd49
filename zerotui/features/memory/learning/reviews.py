"""This words and answers reviews. Its callers see to it that only a person's answer gets here."""

from dataclasses import replace

from zerotui.errors import RefusedError, UsageError
from zerotui.features.memory import scope_lookup
from zerotui.features.memory.learning import lessons, scoring, turns
from zerotui.features.memory.learning.lessons import Changes
from zerotui.features.memory.retrieval import prompt_block
from zerotui.features.memory.schema import ReviewAnswer, ReviewData, ReviewResult, ReviewSubject
from zerotui.features.memory.storage.rows import Memory, MemoryReview, MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.text.strings import listing, one_line, shorten

MAX_IN_INBOX = 20
_AT_A_GLANCE = 400


def _answered(review: MemoryReview, result: ReviewResult, text: str) -> ReviewAnswer:
    return {"review": review.id, "result": result, "text": text, "memory_id": Memory.id_of(review.memory)}


def find(db: Transaction, given: str, expect: str | None = None) -> MemoryReview:
    """Return a review by its own id, or by that of its memory or turn.

    This refuses it unless its question still has the expected text.
    """
    found = []
    for kind, column in ((Memory, "memory"), (MemoryTurn, "turn")):
        if given.lower().startswith(kind.letter) and (row := db.by_id(kind, given)):
            found = db.find(MemoryReview, f"{column} = ?", row.number)
    review = found[0] if len(found) == 1 else db.get(MemoryReview, given)
    if expect is not None and expect not in as_data(db, review)["question"]:
        raise RefusedError(f"{review.id} now asks something else. Read it, and answer again.")
    return review


def _approved(db: Transaction, review: MemoryReview, memory: Memory) -> Memory:
    """Return what approving makes of the memory. The list shows this, and the answer stores it."""
    if review.kind == "reinforce":
        return scoring.reinforced(db, memory)
    if review.kind == "weaken":
        return scoring.weakened(db, memory)
    if review.kind == "retire":
        return replace(memory, status="archived")
    return replace(memory, status="active", used=db.now) if memory.status == "candidate" else memory


def _effect(db: Transaction, review: MemoryReview, memory: Memory) -> str:
    after = _approved(db, review, memory)
    if review.kind in ("create", "conflict"):
        effects = []
        if memory.status == "candidate":
            effects.append(f"recall {memory.id} {scope_lookup.describe_scope(memory.scope)}")
        if review.rival:
            effects.append(f"retire {Memory.id_of(review.rival)}, which {memory.id} replaces")
        return ", and ".join(effects)
    if not after.is_approved:
        return f"stop recalling {memory.id}, which becomes {after.status}"
    return f"{review.kind} {memory.id}: {scoring.difference(memory, after)}"


def _in_full(memory: Memory) -> str:
    """Return all of a memory that a prompt could get."""
    body = " ".join(memory.body.split())  # as there. Blank lines could push a part out of sight
    body = f"({len(body):,} characters) {body}" if len(body) > _AT_A_GLANCE else body
    applies = memory.applies and f"When: {memory.applies}"
    tags = memory.tags and f"Tags: {', '.join(memory.tag_list)}"
    return "\n".join(filter(None, (memory.title, body, applies, tags)))


def _about_turn(db: Transaction, review: MemoryReview) -> ReviewSubject:
    turn = db.get(MemoryTurn, review.turn)
    names = listing([memory.id for memory in turns.credited(db, turn)])
    effect = f"label {turn.id} a success, which " + (f"counts for {names}" if names else "drafts a lesson")
    lines = (
        f"Did this go well? {turn.host} was asked, {scope_lookup.describe_scope(turn.scope)}:",
        turn.asked,
        turn.summary and f"It said: {turn.summary}",
        turn.basis,
        f"Yes would {effect}. No labels it a failure.",
    )
    title = shorten(one_line(turn.asked), 80)
    return {"source": turn.host, "title": title, "effect": effect, "question": "\n".join(filter(None, lines))}


def _about_memory(db: Transaction, review: MemoryReview) -> ReviewSubject:
    memory = db.get(Memory, review.memory)
    rival = db.first(Memory, "number = ?", review.rival)
    effect = _effect(db, review, memory)
    lines = [f"Yes would {effect}.", "", _in_full(memory)]
    lines += ["", f"It may contradict {rival.id}:", _in_full(rival)] if rival else []
    lines += ["", f"Why: {review.basis}"] if review.basis else []
    return {
        "source": memory.source,
        "title": memory.heading,
        "effect": effect,
        "question": "\n".join(lines),
        "memory": prompt_block.as_data(db, memory),
        "rival": prompt_block.as_data(db, rival) if rival else None,
    }


def as_data(db: Transaction, review: MemoryReview) -> ReviewData:
    return {
        "id": review.id,
        "review_id": review.number,
        "kind": review.kind,
        "opened": review.opened,
        "memory_id": Memory.id_of(review.memory),
        "turn": MemoryTurn.id_of(review.turn),
        **(_about_turn if review.kind == "label" else _about_memory)(db, review),
    }


def for_inbox(db: Transaction) -> list[ReviewData]:
    """Return the inbox's reviews. A label that bears on no memory is not worth an interruption."""
    matters = "kind != 'label' OR turn IN (SELECT turn FROM credits) ORDER BY number LIMIT ?"
    return [as_data(db, review) for review in db.find(MemoryReview, matters, MAX_IN_INBOX)]


def _labelled(db: Transaction, review: MemoryReview, *, is_success: bool) -> ReviewAnswer:
    turn = db.get(MemoryTurn, review.turn)
    turns.label(db, turn, "success" if is_success else "failure")
    return _answered(review, "labelled", f"{turn.id} is a {turn.outcome}.")


def edit(db: Transaction, memory: Memory, changes: Changes) -> Memory:
    """Change a memory. A proposal stays one, and is compared anew.

    Other reviews were about the old text, and go stale.
    """
    edited = lessons.edit(db, memory, changes)
    if edited.status == "candidate" and (review := db.first(MemoryReview, "memory = ?", edited.number)):
        _renew(db, review, edited, lessons.rival_of(db, edited))
    return edited


def _renew(db: Transaction, review: MemoryReview, memory: Memory, rival: Memory | None) -> None:
    review.kind = "conflict" if rival else "create"
    review.rival = rival.number if rival else None
    review.version = memory.version + (rival.version if rival else 0)
    db.save(review)


def approve(
    db: Transaction, review: MemoryReview, changes: Changes | None = None, *, keeps_both: bool = False
) -> ReviewAnswer:
    changes = changes or {}
    has_changes = any(value is not None for value in changes.values())
    is_new = review.kind in ("create", "conflict")
    if has_changes and not is_new:
        raise UsageError(f"{review.id} is no new lesson, so it takes no changes. Use `zerotui memory edit`.")
    if review.kind == "label":
        return _labelled(db, review, is_success=True)
    memory = db.get(Memory, review.memory)
    rival = db.first(Memory, "number = ?", review.rival)
    is_stale = review.version != memory.version + (rival.version if rival else 0)
    memory = lessons.edit(db, memory, changes)
    if is_new and not keeps_both and (is_stale or has_changes or not rival):
        # A rival may have been approved meanwhile, or the new words may meet one.
        found = lessons.rival_of(db, memory)
        if is_stale or (found and found != rival):
            rival = found
            is_stale = True
    if is_stale and (not is_new or not (rival or memory.status == "candidate")):
        db.delete(review)
        return _answered(review, "stale", f"{memory.id} has changed since, so {review.id} is closed.")
    if is_stale and not keeps_both:
        _renew(db, review, memory, rival)
        cause = f"may contradict {rival.id}" if rival else "or its rival has changed"
        return _answered(review, "stale", f"{memory.id} {cause}. Read {review.id}, and answer again.")
    review.rival = None if keeps_both else review.rival
    effect = _effect(db, review, memory) or f"keep both {memory.id} and its rival"
    after = _approved(db, review, memory)
    db.delete(review)
    lessons.store(db, after)
    db.log_decision(after, review.kind, "approved", f"You chose to {effect}. {review.basis}")
    if not after.is_approved:
        lessons.close_reviews(db, after)
    if rival and not keeps_both:
        lessons.retire(db, rival, "superseded", f"By {memory.id}.")
    return _answered(review, "approved", f"Approved: {effect}.")


def reject(db: Transaction, review: MemoryReview, reason: str = "") -> ReviewAnswer:
    db.delete(review)
    if review.kind == "label":
        return _answered(review, "rejected", f"{MemoryTurn.id_of(review.turn)} stays without a label.")
    memory = db.get(Memory, review.memory)
    db.log_decision(memory, review.kind, "rejected", reason)
    if memory.status == "candidate":
        lessons.store(db, replace(memory, status="invalidated"))
        return _answered(review, "rejected", f"{memory.id} will not be recalled.")
    if review.kind == "retire":  # or it would be asked about again tomorrow
        expires = "" if db.has_expired(memory) else memory.expires
        lessons.store(db, replace(memory, used=db.now, expires=expires))
    return _answered(review, "rejected", f"{memory.id} stays as it is.")


def answer(db: Transaction, review: MemoryReview, is_yes: bool) -> ReviewAnswer:
    """Apply the inbox's yes or no."""
    if review.kind == "label":
        return _labelled(db, review, is_success=is_yes)
    return approve(db, review) if is_yes else reject(db, review)
