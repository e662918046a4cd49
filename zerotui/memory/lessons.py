"""A memory's life: how it comes in, what it resembles, and how it leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.redaction import MARK
from zerotui.core.text import suggestion
from zerotui.memory import index
from zerotui.memory.bank import Bank
from zerotui.memory.block import is_hypothesis
from zerotui.memory.likeness import compare
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.recall import ALWAYS
from zerotui.memory.rows import Memory, Review, ReviewKind, Status
from zerotui.memory.words import terms_of, words_of

MAX_BODY, MAX_LINE, MAX_TAGS, MAX_WAITING = 2000, 200, 20, 200
_COMPARED, _REJECTIONS = 10, 300


@dataclass(frozen=True)
class Entered:
    memory: Memory
    result: Literal["added", "proposed", "merged", "rejected before"]
    review: Review | None = None


def _one_of(given: str, known: list[str], what: str) -> str:
    if (name := given.strip().lower()) not in known:
        raise UsageError(f"There is no {what} {given[:40]!r}. {suggestion(name, known)}")
    return name


def revised(bank: Bank, memory: Memory, changes: Mapping[str, str | None]) -> Memory:
    """Checked, and without secrets. None leaves a field as it is."""
    memory, axes = replace(memory), bank.policies["axes"]
    given = {name: value for name, value in changes.items() if value is not None}
    if "body" in given:
        memory.body = bank.checked(given["body"], MAX_BODY, "A memory")
        if not any(words_of(memory.body.replace(MARK, ""))):
            secret = " A secret is never stored." * (MARK in memory.body)
            raise UsageError(f"Say what to remember, in words.{secret}")
    for name in given.keys() & {"title", "applies", "category"}:
        setattr(memory, name, " ".join(bank.checked(given[name], MAX_LINE, "A title or condition").split()))
    if "tags" in given:
        tags = bank.checked(given["tags"], MAX_BODY, "The tags").lower().split(",")
        memory.tags = ",".join(
            dict.fromkeys(filter(None, (" ".join(tag.split()).lstrip("#") for tag in tags)))
        )
        if len(memory.tag_list) > MAX_TAGS:
            raise UsageError(f"A memory can have {MAX_TAGS} tags.")
    if "type" in given:
        memory.type = _one_of(given["type"], list(axes["types"]), "type")
    if "evidence" in given:
        memory.evidence = _one_of(given["evidence"], axes["evidence"], "evidence level")
    if "expires" in given:
        try:
            memory.expires = (
                given["expires"] and date.fromisoformat(given["expires"].strip()[:10]).isoformat()
            )
        except ValueError:
            raise UsageError(f"{given['expires'][:40]!r} is no date. Write it as 2030-01-31.") from None
    memory.scope = given.get("scope", memory.scope)
    return memory


def _terms(memory: Memory) -> list[str]:
    text = " ".join([memory.title, memory.body, memory.applies, memory.tags]).replace(MARK, "")
    return [*terms_of(text), *[ALWAYS] * ("always" in memory.tag_list)]


def store(bank: Bank, memory: Memory) -> Memory:
    """Every change goes through this, which keeps the index to what has been approved."""
    if before := bank.first(Memory, "number = ?", memory.number):
        index.remove(bank, index.shelf_of("memory", before.scope), before.number)
        memory.version = before.version + 1
    memory.created, memory.used = memory.created or bank.now, memory.used or bank.now
    bank.save(memory)
    if memory.status in RECALLABLE:
        index.add(bank, index.shelf_of("memory", memory.scope), memory.number, _terms(memory))
    if memory.status in RECALLABLE or (before and before.status in RECALLABLE):
        bank.decided[memory.number] = memory
    return memory


def resembling(
    bank: Bank, memory: Memory, *, approved_only: bool = False
) -> tuple[Memory | None, Memory | None]:
    """In its scope: one that says the same, and else the approved one that it is likeliest to contradict."""
    rules, terms = bank.policies["promotion"], _terms(memory)
    hits = index.search(bank, [index.shelf_of("memory", memory.scope)], terms)[:_COMPARED]
    others = bank.several(Memory, (hit.item for hit in hits))
    for status in () if approved_only else ("candidate", "invalidated"):
        found = bank.find(
            Memory, "status = ? AND scope = ? ORDER BY number DESC LIMIT ?", status, memory.scope, _REJECTIONS
        )
        others += [
            each for each in found if 0.5 < len(each.body) / len(memory.body) < 2 and _has_most(each, terms)
        ]
    rivals = []
    for other in (each for each in others if each.number != memory.number):
        likeness = compare(other.body, memory.body)
        if (
            likeness.differs_in_passing
            and likeness.similarity >= rules["merge_similarity"]
            and memory.applies in ("", other.applies or memory.applies)
        ):
            return other, None
        by_title = compare(other.title, memory.title).similarity if other.title and memory.title else 0
        if (
            other.status in RECALLABLE
            and (similarity := max(likeness.similarity, by_title)) >= rules["conflict_similarity"]
        ):
            rivals.append((similarity, other.number, other))
    return None, max(rivals)[2] if rivals else None


def rival_of(bank: Bank, memory: Memory) -> Memory | None:
    """An approved one that says the same, or may contradict it."""
    same, rival = resembling(bank, memory, approved_only=True)
    return same or rival


def _has_most(memory: Memory, terms: list[str]) -> bool:
    own = terms_of(memory.body).keys()
    return 2 * len(own & terms) >= len(own)


def open_review(
    bank: Bank, kind: ReviewKind, memory: Memory, basis: str = "", rival: Memory | None = None
) -> Review:
    """One of each kind at most."""
    review = bank.first(Review, "kind = ? AND memory = ?", kind, memory.number) or Review(
        kind=kind, opened=bank.now
    )
    review.memory, review.rival, review.basis = (
        memory.number,
        rival.number if rival else None,
        bank.clean(basis, 500),
    )
    review.version = memory.version + (rival.version if rival else 0)
    return bank.save(review)


def close_reviews(bank: Bank, memory: Memory) -> None:
    """Those about it. A proposal that was its rival then stands by itself."""
    bank.query("DELETE FROM reviews WHERE memory = ?", memory.number)
    for review in bank.find(Review, "rival = ?", memory.number):
        bank.delete(review)
        if (other := bank.get(Memory, review.memory)).status == "candidate":
            open_review(bank, "create", other, review.basis)


def propose(bank: Bank, memory: Memory, basis: str = "") -> Entered:
    """It changes no approved memory, and is not recalled."""
    same, rival = resembling(bank, memory)
    if same and same.status == "invalidated":
        return Entered(same, "rejected before")
    if same:
        if not bank.query(
            "SELECT 1 FROM rationales WHERE memory = ? AND basis = ?",
            same.number,
            again := f"Also proposed by {memory.source}.",
        ):
            bank.note(same, "duplicate", "merged", again)
        return Entered(same, "merged")
    if bank.column("SELECT count(*) FROM memories WHERE status = 'candidate'")[0] >= MAX_WAITING:
        raise RefusedError(
            f"{MAX_WAITING} lessons wait for review already. The person must answer some first."
        )
    memory.status, memory.evidence, memory.confidence = (
        "candidate",
        bank.policies["axes"]["evidence"][0],
        "low",
    )
    store(bank, memory)
    return Entered(
        memory, "proposed", open_review(bank, "conflict" if rival else "create", memory, basis, rival)
    )


def vouched(bank: Bank, memory: Memory) -> Memory:
    evidence = memory.evidence or bank.policies["promotion"]["typed_evidence"]
    is_hint = evidence == bank.policies["axes"]["evidence"][0]
    return replace(
        memory, status="active", evidence=evidence, confidence="low" if is_hint else "medium", used=bank.now
    )


def add(bank: Bank, memory: Memory) -> Entered:
    """For a person's own words, which need no other approval."""
    is_stated = bool(memory.evidence)
    same, rival = resembling(bank, memory := vouched(bank, memory))
    if same and same.status in RECALLABLE:
        tags = ",".join(list(dict.fromkeys([*memory.tag_list, *same.tag_list]))[:MAX_TAGS])
        own = {name: getattr(memory, name) or getattr(same, name) for name in ("title", "applies", "expires")}
        kind = same.type if memory.type == Memory.type else memory.type
        same = replace(same, tags=tags, type=kind, **own)
        if is_stated or is_hypothesis(bank, same):
            same.evidence, same.confidence = memory.evidence, memory.confidence
        memory = store(bank, replace(same, body=memory.body))
        bank.note(memory, "duplicate", "merged", f"You said it again. It was: {same.body}")
        return Entered(memory, "merged")
    if same and same.status == "candidate":
        retire(bank, same, "superseded", "You typed the same.")
    if same:
        rival = resembling(bank, memory, approved_only=True)[1]
    bank.note(store(bank, memory), "create", "typed")
    return Entered(memory, "added", open_review(bank, "conflict", memory, rival=rival) if rival else None)


