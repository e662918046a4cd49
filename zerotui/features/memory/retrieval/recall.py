"""This ranks memories and notes for a task. The same store and task always give the same order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from zerotui.features.memory.retrieval.task_classifier import ClassifiedTask
from zerotui.features.memory.schema import ContractSection, NoteKind
from zerotui.features.memory.storage import search_index
from zerotui.features.memory.storage.rows import IndexedNote, Memory
from zerotui.features.memory.storage.search_terms import terms_of
from zerotui.features.memory.storage.transaction import IN_LIST, Transaction

_WARNINGS = ("failure", "constraint")


@dataclass(frozen=True)
class TrackRecord:
    """A track record is how the runs went that credited a memory. Merely recalling it does not count."""

    observations: int = 0
    successes: int = 0
    quality: float = 0

    @property
    def success_rate(self) -> float:
        return self.successes / self.observations if self.observations else 0


@dataclass(frozen=True)
class RankedMemory:
    """This is a memory that bears on a task, with the parts of its score."""

    memory: Memory
    parts: dict[str, float]
    words: list[str]  # of the task
    bonus: float

    @property
    def relevance(self) -> float:
        return sum(self.parts.values()) * (1 + self.bonus)

    @property
    def score(self) -> float:
        return round(self.relevance * self.memory.decay, 4)

    @property
    def why(self) -> str:
        matched = {"words": f" ({', '.join(self.words)})"}
        terms = (f"{name} {value:.2f}{matched.get(name, '')}" for name, value in self.parts.items())
        factors = {"record": 1 + self.bonus, "decay": self.memory.decay}
        return " + ".join(terms) + "".join(f", × {name} {x:.2f}" for name, x in factors.items() if x != 1)

    def ranking(self) -> ContractSection:
        return {
            "memory_id": self.memory.id,
            "final_score": self.score,
            "parts": {name: round(value, 4) for name, value in self.parts.items()},
            "matched": self.words,
            "quality_bonus": round(self.bonus, 4),
            "decay_factor": self.memory.decay,
            "why": self.why,
        }


@dataclass(frozen=True)
class RankedNote:
    """This is a note that bears on a task, with the task's words that it has."""

    note: IndexedNote
    score: float
    words: list[str]


def records_of(db: Transaction, numbers: Iterable[int]) -> defaultdict[int, TrackRecord]:
    statement = f"""SELECT memory, count(*), sum(outcome = 'success' AND quality >= ?), avg(quality)
        FROM credits JOIN turns ON turn = number
        WHERE memory {IN_LIST} AND outcome != 'partial' AND confidence >= ? GROUP BY memory"""
    least_quality = db.policies["promotion"]["quality_threshold"]
    least_confidence = db.policies["outcome"]["min_auto_confidence"]
    rows = db.query(statement, least_quality, list(numbers), least_confidence)
    return defaultdict(TrackRecord, {number: TrackRecord(*rest) for number, *rest in rows})


def _parts(db: Transaction, memory: Memory, share: float, task: ClassifiedTask) -> dict[str, float]:
    rules = db.policies["retrieval"]
    tags = sum(bool(terms := terms_of(tag)) and terms.keys() <= task.terms.keys() for tag in memory.tag_list)
    shares = {
        "words": share,
        "tag": min(tags, rules["max_tags"]),
        "category": bool(memory.category) and memory.category == task.category,
        "domain": len(task.roles.keys() & memory.tag_list) / max(len(task.roles), 1),
        "warning": memory.type in _WARNINGS,
    }
    parts = {name: value * rules["weights"][name] for name, value in shares.items()}
    parts["always"] = rules["min_score"] if "always" in memory.tag_list else 0
    return {name: value for name, value in parts.items() if value}


def memories(
    db: Transaction, task: ClassifiedTask, scopes: Sequence[str], *, with_always: bool = False
) -> list[RankedMemory]:
    """Return all memories that share a word with the task, the best first."""
    rules = db.policies["retrieval"]
    hits = {hit.item: hit for hit in search_index.search(db, "memory", scopes, list(task.terms))}
    numbers = {*hits, *(search_index.tagged_always(db, scopes) if with_always else ())}
    records = records_of(db, numbers)
    weights = rules["quality_bonus_weights"]
    ranked = []
    for memory in db.by_numbers(Memory, numbers):
        if memory.status in rules["recall_statuses"]:
            hit = hits.get(memory.number)
            record = records[memory.number]
            bonus = weights["success_rate"] * record.success_rate
            bonus += weights["confidence"] * min(record.observations / 5, 1)
            words = [task.terms[term] for term in hit.terms] if hit else []
            parts = _parts(db, memory, hit.share if hit else 0, task)
            ranked.append(RankedMemory(memory, parts, words, min(bonus, rules["quality_bonus_cap"])))
    return sorted(ranked, key=lambda each: (-each.score, -each.memory.number))


def relevant(db: Transaction, task: ClassifiedTask, scopes: Sequence[str]) -> list[RankedMemory]:
    rules = db.policies["retrieval"]
    ranked = memories(db, task, scopes, with_always=True)
    return [each for each in ranked if each.relevance >= rules["min_score"]][: rules["top_k"]]


def notes(
    db: Transaction, task: ClassifiedTask, kind: NoteKind, scopes: Sequence[str], most: int
) -> list[RankedNote]:
    hits = search_index.search(db, kind, scopes, list(task.terms))[:most] if most else []
    return [
        RankedNote(db.get(IndexedNote, x.item), round(x.share, 4), [task.terms[t] for t in x.terms])
        for x in hits
    ]
