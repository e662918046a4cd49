"""These functions add, propose, change and retire memories, and find those that resemble one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from zerotui.errors import RefusedError, UsageError
from zerotui.features.memory.learning.text_similarity import compare
from zerotui.features.memory.schema import EntryResult, MemoryStatus, ReviewKind
from zerotui.features.memory.storage import search_index
from zerotui.features.memory.storage.rows import Memory, MemoryReview
from zerotui.features.memory.storage.search_terms import terms_of, words_of
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.text.redaction import MARK
from zerotui.text.strings import suggestion

MAX_BODY, MAX_LINE, MAX_TAGS, MAX_WAITING = 2000, 200, 20, 200
_COMPARED, _REJECTIONS = 10, 300

Changes = Mapping[str, str | None]  # by the name of a memory's field. None leaves it as it is


class EnteredLesson(NamedTuple):
    """This says what became of a lesson that was added or proposed."""

    memory: Memory
    result: EntryResult
    review: MemoryReview | None = None


def _one_of(given: str, known: list[str], what: str) -> str:
    if (name := given.strip().lower()) not in known:
        raise UsageError(f"There is no {what} {given[:40]!r}. {suggestion(name, known)}")
    return name


def revised(db: Transaction, memory: Memory, changes: Changes) -> Memory:
    """Return a copy with the changes, checked and without secrets."""
    memory = replace(memory)
    given = {name: value for name, value in changes.items() if value is not None}
    if "body" in given:
        memory.body = db.clean_whole(given["body"], MAX_BODY, "A memory")
        if not any(words_of(memory.body.replace(MARK, ""))):
            secret = " A secret is never stored." if MARK in memory.body else ""
            raise UsageError(f"Say what to remember, in words.{secret}")
    for name in given.keys() & {"title", "applies", "category"}:
        setattr(memory, name, " ".join(db.clean_whole(given[name], MAX_LINE, "A title or condition").split()))
    if "tags" in given:
        tags = db.clean_whole(given["tags"], MAX_BODY, "The tags").lower().split(",")
        tags = [" ".join(tag.split()).lstrip("#") for tag in tags]
        memory.tags = ",".join(dict.fromkeys(filter(None, tags)))
        if len(memory.tag_list) > MAX_TAGS:
            raise UsageError(f"A memory can have {MAX_TAGS} tags.")
    if "type" in given:
        memory.type = _one_of(given["type"], list(db.policies["axes"]["types"]), "type")
    if "evidence" in given:
        memory.evidence = _one_of(given["evidence"], db.evidence_levels, "evidence level")
    if (day := given.get("expires")) is not None:
        try:
            memory.expires = day and date.fromisoformat(day.strip()[:10]).isoformat()
        except ValueError:
            raise UsageError(f"{day[:40]!r} is no date. Write it as 2030-01-31.") from None
    memory.scope = given.get("scope", memory.scope)
    return memory


def _terms(memory: Memory) -> list[str]:
    text = " ".join([memory.title, memory.body, memory.applies, memory.tags]).replace(MARK, "")
    terms = list(terms_of(text))
    return [*terms, search_index.ALWAYS_TERM] if "always" in memory.tag_list else terms


def store(db: Transaction, memory: Memory) -> Memory:
    """Save a memory. Every change goes through this, which keeps the index to what has been approved."""
    if before := db.first(Memory, "number = ?", memory.number):
        search_index.remove(db, "memory", before.scope, before.number)
        memory.version = before.version + 1
    memory.created = memory.created or db.now
    memory.used = memory.used or db.now
    db.save(memory)
    if memory.is_approved:
        search_index.add(db, "memory", memory.scope, memory.number, _terms(memory))
    if memory.is_approved or (before and before.is_approved):
        db.decided[memory.number] = memory
    return memory


def resembling(
    db: Transaction, memory: Memory, *, approved_only: bool = False
) -> tuple[Memory | None, Memory | None]:
    """Return a memory of its scope that says the same, or else a rival.

    The rival, which comes second, is the approved memory that it is likeliest to contradict.
    """
    rules = db.policies["promotion"]
    terms = _terms(memory)
    hits = search_index.search(db, "memory", [memory.scope], terms)[:_COMPARED]
    others = db.by_numbers(Memory, (hit.item for hit in hits))
    for status in () if approved_only else ("candidate", "invalidated"):
        latest = "status = ? AND scope = ? ORDER BY number DESC LIMIT ?"
        found = db.find(Memory, latest, status, memory.scope, _REJECTIONS)
        for other in (each for each in found if 0.5 < len(each.body) / len(memory.body) < 2):
            own = terms_of(other.body).keys()
            if 2 * len(own & terms) >= len(own):  # most of its terms are this one's too
                others.append(other)
    rivals = []
    for other in (each for each in others if each.number != memory.number):
        by_body, differs_in_passing = compare(other.body, memory.body)
        is_same = differs_in_passing and by_body >= rules["merge_similarity"]
        if is_same and memory.applies in ("", other.applies or memory.applies):
            return other, None
        by_title = compare(other.title, memory.title)[0] if other.title and memory.title else 0
        closeness = max(by_body, by_title)
        if other.is_approved and closeness >= rules["conflict_similarity"]:
            rivals.append((closeness, other.number, other))
    return None, max(rivals)[2] if rivals else None


def rival_of(db: Transaction, memory: Memory) -> Memory | None:
    """Return an approved memory that says the same, or may contradict it."""
    same, rival = resembling(db, memory, approved_only=True)
    return same or rival


def open_review(
    db: Transaction, kind: ReviewKind, memory: Memory, basis: str = "", rival: Memory | None = None
) -> MemoryReview:
    """Open a review, or renew it: a memory has one of each kind at most."""
    review = db.first(MemoryReview, "kind = ? AND memory = ?", kind, memory.number)
    review = review or MemoryReview(kind=kind, memory=memory.number, opened=db.now)
    review.rival = rival.number if rival else None
    review.basis = db.clean(basis, 500)
    review.version = memory.version + (rival.version if rival else 0)
    return db.save(review)


def close_reviews(db: Transaction, memory: Memory) -> None:
    """Close the reviews about a memory. A proposal that was its rival then stands by itself."""
    db.query("DELETE FROM reviews WHERE memory = ?", memory.number)
    for review in db.find(MemoryReview, "rival = ?", memory.number):
        db.delete(review)
        if (other := db.get(Memory, review.memory)).status == "candidate":
            open_review(db, "create", other, review.basis)


def propose(db: Transaction, memory: Memory, basis: str = "") -> EnteredLesson:
    """Put a lesson up for review. It changes no approved memory, and is not recalled."""
    same, rival = resembling(db, memory)
    if same and same.status == "invalidated":
        return EnteredLesson(same, "rejected before")
    if same:
        again = f"Also proposed by {memory.source}."
        if not db.query("SELECT 1 FROM rationales WHERE memory = ? AND basis = ?", same.number, again):
            db.log_decision(same, "duplicate", "merged", again)
        return EnteredLesson(same, "merged")
    if db.column("SELECT count(*) FROM memories WHERE status = 'candidate'")[0] >= MAX_WAITING:
        raise RefusedError(
            f"{MAX_WAITING} lessons wait for review already. The person must answer some first."
        )
    memory = store(db, replace(memory, status="candidate", evidence=db.evidence_levels[0], confidence="low"))
    review = open_review(db, "conflict" if rival else "create", memory, basis, rival)
    return EnteredLesson(memory, "proposed", review)


def vouched(db: Transaction, memory: Memory) -> Memory:
    evidence = memory.evidence or db.policies["promotion"]["typed_evidence"]
    confidence = "low" if evidence == db.evidence_levels[0] else "medium"
    return replace(memory, status="active", evidence=evidence, confidence=confidence, used=db.now)


def add(db: Transaction, memory: Memory) -> EnteredLesson:
    """Add a person's own words, which need no other approval."""
    is_stated = bool(memory.evidence)
    memory = vouched(db, memory)
    same, rival = resembling(db, memory)
    if same and same.is_approved:
        tags = ",".join(list(dict.fromkeys([*memory.tag_list, *same.tag_list]))[:MAX_TAGS])
        own = {name: getattr(memory, name) or getattr(same, name) for name in ("title", "applies", "expires")}
        kind = same.type if memory.type == Memory.type else memory.type
        same = replace(same, tags=tags, type=kind, **own)
        if is_stated or db.is_hypothesis(same):
            same = replace(same, evidence=memory.evidence, confidence=memory.confidence)
        memory = store(db, replace(same, body=memory.body))
        db.log_decision(memory, "duplicate", "merged", f"You said it again. It was: {same.body}")
        return EnteredLesson(memory, "merged")
    if same and same.status == "candidate":
        retire(db, same, "superseded", "You typed the same.")
    if same:
        rival = resembling(db, memory, approved_only=True)[1]
    db.log_decision(store(db, memory), "create", "typed")
    return EnteredLesson(memory, "added", open_review(db, "conflict", memory, rival=rival) if rival else None)


