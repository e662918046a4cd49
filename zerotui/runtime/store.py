"""The store is the SQLite database. Statements run in a thread, one transaction at a time."""

import itertools
import json
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import apsw
import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.faults import Faults
from zerotui.runtime.features import Feature
from zerotui.runtime.migrations import migrate

T = TypeVar("T")

_BUSY_MILLISECONDS, _RETRY_MILLISECONDS = 2000, 20  # a lock that has outlasted one wait delays nothing more

# A released step never changes. These also made the tables of the first features; a feature now has its own.
MIGRATIONS: Sequence[str] = (
    """
    CREATE TABLE documents (name TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
    CREATE TABLE chat (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        sender TEXT NOT NULL,
        recipients TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    """,
    """
    CREATE TABLE queue (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    """,
    """
    CREATE TABLE spending (day TEXT PRIMARY KEY, requests INTEGER NOT NULL, usd REAL NOT NULL) STRICT;
    """,
    """
    CREATE TABLE comments (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    CREATE TABLE graphs (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    CREATE TABLE automations (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    CREATE TABLE usage_files (path BLOB PRIMARY KEY, mark TEXT NOT NULL, place TEXT NOT NULL) STRICT;
    CREATE TABLE usage (
        agent TEXT NOT NULL,
        id TEXT NOT NULL,
        time REAL NOT NULL,
        model TEXT NOT NULL,
        folder TEXT NOT NULL,
        input INTEGER NOT NULL,
        cached INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        cache_write_1h INTEGER NOT NULL,
        output INTEGER NOT NULL,
        usd REAL,
        PRIMARY KEY (agent, id)
    ) STRICT, WITHOUT ROWID;
    """,
    """
    CREATE TABLE conversations (
        id TEXT PRIMARY KEY,
        root BLOB NOT NULL,
        title TEXT NOT NULL,
        updated REAL NOT NULL,
        state TEXT NOT NULL
    ) STRICT;
    CREATE TABLE turns (
        conversation TEXT NOT NULL,
        number INTEGER NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (conversation, number)
    ) STRICT;
    """,
    """
    CREATE TABLE outbox (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    CREATE TABLE receipts (key TEXT PRIMARY KEY, until REAL NOT NULL, answer TEXT) STRICT;
    """,
    """
    CREATE TABLE open_turns (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;
    CREATE TABLE timeline (
        number INTEGER PRIMARY KEY,
        pane TEXT NOT NULL,
        ended REAL NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX timeline_by_end ON timeline (ended);
    """,
)


class StoreError(ZerotuiError):
    """The database cannot be used just now. The person has been told."""


