"""The daily round: decay, retirement, and dropping old turns. Each function is one short transaction."""

from zerotui.memory import lessons, standing
from zerotui.memory.bank import DAY, Bank, among
from zerotui.memory.block import has_expired
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.recall import Record, records_of
from zerotui.memory.rows import Memory

BATCH = 200
_MAX_RETIREMENTS = 5  # that wait for an answer at once


def age(bank: Bank, after: int) -> int | None:
    """Take the memories after that number, and return where to go on."""
    memories = bank.find(Memory, "number > ? ORDER BY number LIMIT ?", after, BATCH)
    records = records_of(bank, (memory.number for memory in memories))
    judged = (
        "SELECT avg(quality) FROM turns WHERE outcome != 'partial' AND number IN (SELECT turn FROM credits)"
    )
    usual_quality = bank.column(judged)[0] if records else 0
    room = _MAX_RETIREMENTS - bank.column("SELECT count(*) FROM reviews WHERE kind = 'retire'")[0]
    days = bank.policies["decay"]["unused_severe_days"]
    for memory in (each for each in memories if each.status in RECALLABLE):
        decay = standing.decay_of(bank, memory, records.get(memory.number, Record()), usual_quality)
        if decay < memory.decay:
            bank.query("UPDATE memories SET decay = ? WHERE number = ?", decay, memory.number)
        cause = f"It was to be checked again after {memory.expires}." * has_expired(bank, memory)
        cause = cause or f"It has not been recalled for {days:g} days." * (
            bank.now - memory.used >= days * DAY
        )
        if cause and room > 0:
            lessons.open_review(bank, "retire", memory, cause)
            room -= 1
    return memories[-1].number if len(memories) == BATCH else None


def drop_turns(bank: Bank, days: float) -> bool:
    """Those that count for a memory, or taught one that was not rejected, stay. Return if more may go."""
    old = bank.column(
        """
        SELECT number FROM turns WHERE started < ? AND number NOT IN (SELECT turn FROM credits)
        AND number NOT IN (SELECT turn FROM memories WHERE turn NOT NULL AND status != 'invalidated')
        LIMIT ?
        """,
        bank.now - days * DAY,
        BATCH,
    )
    bank.query("UPDATE memories SET turn = NULL WHERE turn IN (SELECT value FROM json_each(?))", among(old))
    for table, column in (("reviews", "turn"), ("paths", "turn"), ("recalls", "turn"), ("turns", "number")):
        bank.query(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", among(old))
    return len(old) == BATCH