def retire(bank: Bank, memory: Memory, status: Status, reason: str) -> Memory:
    """Its row and its history stay."""
    memory = store(bank, replace(memory, status=status))
    close_reviews(bank, memory)
    bank.note(memory, "retire", status, reason)
    return memory


def matching(bank: Bank, words: str, scopes: Sequence[str]) -> list[Memory]:
    """The approved ones that have all these words, or the one with this id."""
    if words.lower().startswith(Memory.letter) and (named := bank.named(Memory, words)):
        return [named] * (named.status in RECALLABLE)
    terms = list(terms_of(words))
    hits = index.search(bank, [index.shelf_of("memory", scope) for scope in scopes], terms)
    return bank.several(Memory, (hit.item for hit in hits if len(hit.terms) == len(terms)))


def restore(bank: Bank, memory: Memory) -> Memory:
    if memory.status in (*RECALLABLE, "candidate"):
        raise RefusedError(f"{memory.id} is {memory.status}, so there is nothing to restore.")
    bank.note(memory, "restore", "active", f"It was {memory.status}.")
    memory = store(bank, replace(memory, status="active", used=bank.now))
    if rival := rival_of(bank, memory):
        open_review(bank, "conflict", memory, rival=rival)
    return memory


def edit(bank: Bank, memory: Memory, changes: Mapping[str, str | None]) -> Memory:
    if (edited := revised(bank, memory, changes)) != memory:
        bank.note(
            store(bank, edited), "edit", "edited", f"It was: {memory.body}" * (edited.body != memory.body)
        )
    return edited


def erase(bank: Bank, memory: Memory) -> None:
    close_reviews(
        bank, store(bank, replace(memory, status="archived", title="", body="Erased.", applies="", tags=""))
    )
    for table in ("rationales", "recalls", "credits"):
        bank.query(f"DELETE FROM {table} WHERE memory = ?", memory.number)
    bank.delete(memory)
    bank.has_erased = True