@dataclass(eq=False)
class Store:
    """A store is one database file. It opens at its first use, and tries again after each failure."""

    _path: Path
    _faults: Faults
    _migrations: Sequence[str] = MIGRATIONS
    _subject: str = "the database"
    _meanwhile: str = "new messages would not outlive a crash"
    features: Sequence[Feature] = ()  # those that keep their tables here

    def __post_init__(self) -> None:
        self._database: apsw.Connection | None = None
        self._turn = trio.CapacityLimiter(1)
        self._catching_up = trio.Lock()
        self._is_ready = self._is_failing = False
        self._has_deleted = False  # rows that the write-ahead log may still hold
        self._backlog: deque[Callable[[apsw.Connection], object]] = deque()  # writes that have yet to work
        self.has_missed = trio.Event()  # a write has failed or been lost. Whoever makes up for it renews this

    def _open(self) -> apsw.Connection:
        if self._database is None:
            self._path.touch(mode=0o600)
            self._database = apsw.Connection(str(self._path))
            self._is_ready = False
            self._database.set_update_hook(self._note_change)
        database = self._database
        database.set_busy_timeout(_RETRY_MILLISECONDS if self._is_failing else _BUSY_MILLISECONDS)
        if not self._is_ready:
            database.pragma("journal_mode", "wal")
            database.pragma("synchronous", "normal")
            database.pragma("secure_delete", "on")
            migrate(database, self._migrations)
            for feature in self.features:
                migrate(database, feature.migrations, feature.name)
            self._is_ready = True
        return database

    def _note_change(self, kind: int, *_: object) -> None:
        self._has_deleted |= kind == apsw.SQLITE_DELETE

    def _empty_log(self, database: apsw.Connection) -> None:
        """Empty the write-ahead log, in which the earlier copies of a deleted row would last."""
        database.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        self._has_deleted = False

    async def purge(self) -> None:
        """Write the file anew, so that nothing that was deleted or changed is left anywhere in it."""

        def rebuild() -> None:
            database = self._open()
            database.execute("VACUUM")
            self._empty_log(database)

        try:
            async with self._turn:
                await trio.to_thread.run_sync(rebuild)
        except (apsw.Error, OSError) as error:
            raise StoreError(
                f"Deleted text may be left in {self._path}: {error}. "
                "Close any other program that has it open, and check that its disk has room."
            ) from None

    def close(self) -> None:
        database, self._database = self._database, None
        if database:
            with suppress(apsw.Error):
                database.close()

    def _set_aside(self) -> Path:
        """Move a corrupt file away before closing it, which would write to it and delete its log."""
        stem = f"{self._path.name}.corrupt-{time.strftime('%Y%m%d-%H%M%S')}"
        names = (self._path.with_name(stem + "+" * tries) for tries in itertools.count())
        aside = next(name for name in names if not name.exists())
        for ending in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{self._path}{ending}", f"{aside}{ending}")
        self.close()
        return aside

    async def transact(self, work: Callable[[apsw.Connection], T]) -> T:
        with suppress(StoreError):
            await self.catch_up()  # so that this sees, or removes, what came before it
        return await self._transact(work)

    async def write_when_possible(self, work: Callable[[apsw.Connection], object]) -> None:
        """Do a write whose failure must stop nothing. It waits in memory until the database works."""
        self._backlog.append(work)
        with suppress(StoreError):
            await self.catch_up()

    async def catch_up(self) -> None:
        """Do the writes that wait, in order."""
        if self._backlog or self._catching_up.locked():
            async with self._catching_up:
                while self._backlog:
                    work = self._backlog.popleft()
                    try:
                        await self._transact(work)
                    except (StoreError, trio.Cancelled):  # either way it has not been done
                        self._backlog.appendleft(work)
                        raise

    async def _transact(self, work: Callable[[apsw.Connection], T]) -> T:
        def attempt() -> tuple[T, bool]:
            database = self._open()
            before = database.total_changes()
            with database:
                result = work(database)
            if self._has_deleted:
                database.set_busy_timeout(0)
                with suppress(apsw.Error):  # another program is reading. The next transaction tries again
                    self._empty_log(database)
            return result, database.total_changes() != before

        try:
            async with self._turn:
                if self._database and not os.path.exists(self._path):  # noqa: ASYNC240
                    self.close()
                    self._start_afresh(f"{self._path} has been deleted.")
                try:
                    result, has_written = await trio.to_thread.run_sync(attempt)
                except (apsw.CorruptError, apsw.NotADBError):
                    self._start_afresh(
                        f"{self._subject.capitalize()} was corrupt, and is set aside as {self._set_aside()}."
                    )
                    result, has_written = await trio.to_thread.run_sync(attempt)
        except (apsw.Error, OSError) as error:
            raise self._failure(error) from None
        if has_written:  # reading may work all through a lock, and on a full disk
            self._is_failing = False
            self._faults.end(self._subject)
        return result

    def _start_afresh(self, cause: str) -> None:
        self.has_missed.set()
        self._faults.tell(f"{cause} A new one has been started. No pane is affected.")

    def _failure(self, error: Exception) -> StoreError:
        self._is_failing = True
        self.has_missed.set()
        if isinstance(error, apsw.BusyError):
            message = f"Another program has locked {self._path}. Close it."
        else:
            message = f"Cannot use {self._path}: {error}. Check its permissions, and that its disk has room."
        if isinstance(error, apsw.FullError):
            self._faults.cannot_write(self._path.parent)
        else:
            self._faults.begin(self._subject, f"{message} Until then, {self._meanwhile}.")
        return StoreError(message)

    async def execute(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        return await self.transact(lambda database: database.execute(statement, values).fetchall())

    async def save(self, name: str, document: object) -> None:
        statement = "INSERT OR REPLACE INTO documents VALUES (?, ?)"
        await self.transact(lambda database: database.execute(statement, (name, json.dumps(document))))

    async def load(self, name: str) -> Any:
        found = await self.execute("SELECT body FROM documents WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None
