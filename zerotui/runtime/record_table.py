"""A record table holds numbered dataclasses, each stored whole as JSON."""

import json
import logging
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

import pydantic
import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.store import Store
from zerotui.text.strings import listing

log = logging.getLogger(__name__)


@dataclass(eq=False, kw_only=True)
class Record:
    """A record is a dataclass that is stored as one numbered row."""

    table: ClassVar[str]  # its first letter starts the ids
    number: int = 0

    @property
    def id(self) -> str:
        return f"{self.table[0]}{self.number}"


R = TypeVar("R", bound=Record)


class RecordTable(Generic[R]):
    """A record table is read once, and then lives in memory. A failure to write raises ``StoreError``."""

    def __init__(self, store: Store, kind: type[R]) -> None:
        self._store = store
        self._kind = kind
        self._table = kind.table
        self._records: list[R] | None = None
        self._turn = trio.Lock()

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[R]:
        return pydantic.TypeAdapter(self._kind)

    async def all(self) -> list[R]:
        return list(await self._loaded())

    async def _loaded(self) -> list[R]:
        if self._records is None:
            rows = await self._store.execute(f"SELECT number, body FROM {self._table} ORDER BY number")
            if self._records is None:
                self._records = [record for row in rows if (record := self._parse(*row))]
        return self._records

    def _parse(self, number: int, body: str) -> R | None:
        try:
            return self._adapter.validate_python(json.loads(body) | {"number": number})
        except (ValueError, TypeError) as error:
            log.error(
                "Row %d of %s is damaged, and stays in the database unused: %s", number, self._table, error
            )
            return None

    async def find(self, given: str) -> R:
        """Find a record by its id or number, or else by its name, the latest first."""
        records, wanted = await self.all(), given.casefold()
        by_id = (each for each in records if wanted in (each.id, str(each.number)))
        by_name = (
            each for each in reversed(records) if wanted and wanted == getattr(each, "name", "").casefold()
        )
        if found := next(by_id, None) or next(by_name, None):
            return found
        known = listing([each.id for each in reversed(records)], 12) or "none"
        raise ZerotuiError(f"There is no {self._table[:-1]} {given!r}. Known: {known}.")

    async def add(self, record: R) -> None:
        records, insert = await self._loaded(), f"INSERT INTO {self._table} VALUES (?, ?)"
        with trio.CancelScope(shield=True):
            async with self._turn:
                # A database that has been replaced must not give out a number that is in use.
                last = await self._store.execute(
                    "SELECT seq FROM sqlite_sequence WHERE name = ?", self._table
                )
                number = max([*(seq for (seq,) in last), *(each.number for each in records), 0]) + 1
                await self._store.execute(insert, number, json.dumps(asdict(record)))
                record.number = number
                records.append(record)

    async def save(self, record: R) -> None:
        """Store a changed record, unless it has been removed."""
        with trio.CancelScope(shield=True):
            async with self._turn:
                if record in await self._loaded():
                    replace = f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?)"
                    await self._store.execute(replace, record.number, json.dumps(asdict(record)))

    async def remove(self, record: R) -> None:
        with trio.CancelScope(shield=True):
            async with self._turn:
                await self._store.execute(f"DELETE FROM {self._table} WHERE number = ?", record.number)
                if record in (records := await self._loaded()):
                    records.remove(record)
