"""Ranking memories and notes for a task. The same store and task always give the same order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from zerotui.memory import index
from zerotui.memory.bank import Bank, among
from zerotui.memory.routing import Task
from zerotui.memory.rows import Memory, Note, NoteKind
from zerotui.memory.words import terms_of

ALWAYS = "#always"  # the term of a memory that has the tag `always`
_MAX_ALWAYS = 20
_WARNINGS = ("failure", "constraint")


@dataclass(frozen=True)
class Record:
    """How the runs went that were credited to a memory. Those that only recalled it do not count."""

    observations: int = 0
    successes: int = 0
    quality: float = 0

    @property
    def success_rate(self) -> float:
        return self.successes / self.observations if self.observations else 0


@dataclass(frozen=True)
class Recalled:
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
        terms = (
            f"{name} {value:.2f}" + f" ({', '.join(self.words)})" * (name == "words")
            for name, value in self.parts.items()
        )
        factors = {"record": 1 + self.bonus, "decay": self.memory.decay}
        return " + ".join(terms) + "".join(f", × {name} {x:.2f}" for name, x in factors.items() if x != 1)

    def ranking(self) -> dict[str, Any]:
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
class Found:
    note: Note
    score: float
    words: list[str]


def records_of(bank: Bank, numbers: Iterable[int]) -> dict[int, Record]:
    rows = bank.query(
        """
        SELECT memory, count(*), sum(outcome = 'success' AND quality >= ?), avg(quality)
        FROM credits JOIN turns ON turn = number
        WHERE memory IN (SELECT value FROM json_each(?)) AND outcome != 'partial'
        AND confidence >= ? GROUP BY memory
        """,
        bank.policies["promotion"]["quality_threshold"],
        among(numbers),
        bank.policies["outcome"]["min_auto_confidence"],
    )
    return {number: Record(*rest) for number, *rest in rows}


def _parts(memory: Memory, hit: index.Hit | None, task: Task, rules: dict[str, Any]) -> dict[str, float]:
    tags = sum(bool(terms := terms_of(tag)) and terms.keys() <= task.terms.keys() for tag in memory.tag_list)
    domains = len(task.roles.keys() & memory.tag_list) / max(len(task.roles), 1)
    shares = {
        "words": hit.share if hit else 0,
        "tag": min(tags, rules["max_tags"]),
        "category": bool(memory.category) and memory.category == task.category,
        "domain": domains,
        "warning": memory.type in _WARNINGS,
    }
    parts = {name: share * rules["weights"][name] for name, share in shares.items()}
    parts["always"] = rules["min_score"] * ("always" in memory.tag_list)
    return {name: value for name, value in parts.items() if value}


def memories(bank: Bank, task: Task, scopes: Sequence[str], *, with_standing: bool = False) -> list[Recalled]:
    """All that share a word with the task, the best first."""
    rules, shelves = bank.policies["retrieval"], [index.shelf_of("memory", scope) for scope in scopes]
    hits = {hit.item: hit for hit in index.search(bank, shelves, list(task.terms))}
    numbers = {*hits, *(index.having(bank, shelves, ALWAYS, _MAX_ALWAYS) if with_standing else ())}
    records, weights, ranked = records_of(bank, numbers), rules["quality_bonus_weights"], []
    for memory in bank.several(Memory, numbers):
        if memory.status in rules["recall_statuses"]:
            hit, record = hits.get(memory.number), records.get(memory.number, Record())
            bonus = weights["success_rate"] * record.success_rate + weights["confidence"] * min(
                record.observations / 5, 1
            )
            words = [task.terms[term] for term in hit.terms] if hit else []
            ranked.append(
                Recalled(
                    memory, _parts(memory, hit, task, rules), words, min(bonus, rules["quality_bonus_cap"])
                )
            )
    return sorted(ranked, key=lambda each: (-each.score, -each.memory.number))


def relevant(bank: Bank, task: Task, scopes: Sequence[str]) -> list[Recalled]:
    rules = bank.policies["retrieval"]
    ranked = memories(bank, task, scopes, with_standing=True)
    return [each for each in ranked if each.relevance >= rules["min_score"]][: rules["top_k"]]


def notes(bank: Bank, task: Task, kind: NoteKind, scopes: Sequence[str], most: int) -> list[Found]:
    hits = (
        index.search(bank, [index.shelf_of(kind, scope) for scope in scopes], list(task.terms))[:most]
        if most
        else []
    )
    return [
        Found(bank.get(Note, hit.item), round(hit.share, 4), [task.terms[t] for t in hit.terms])
        for hit in hits
    ]
