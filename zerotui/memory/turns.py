"""Runs, and what each teaches."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.text import one_line, shorten
from zerotui.memory import lessons, notes, safeguards, standing
from zerotui.memory.bank import Bank, among
from zerotui.memory.block import is_hypothesis, moment
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.recall import Record, records_of
from zerotui.memory.rows import Memory, Outcome, Review, Turn
from zerotui.memory.verdict import Verdict

MAX_TEXT, MAX_PATHS = 4000, 200
_MAX_LABELS = 200  # that wait. The oldest go, and their turns stay partial
_CREDITED = "credited it in {},"


@dataclass
class Learning:
    candidates_recorded: int = 0
    hypotheses_pending_review: int = 0
    promoted: int = 0
    needs_review: bool = False


def new_loop() -> str:
    return f"loop-{secrets.token_hex(8)}"


def note_recalls(bank: Bank, turn: Turn | None, numbers: Sequence[int]) -> None:
    theirs = "WHERE number IN (SELECT value FROM json_each(?))"
    bank.query(f"UPDATE memories SET uses = uses + 1, used = ? {theirs}", bank.now, among(numbers))
    if turn:
        bank.query(
            f"INSERT OR IGNORE INTO recalls SELECT ?, number FROM memories {theirs}",
            turn.number,
            among(numbers),
        )


def credit(bank: Bank, turn: Turn, memory: Memory) -> None:
    bank.query("INSERT OR IGNORE INTO credits VALUES (?, ?)", memory.number, turn.number)


def credit_in(bank: Bank, loop: str | None, memory: Memory, host: str, scope: str, why: str) -> Turn:
    """An agent with no hooks has no open run, so its word makes one."""
    if turn := bank.first(Turn, "loop = ? AND ended IS NULL", loop):
        credit(bank, turn, memory)
        bank.query(
            "UPDATE turns SET basis = ? WHERE number = ?",
            bank.clean(f"{turn.basis} {memory.id}: {why}", 1000),
            turn.number,
        )
        return turn
    turn = Turn(
        loop=new_loop(),
        host=host,
        scope=scope,
        asked=bank.clean(f"{memory.id}: {why}", MAX_TEXT),
        started=bank.now,
    )
    credit(bank, bank.save(turn), memory)
    end(bank, turn, Verdict("partial", 0, 0, "No outcome was reported."), (), is_reported=False)
    return turn


def credited(bank: Bank, turn: Turn) -> list[Memory]:
    found = bank.several(Memory, bank.column("SELECT memory FROM credits WHERE turn = ?", turn.number))
    return [memory for memory in found if memory.status in RECALLABLE]


def record_of(bank: Bank, memory: Memory) -> Record:
    return records_of(bank, [memory.number]).get(memory.number, Record())


def end(bank: Bank, turn: Turn, verdict: Verdict, changed: Sequence[str], *, is_reported: bool) -> Learning:
    """A hook sees the end of every turn and the outcome of none, so only credit makes it worth a label."""
    turn.ended, turn.baseline = bank.now, ""
    turn.outcome, turn.quality, turn.confidence = verdict.outcome, verdict.quality, verdict.confidence
    turn.basis = bank.clean(f"{verdict.basis} {turn.basis}", 2000)
    bank.save(turn)
    paths = among(bank.clean(path, 500) for path in changed[:MAX_PATHS])
    bank.query("INSERT OR IGNORE INTO paths SELECT ?, value FROM json_each(?)", turn.number, paths)
    if verdict.confidence >= bank.policies["outcome"]["min_auto_confidence"]:
        return _learn(bank, turn, is_labelled=False)
    if not (is_reported or credited(bank, turn)):
        return Learning()
    bank.save(Review(kind="label", turn=turn.number, opened=bank.now))
    bank.query(
        "DELETE FROM reviews WHERE number IN (SELECT number FROM reviews WHERE kind = 'label' "
        "ORDER BY number DESC LIMIT -1 OFFSET ?)",
        _MAX_LABELS,
    )
    return Learning(needs_review=True)


def label(bank: Bank, turn: Turn, outcome: Outcome, skill: str | None = None) -> Learning:
    bank.query("DELETE FROM reviews WHERE kind = 'label' AND turn = ?", turn.number)
    turn.category = one_line(bank.clean(skill or turn.category, lessons.MAX_LINE))
    if (turn.outcome, turn.confidence) == (outcome, 1):
        bank.save(turn)
        return Learning()  # or it would count twice
    turn.outcome, turn.confidence, turn.ended = outcome, 1, turn.ended or bank.now
    turn.quality = max(turn.quality, bank.policies["outcome"]["success_quality"]) * (outcome == "success")
    turn.basis = bank.clean(f"You labelled it {outcome}. {turn.basis}", 2000)
    return _learn(bank, bank.save(turn), is_labelled=True)


def _learn(bank: Bank, turn: Turn, *, is_labelled: bool) -> Learning:
    learning, rules = Learning(), bank.policies["promotion"]
    if turn.outcome == "partial" or (turn.outcome == "success" and turn.quality < rules["quality_threshold"]):
        return learning
    basis = f"{turn.host} {_CREDITED.format(turn.id)} a {turn.outcome}: {shorten(one_line(turn.asked), 200)}"
    for memory in (memories := credited(bank, turn)):
        learning.candidates_recorded += 1
        if turn.outcome == "failure":
            learning.needs_review |= doubt(bank, memory, basis) is not None
        elif (after := standing.reinforced(bank, memory, record_of(bank, memory))) == memory:
            continue
        elif (is_labelled or _rises_alone(bank, memory)) and learning.promoted < rules["max_promotions"]:
            bank.note(lessons.store(bank, after), "reinforce", standing.difference(memory, after), basis)
            bank.query("DELETE FROM reviews WHERE kind = 'reinforce' AND memory = ?", memory.number)
            learning.promoted += 1
        else:
            lessons.open_review(bank, "reinforce", memory, basis)
            learning.hypotheses_pending_review += is_hypothesis(bank, memory)
            learning.needs_review = True
    if (
        not memories
        and turn.asked
        and not safeguards.mentions_bypass(f"{turn.summary or turn.asked}\n{turn.basis}")
        and not bank.first(Memory, "status = 'candidate' AND turn = ?", turn.number)
    ):
        with suppress(RefusedError, UsageError):  # the queue is full, or there are no words
            if lessons.propose(bank, _episode(bank, turn), turn.basis).review:
                return Learning(1, 1, 0, needs_review=True)
    return learning


def _rises_alone(bank: Bank, memory: Memory) -> bool:
    if bank.first(Review, "kind IN ('conflict', 'weaken') AND ? IN (memory, rival)", memory.number):
        return False
    is_tried = standing.rank(bank, memory.evidence) >= standing.rank(
        bank, bank.policies["promotion"]["steps"][0]
    )
    return is_tried or not bank.policies["rejection"]["hypothesis_requires_review"]


def doubt(bank: Bank, memory: Memory, basis: str) -> Review | None:
    if bank.policies["rejection"]["reject_weaken"]:
        return lessons.open_review(bank, "weaken", memory, basis)
    after = lessons.store(bank, standing.weakened(bank, memory))
    bank.note(after, "weaken", standing.difference(memory, after), basis)
    return None


def _episode(bank: Bank, turn: Turn) -> Memory:
    """A draft. No signal can say why it went as it did, so the reviewer may want to."""
    has_failed, asked = turn.outcome == "failure", " ".join(turn.asked.split())
    body = turn.summary or f"{asked[:500]} ({'it failed' if has_failed else 'it worked'})"
    memory = Memory(body="", scope=turn.scope, source=turn.host, turn=turn.number, category=turn.category)
    fields = {
        "body": body[: lessons.MAX_BODY],
        "title": shorten(asked, 80),
        "type": "failure" if has_failed else "episodic",
    }
    return lessons.revised(bank, memory, fields)


def forget_conversation(bank: Bank, session: str) -> None:
    """Its runs keep their outcomes, and lose their words. Of its lessons, only those once approved stay."""
    notes.forget_summary(bank, session)
    for turn in bank.find(Turn, "session = ?", session):
        for memory in bank.find(Memory, "turn = ?", turn.number):
            if memory.status in ("candidate", "invalidated"):
                lessons.erase(bank, memory)
            else:
                bank.query(
                    "UPDATE rationales SET basis = '' WHERE memory = ? AND choice = 'approved'", memory.number
                )
        for table in ("reviews", "rationales"):  # those that quote its prompt
            bank.query(f"UPDATE {table} SET basis = '' WHERE instr(basis, ?)", _CREDITED.format(turn.id))
    bank.has_erased = True
    bank.query("UPDATE turns SET asked = '', summary = '', basis = '' WHERE session = ?", session)


def as_data(bank: Bank, turn: Turn) -> dict[str, Any]:
    def memories(table: str) -> list[str | None]:
        return list(map(Memory.id_of, bank.column(f"SELECT memory FROM {table} WHERE turn = ?", turn.number)))

    return {
        "id": turn.id,
        "loop_id": turn.loop,
        "task_id": turn.task,
        "session_id": turn.session,
        **{name: getattr(turn, name) for name in ("host", "scope", "asked", "category", "summary")},
        **{name: getattr(turn, name) for name in ("outcome", "quality", "confidence", "basis")},
        "started_at": moment(turn.started),
        "ended_at": moment(turn.ended),
        "recalled": memories("recalls"),
        "credited": memories("credits"),
        "files": bank.column("SELECT path FROM paths WHERE turn = ?", turn.number),
    }
