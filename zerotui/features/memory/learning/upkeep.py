"""This is the daily upkeep: decay, retirement, and dropping old turns.

Each function is one short transaction.
"""

from zerotui.features.memory.learning import lessons, scoring
from zerotui.features.memory.retrieval.recall import records_of
from zerotui.features.memory.storage.rows import Memory
from zerotui.features.memory.storage.transaction import DAY, IN_LIST, Transaction

BATCH = 200
_MAX_RETIREMENTS = 5  # that wait for an answer at once


def age(db: Transaction, after: int) -> int | None:
    """Age a batch of the memories after that number, and return where to go on."""
    memories = db.find(Memory, "number > ? ORDER BY number LIMIT ?", after, BATCH)
    records = records_of(db, (memory.number for memory in memories))
    judged = "outcome != 'partial' AND number IN (SELECT turn FROM credits)"
    usual_quality = db.column(f"SELECT avg(quality) FROM turns WHERE {judged}")[0] if records else 0
    room = _MAX_RETIREMENTS - db.column("SELECT count(*) FROM reviews WHERE kind = 'retire'")[0]
    days = db.policies["decay"]["unused_severe_days"]
    for memory in (each for each in memories if each.is_approved):
        decay = scoring.decay_of(db, memory, records[memory.number], usual_quality)
        if decay < memory.decay:
            db.query("UPDATE memories SET decay = ? WHERE number = ?", decay, memory.number)
        cause = ""
        if db.has_expired(memory):
            cause = f"It was to be checked again after {memory.expires}."
        elif db.now - memory.used >= days * DAY:
            cause = f"It has not been recalled for {days:g} days."
        if cause and room > 0:
            lessons.open_review(db, "retire", memory, cause)
            room -= 1
    return memories[-1].number if len(memories) == BATCH else None


def drop_turns(db: Transaction, days: float) -> bool:
    """Drop a batch of old turns, and return whether more may go.

    Those that count for a memory, or taught one that was not rejected, stay.
    """
    taught = "SELECT turn FROM memories WHERE turn NOT NULL AND status != 'invalidated'"
    may_go = f"started < ? AND number NOT IN (SELECT turn FROM credits) AND number NOT IN ({taught})"
    old = db.column(f"SELECT number FROM turns WHERE {may_go} LIMIT ?", db.now - days * DAY, BATCH)
    db.query(f"UPDATE memories SET turn = NULL WHERE turn {IN_LIST}", old)
    for table, column in (("reviews", "turn"), ("paths", "turn"), ("recalls", "turn"), ("turns", "number")):
        db.query(f"DELETE FROM {table} WHERE {column} {IN_LIST}", old)
    return len(old) == BATCH