def retire(db: Transaction, memory: Memory, status: MemoryStatus, reason: str) -> Memory:
    """Stop recalling a memory. Its row and its history stay."""
    memory = store(db, replace(memory, status=status))
    close_reviews(db, memory)
    db.log_decision(memory, "retire", status, reason)
    return memory


def with_all_words(db: Transaction, words: str, scopes: Sequence[str]) -> list[Memory]:
    """Return the approved memories that have all these words, or the one with this id."""
    if words.lower().startswith(Memory.letter) and (named := db.by_id(Memory, words)):
        return [named] if named.is_approved else []
    terms = list(terms_of(words))
    hits = search_index.search(db, "memory", scopes, terms)
    return db.by_numbers(Memory, (hit.item for hit in hits if len(hit.terms) == len(terms)))


def restore(db: Transaction, memory: Memory) -> Memory:
    if memory.is_approved or memory.status == "candidate":
        raise RefusedError(f"{memory.id} is {memory.status}, so there is nothing to restore.")
    db.log_decision(memory, "restore", "active", f"It was {memory.status}.")
    memory = store(db, replace(memory, status="active", used=db.now))
    if rival := rival_of(db, memory):
        open_review(db, "conflict", memory, rival=rival)
    return memory


def edit(db: Transaction, memory: Memory, changes: Changes) -> Memory:
    if (edited := revised(db, memory, changes)) != memory:
        basis = f"It was: {memory.body}" if edited.body != memory.body else ""
        db.log_decision(store(db, edited), "edit", "edited", basis)
    return edited


def erase(db: Transaction, memory: Memory) -> None:
    blank = replace(memory, status="archived", title="", body="Erased.", applies="", tags="")
    close_reviews(db, store(db, blank))
    for table in ("rationales", "recalls", "credits"):
        db.query(f"DELETE FROM {table} WHERE memory = ?", memory.number)
    db.delete(memory)
    db.has_erased = True
