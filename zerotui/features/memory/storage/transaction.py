"""All of memory's logic is blocking code on one transaction of ``memory.db``."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any, TypeVar

import apsw

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.memory.policies import Policies
from zerotui.features.memory.storage.rows import Memory, MemoryDbRow, Rationale
from zerotui.text.redaction import redact
from zerotui.text.strings import one_line, replace_surrogates, without_controls

R = TypeVar("R", bound=MemoryDbRow)

DAY = 86_400
IN_LIST = "IN (SELECT value FROM json_each(?))"  # SQL, whose parameter is a list
_MARGIN = 4000  # past a cut, so that a secret that straddles it is still seen whole
# A reviewer could not see these, and a model would read them.
_INVISIBLE = re.compile("[\u200b\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


@dataclass
class Transaction:
    """This is one transaction on ``memory.db``, with the policies and the time that hold for it."""

    database: apsw.Connection
    policies: Policies
    now: float
    secrets: Sequence[str] = ()
    decided: dict[int, Memory] = field(default_factory=dict)  # for publishing, once it is committed
    has_erased: bool = False  # then the database is purged, once it is committed

    def query(self, statement: str, *values: Any) -> list[Any]:
        """Run a statement, and return its rows. A list is bound as JSON, for ``json_each``."""
        bound = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return self.database.execute(statement, bound).fetchall()

    def column(self, statement: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.query(statement, *values)]

    def find(self, kind: type[R], condition: str = "true", *values: Any) -> list[R]:
        names = [each.name for each in fields(kind)]
        rows = self.query(f"SELECT {', '.join(names)} FROM {kind.table} WHERE {condition}", *values)
        return [kind(**dict(zip(names, row, strict=True))) for row in rows]

    def first(self, kind: type[R], condition: str, *values: Any) -> R | None:
        return next(iter(self.find(kind, f"{condition} LIMIT 1", *values)), None)

    def by_numbers(self, kind: type[R], numbers: Iterable[int | None]) -> list[R]:
        return self.find(kind, f"number {IN_LIST} ORDER BY number", list(numbers))

    def by_id(self, kind: type[R], given: str) -> R | None:
        found = re.fullmatch(rf"{kind.letter}?([0-9]{{1,15}})", given.strip().lower())
        return self.first(kind, "number = ?", int(found[1])) if found else None

    def get(self, kind: type[R], given: str | int | None) -> R:
        if found := self.by_id(kind, str(given)):
            return found
        where = {"memories": "memory ls", "reviews": "memory review list", "turns": "memory turns"}
        verb = where.get(kind.table, "pdsa status --all")
        raise ZerotuiError(f"There is no {kind.noun} {one_line(str(given), 40)!r}. See `zerotui {verb}`.")

    def save(self, row: R) -> R:
        names = [each.name for each in fields(row)]
        values = [row.number or None, *(getattr(row, name) for name in names[1:])]
        marks = ", ".join("?" * len(names))
        self.query(f"INSERT OR REPLACE INTO {row.table} ({', '.join(names)}) VALUES ({marks})", *values)
        row.number = row.number or self.database.last_insert_rowid()
        return row

    def delete(self, row: MemoryDbRow) -> None:
        self.query(f"DELETE FROM {row.table} WHERE number = ?", row.number)

    def clean(self, text: str, length: int) -> str:
        """Redact a text, and cut it if it is too long. Every text passes this on its way in."""
        visible = _INVISIBLE.sub("", replace_surrogates(without_controls(text[: length + _MARGIN])))
        text = redact(visible, self.secrets).strip()
        return text if len(text) <= length else text[: length - 1] + "…"

    def clean_whole(self, text: str, length: int, what: str) -> str:
        """Redact a text that must stay whole, and refuse it if it is too long."""
        if len(text.strip()) > length:
            raise UsageError(
                f"{what} can have {length:,} characters, and this has {len(text):,}. Shorten it."
            )
        return self.clean(text.strip(), 2 * length)

    @property
    def evidence_levels(self) -> list[str]:
        """Return the levels, from a hypothesis to the most checked."""
        return list(self.policies["axes"]["evidence"])

    def is_hypothesis(self, memory: Memory) -> bool:
        return memory.evidence == self.evidence_levels[0]

    def has_expired(self, memory: Memory) -> bool:
        return bool(memory.expires) and memory.expires < date.fromtimestamp(self.now).isoformat()

    def log_decision(self, memory: Memory, question: str, choice: str, basis: str = "") -> None:
        basis = self.clean(basis, 5000)  # it may hold all of an earlier text
        row = Rationale(memory=memory.number, question=question, choice=choice, basis=basis, time=self.now)
        self.save(row)
