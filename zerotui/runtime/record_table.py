"""A record table holds numbered dataclasses, each stored whole as JSON."""

import json
import logging
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

import pydantic
import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.store import Store
from zerotui.text.strings import listing

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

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
T = TypeVar("T", bound="DataclassInstance")


@dataclass(eq=False)
class NumberedRows(Generic[T]):
    """This reads and writes a table's rows, each a dataclass with a ``number``, or raises ``StoreError``."""

    _store: Store
    _table: str
    _kind: type[T]
    _damage_warning: str  # for the log, with places for the row's number and the error

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[T]:
        return pydantic.TypeAdapter(self._kind)

    async def read(self) -> list[T]:
        """Return the rows in order, without any that is damaged."""
        found = []
        query = f"SELECT number, body FROM {self._table} ORDER BY number"
        for number, body in await self._store.execute(query):
            try:
                found.append(self._adapter.validate_python(json.loads(body) | {"number": number}))
            except (ValueError, TypeError) as error:
                log.error(self._damage_warning, number, error)
        return found

    async def last_number(self) -> int:
        """Return the highest number that has ever been stored."""
        found = await self._store.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", self._table)
        return int(found[0][0]) if found else 0

    async def write(self, number: int, row: T) -> None:
        body = json.dumps(asdict(row))
        await self._store.execute(f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?)", number, body)

    async def delete(self, number: int) -> None:
        await self._store.execute(f"DELETE FROM {self._table} WHERE number = ?", number)


class RecordTable(Generic[R]):
    """A record table is read once, and then lives in memory. A failure to write raises ``StoreError``."""

    def __init__(self, store: Store, kind: type[R]) -> None:
        warning = f"Row %d of {kind.table} is damaged, and stays in the database unused: %s"
        self._rows = NumberedRows(store, kind.table, kind, warning)
        self._table = kind.table
        self._records: list[R] | None = None
        self._lock = trio.Lock()

    async def all(self) -> list[R]:
        return list(await self._loaded())

    async def _loaded(self) -> list[R]:
        if self._records is None:
            records = await self._rows.read()
            if self._records is None:
                self._records = records
        return self._records

    async def find(self, given: str) -> R:
        """Find a record by its id or number, or else by its name, the latest first."""
        records = (await self.all())[::-1]
        wanted = given.casefold()
        by_id = (each for each in records if wanted in (each.id, str(each.number)))
        by_name = (each for each in records if wanted and wanted == getattr(each, "name", "").casefold())
        if found := next(by_id, None) or next(by_name, None):
            return found
        known = listing([each.id for each in records], 12) or "none"
        raise ZerotuiError(f"There is no {self._table[:-1]} {given!r}. Known: {known}.")

    async def add(self, record: R) -> None:
        records = await self._loaded()
        with trio.CancelScope(shield=True):
            async with self._lock:
                # A database that has been replaced must not give out a number that is in use.
                number = max([await self._rows.last_number(), *(each.number for each in records)]) + 1
                await self._rows.write(number, record)
                record.number = number
                records.append(record)

    async def save(self, record: R) -> None:
        """Store a changed record, unless it has been removed."""
        with trio.CancelScope(shield=True):
            async with self._lock:
                if record in await self._loaded():
                    await self._rows.write(record.number, record)

    async def remove(self, record: R) -> None:
        with trio.CancelScope(shield=True):
            async with self._lock:
                await self._rows.delete(record.number)
                if record in (records := await self._loaded()):
                    records.remove(record)
