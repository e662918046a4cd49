"""This records how runs ended, and draws what each one teaches."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from zerotui.errors import RefusedError, UsageError
from zerotui.features.memory.agent_os.documents import nothing_learned
from zerotui.features.memory.learning import lessons, safeguard_bypasses, scoring
from zerotui.features.memory.learning.verdict import RunVerdict
from zerotui.features.memory.schema import Learning, RunOutcome, TurnData
from zerotui.features.memory.storage import recalled_texts
from zerotui.features.memory.storage.rows import Memory, MemoryReview, MemoryTurn, iso_time
from zerotui.features.memory.storage.transaction import IN_LIST, Transaction
from zerotui.text.strings import one_line, shorten

MAX_TEXT, MAX_PATHS = 4000, 200
_MAX_LABELS = 200  # that wait. The oldest go, and their turns stay partial
_CREDITED = "credited it in {},"


def new_loop() -> str:
    return f"loop-{secrets.token_hex(8)}"


def clean_paths(db: Transaction, paths: Sequence[str]) -> list[str]:
    return [db.clean(path, 500) for path in paths[:MAX_PATHS]]


def note_recalls(db: Transaction, turn: MemoryTurn | None, memory_ids: Sequence[str]) -> None:
    numbers = [int(name.removeprefix(Memory.letter)) for name in memory_ids]
    counting = f"UPDATE memories SET uses = uses + 1, used = ? WHERE number {IN_LIST} RETURNING number"
    stored = db.column(counting, db.now, numbers)
    if turn:
        db.query("INSERT OR IGNORE INTO recalls SELECT ?, value FROM json_each(?)", turn.number, stored)


def credit(db: Transaction, turn: MemoryTurn, memory: Memory) -> None:
    db.query("INSERT OR IGNORE INTO credits VALUES (?, ?)", memory.number, turn.number)


def credit_in(
    db: Transaction, loop: str | None, memory: Memory, source: str, scope: str, why: str
) -> MemoryTurn:
    """Credit a memory in the open run. An agent with no hooks has none, so its word makes one."""
    if turn := db.first(MemoryTurn, "loop = ? AND ended IS NULL", loop):
        credit(db, turn, memory)
        turn.basis = db.clean(f"{turn.basis} {memory.id}: {why}", 1000)
        return db.save(turn)
    asked = db.clean(f"{memory.id}: {why}", MAX_TEXT)
    turn = MemoryTurn(loop=new_loop(), host=source, scope=scope, asked=asked, started=db.now)
    credit(db, db.save(turn), memory)
    end_unreported(db, turn)
    return turn


def end_unreported(db: Transaction, turn: MemoryTurn) -> None:
    end(db, turn, RunVerdict("partial", 0, 0, "No outcome was reported."), (), is_reported=False)


def credited(db: Transaction, turn: MemoryTurn) -> list[Memory]:
    found = db.by_numbers(Memory, db.column("SELECT memory FROM credits WHERE turn = ?", turn.number))
    return [memory for memory in found if memory.is_approved]


def end(
    db: Transaction, turn: MemoryTurn, verdict: RunVerdict, changed: Sequence[str], *, is_reported: bool
) -> Learning:
    """Store a run's verdict, and learn from it or ask for a label.

    A hook sees the end of every turn and the outcome of none, so only credit makes it worth a label.
    """
    turn.ended = db.now
    turn.baseline = ""
    turn.outcome, turn.quality, turn.confidence = verdict.outcome, verdict.quality, verdict.confidence
    turn.basis = db.clean(f"{verdict.basis} {turn.basis}", 2000)
    db.save(turn)
    paths = clean_paths(db, changed)
    db.query("INSERT OR IGNORE INTO paths SELECT ?, value FROM json_each(?)", turn.number, paths)
    if verdict.confidence >= db.policies["outcome"]["min_auto_confidence"]:
        return _learn(db, turn, is_labelled=False)
    if not (is_reported or credited(db, turn)):
        return nothing_learned()
    db.save(MemoryReview(kind="label", turn=turn.number, opened=db.now))
    oldest = "SELECT number FROM reviews WHERE kind = 'label' ORDER BY number DESC LIMIT -1 OFFSET ?"
    db.query(f"DELETE FROM reviews WHERE number IN ({oldest})", _MAX_LABELS)
    return nothing_learned() | {"needs_review": True}


def label(db: Transaction, turn: MemoryTurn, outcome: RunOutcome, skill: str | None = None) -> Learning:
    db.query("DELETE FROM reviews WHERE kind = 'label' AND turn = ?", turn.number)
    turn.category = one_line(db.clean(skill or turn.category, lessons.MAX_LINE))
    if (turn.outcome, turn.confidence) == (outcome, 1):
        db.save(turn)
        return nothing_learned()  # or it would count twice
    turn.outcome = outcome
    turn.confidence = 1
    turn.ended = turn.ended or db.now
    turn.quality = max(turn.quality, db.policies["outcome"]["success_quality"]) if outcome == "success" else 0
    turn.basis = db.clean(f"You labelled it {outcome}. {turn.basis}", 2000)
    return _learn(db, db.save(turn), is_labelled=True)


def _learn(db: Transaction, turn: MemoryTurn, *, is_labelled: bool) -> Learning:
    learning = nothing_learned()
    rules = db.policies["promotion"]
    if turn.outcome == "partial" or (turn.outcome == "success" and turn.quality < rules["quality_threshold"]):
        return learning
    basis = f"{turn.host} {_CREDITED.format(turn.id)} a {turn.outcome}: {shorten(one_line(turn.asked), 200)}"
    memories = credited(db, turn)
    for memory in memories:
        learning["candidates_recorded"] += 1
        if turn.outcome == "failure" and db.policies["rejection"]["reject_weaken"]:
            lessons.open_review(db, "weaken", memory, basis)
            learning["needs_review"] = True
        elif turn.outcome == "failure":
            after = lessons.store(db, scoring.weakened(db, memory))
            db.log_decision(after, "weaken", scoring.difference(memory, after), basis)
        elif (after := scoring.reinforced(db, memory)) == memory:
            continue
        elif (is_labelled or _rises_alone(db, memory)) and learning["promoted"] < rules["max_promotions"]:
            lessons.store(db, after)
            db.log_decision(after, "reinforce", scoring.difference(memory, after), basis)
            db.query("DELETE FROM reviews WHERE kind = 'reinforce' AND memory = ?", memory.number)
            learning["promoted"] += 1
        else:
            lessons.open_review(db, "reinforce", memory, basis)
            learning["hypotheses_pending_review"] += db.is_hypothesis(memory)
            learning["needs_review"] = True
    if not memories and _proposes_episode(db, turn):
        return Learning(candidates_recorded=1, hypotheses_pending_review=1, promoted=0, needs_review=True)
    return learning


def _rises_alone(db: Transaction, memory: Memory) -> bool:
    if db.first(MemoryReview, "kind IN ('conflict', 'weaken') AND ? IN (memory, rival)", memory.number):
        return False
    first_step = db.policies["promotion"]["steps"][0]
    is_tried = scoring.rank(db, memory.evidence) >= scoring.rank(db, first_step)
    return is_tried or not db.policies["rejection"]["hypothesis_requires_review"]


def _proposes_episode(db: Transaction, turn: MemoryTurn) -> bool:
    """Draft a lesson from a run, and return whether a review has opened.

    No signal can say why it went so, but the reviewer may want to.
    """
    if not turn.asked or safeguard_bypasses.mentions_bypass(f"{turn.summary or turn.asked}\n{turn.basis}"):
        return False
    if db.first(Memory, "status = 'candidate' AND turn = ?", turn.number):
        return False
    has_failed = turn.outcome == "failure"
    asked = " ".join(turn.asked.split())
    body = turn.summary or f"{asked[:500]} ({'it failed' if has_failed else 'it worked'})"
    kind = "failure" if has_failed else "episodic"
    fields = {"body": body[: lessons.MAX_BODY], "title": shorten(asked, 80), "type": kind}
    return propose_from(db, turn, fields, turn.basis)


def propose_from(db: Transaction, turn: MemoryTurn, fields: lessons.Changes, basis: str) -> bool:
    """Propose a lesson that a run has taught, and return whether a review has opened."""
    memory = Memory(scope=turn.scope, source=turn.host, turn=turn.number, category=turn.category)
    with suppress(RefusedError, UsageError):  # the queue is full, or there are no words
        return lessons.propose(db, lessons.revised(db, memory, fields), basis).review is not None
    return False


def forget_conversation(db: Transaction, session: str) -> None:
    """Erase the words of a conversation's runs, and keep their outcomes.

    Of its lessons, only those that were once approved stay.
    """
    recalled_texts.forget_summary(db, session)
    for turn in db.find(MemoryTurn, "session = ?", session):
        for memory in db.find(Memory, "turn = ?", turn.number):
            if memory.status in ("candidate", "invalidated"):
                lessons.erase(db, memory)
            else:
                approvals = "memory = ? AND choice = 'approved'"
                db.query(f"UPDATE rationales SET basis = '' WHERE {approvals}", memory.number)
        for table in ("reviews", "rationales"):  # those that quote its prompt
            db.query(f"UPDATE {table} SET basis = '' WHERE instr(basis, ?)", _CREDITED.format(turn.id))
    db.has_erased = True
    db.query("UPDATE turns SET asked = '', summary = '', basis = '' WHERE session = ?", session)


def as_data(db: Transaction, turn: MemoryTurn) -> TurnData:
    def memories(table: str) -> list[str]:
        return db.column(f"SELECT ? || memory FROM {table} WHERE turn = ?", Memory.letter, turn.number)

    return {
        "id": turn.id,
        "loop_id": turn.loop,
        "task_id": turn.task,
        "session_id": turn.session,
        "host": turn.host,
        "scope": turn.scope,
        "asked": turn.asked,
        "category": turn.category,
        "summary": turn.summary,
        "outcome": turn.outcome,
        "quality": turn.quality,
        "confidence": turn.confidence,
        "basis": turn.basis,
        "started_at": iso_time(turn.started),
        "ended_at": iso_time(turn.ended),
        "recalled": memories("recalls"),
        "credited": memories("credits"),
        "files": db.column("SELECT path FROM paths WHERE turn = ?", turn.number),
    }
