"""These are the tables of ``memory.db``, and a dataclass for each kind of row."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar

from zerotui.features.memory.policies import RECALLABLE
from zerotui.features.memory.schema import CycleStep, MemoryStatus, NoteKind, ReviewKind, RunOutcome
from zerotui.text.strings import one_line, shorten

GLOBAL = "global"  # a scope
PERSON = "you"  # a source
CONFIDENCES = ("low", "medium", "high")

# A released step never changes: add one.
MIGRATIONS: Sequence[str] = (
    """
    CREATE TABLE memories (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        type TEXT NOT NULL,
        evidence TEXT NOT NULL,
        status TEXT NOT NULL,
        scope TEXT NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        applies TEXT NOT NULL,
        tags TEXT NOT NULL,
        category TEXT NOT NULL,
        confidence TEXT NOT NULL,
        decay REAL NOT NULL,
        version INTEGER NOT NULL,
        source TEXT NOT NULL,
        turn INTEGER,
        cycle INTEGER,
        created REAL NOT NULL,
        used REAL NOT NULL,
        uses INTEGER NOT NULL,
        expires TEXT NOT NULL
    ) STRICT;
    CREATE INDEX memories_by_status ON memories (status, scope);
    CREATE INDEX memories_by_turn ON memories (turn) WHERE turn NOT NULL;
    CREATE INDEX memories_by_body ON memories (substr(body, 1, 80));
    CREATE TABLE rationales (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        memory INTEGER NOT NULL,
        question TEXT NOT NULL,
        choice TEXT NOT NULL,
        basis TEXT NOT NULL,
        time REAL NOT NULL
    ) STRICT;
    CREATE INDEX rationales_by_memory ON rationales (memory);
    CREATE TABLE reviews (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        memory INTEGER,
        rival INTEGER,
        turn INTEGER,
        version INTEGER NOT NULL,
        basis TEXT NOT NULL,
        opened REAL NOT NULL
    ) STRICT;
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        loop TEXT NOT NULL UNIQUE,
        task TEXT NOT NULL,
        session TEXT NOT NULL,
        host TEXT NOT NULL,
        scope TEXT NOT NULL,
        asked TEXT NOT NULL,
        category TEXT NOT NULL,
        started REAL NOT NULL,
        ended REAL,
        outcome TEXT NOT NULL,
        quality REAL NOT NULL,
        confidence REAL NOT NULL,
        basis TEXT NOT NULL,
        summary TEXT NOT NULL,
        baseline TEXT NOT NULL,
        report TEXT NOT NULL
    ) STRICT;
    CREATE TABLE paths (turn INTEGER NOT NULL, path TEXT NOT NULL, PRIMARY KEY (turn, path))
        STRICT, WITHOUT ROWID;
    CREATE TABLE recalls (turn INTEGER NOT NULL, memory INTEGER NOT NULL, PRIMARY KEY (turn, memory))
        STRICT, WITHOUT ROWID;
    CREATE TABLE credits (memory INTEGER NOT NULL, turn INTEGER NOT NULL, PRIMARY KEY (memory, turn))
        STRICT, WITHOUT ROWID;
    CREATE INDEX credits_by_turn ON credits (turn);
    CREATE TABLE notes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        scope TEXT NOT NULL,
        source TEXT NOT NULL,
        digest TEXT NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX notes_by_source ON notes (kind, scope, source, digest);
    CREATE TABLE cycles (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        scope TEXT NOT NULL,
        expected TEXT NOT NULL,
        verdict TEXT NOT NULL,
        follows INTEGER,
        built_on TEXT NOT NULL,
        closed REAL
    ) STRICT;
    CREATE TABLE phases (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        cycle INTEGER NOT NULL,
        step TEXT NOT NULL,
        note TEXT NOT NULL,
        source TEXT NOT NULL,
        time REAL NOT NULL
    ) STRICT;
    CREATE TABLE entries (
        shelf INTEGER NOT NULL, item INTEGER NOT NULL, size INTEGER NOT NULL, terms TEXT NOT NULL,
        PRIMARY KEY (shelf, item)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE postings (
        shelf INTEGER NOT NULL, term TEXT NOT NULL, item INTEGER NOT NULL, size INTEGER NOT NULL,
        PRIMARY KEY (shelf, term, item)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE counts (
        shelf INTEGER NOT NULL, term TEXT NOT NULL, items INTEGER NOT NULL, PRIMARY KEY (shelf, term)
    ) STRICT, WITHOUT ROWID;
    """,
)


def iso_time(time: float | None) -> str | None:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds") if time else None


@dataclass(kw_only=True)
class MemoryDbRow:
    """A row has a number, which makes its id together with its table's letter."""

    table: ClassVar[str]
    noun: ClassVar[str]
    letter: ClassVar[str]  # it starts the ids
    number: int = 0

    @classmethod
    def id_of(cls, number: int | None) -> str | None:
        return f"{cls.letter}{number}" if number else None

    @property
    def id(self) -> str:
        return f"{self.letter}{self.number}"


@dataclass(kw_only=True)
class Memory(MemoryDbRow):
    """A memory is one lesson, in any status from proposed to retired."""

    table, noun, letter = "memories", "memory", "k"
    type: str = "semantic"
    evidence: str = ""
    status: MemoryStatus = "candidate"
    scope: str = GLOBAL
    title: str = ""
    body: str = ""
    applies: str = ""
    tags: str = ""  # apart by commas
    category: str = ""
    confidence: str = "low"
    decay: float = 1.0
    version: int = 1
    source: str = PERSON
    turn: int | None = None  # that taught it
    cycle: int | None = None
    created: float = 0
    used: float = 0  # or approved
    uses: int = 0
    expires: str = ""  # a date

    @property
    def is_approved(self) -> bool:
        return self.status in RECALLABLE

    @property
    def heading(self) -> str:
        return self.title or shorten(one_line(self.body), 80)

    @property
    def tag_list(self) -> list[str]:
        return list(filter(None, self.tags.split(",")))


@dataclass(kw_only=True)
class Rationale(MemoryDbRow):
    """A rationale records a decision about a memory."""

    table, noun, letter = "rationales", "rationale", "w"
    memory: int
    question: str
    choice: str
    basis: str
    time: float


@dataclass(kw_only=True)
class MemoryReview(MemoryDbRow):
    """A review is an open question to the person. An answer deletes it, and leaves a rationale."""

    table, noun, letter = "reviews", "open review", "v"
    kind: ReviewKind
    memory: int | None = None
    rival: int | None = None
    turn: int | None = None
    version: int = 0  # of the memory and its rival, added up, when it was opened
    basis: str = ""
    opened: float


@dataclass(kw_only=True)
class MemoryTurn(MemoryDbRow):
    """A turn records an agent's run, from preflight to postflight."""

    table, noun, letter = "turns", "turn", "t"
    loop: str
    task: str = ""  # its maker's id for it
    session: str = ""
    host: str  # the agent or script that made it
    scope: str
    asked: str = ""
    category: str = ""
    started: float
    ended: float | None = None
    outcome: RunOutcome = "partial"
    quality: float = 0
    confidence: float = 0
    basis: str = ""
    summary: str = ""
    baseline: str = ""  # JSON: the checkout before it, until it has ended
    report: str = ""  # JSON: what postflight answered, for a replay


@dataclass(kw_only=True)
class IndexedNote(MemoryDbRow):
    """A note is a text that can be recalled, and is no lesson. Its source stays the truth."""

    table, noun, letter = "notes", "note", "n"
    kind: NoteKind
    scope: str
    source: str  # a file, or a conversation's id
    digest: str = ""
    title: str
    body: str


@dataclass(kw_only=True)
class Cycle(MemoryDbRow):
    """A cycle is one round of Plan, Do, Study, Act."""

    table, noun, letter = "cycles", "cycle", "y"
    scope: str
    expected: str  # an expectation on each line
    verdict: str = ""
    follows: int | None = None
    built_on: str = ""  # memories' ids, apart by spaces
    closed: float | None = None


@dataclass(kw_only=True)
class CyclePhase(MemoryDbRow):
    """A phase is one step that a cycle has taken."""

    table, noun, letter = "phases", "phase", "f"
    cycle: int
    step: CycleStep
    note: str
    source: str
    time: float
