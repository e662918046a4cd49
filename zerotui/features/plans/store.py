"""The plan store is the database of plans, their claims, receipts and saved contents."""

import json
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import apsw
import psutil

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans.data_model import Plan, PlanBody, PlanHead, PlanIdentity, StepReceipt, hash_of
from zerotui.features.plans.schema import PlanState
from zerotui.runtime.migrations import migrate

_BUSY_MILLISECONDS = 30_000

# The database's version is the number of steps applied. A released step never changes: add one.
MIGRATIONS = (
    """
    CREATE TABLE plans (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL,
        head TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'ready',
        reason TEXT NOT NULL DEFAULT '',
        runner TEXT,
        started REAL,
        finished REAL,
        done INTEGER NOT NULL DEFAULT 0,
        in_effect INTEGER NOT NULL DEFAULT 0,
        followed_by INTEGER,
        must_stop INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE bodies (plan INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
    CREATE TABLE receipts (
        number INTEGER PRIMARY KEY,
        plan INTEGER NOT NULL,
        step INTEGER NOT NULL,
        family INTEGER NOT NULL,
        origin INTEGER NOT NULL,
        undoes INTEGER NOT NULL,
        path BLOB NOT NULL,
        outcome TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (plan, step)
    ) STRICT;
    CREATE INDEX receipts_by_family ON receipts (family);
    CREATE INDEX receipts_by_path ON receipts (path);
    CREATE TABLE contents (
        family INTEGER NOT NULL, digest TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (family, digest)
    ) STRICT;
    """,
)


@dataclass(frozen=True)
class PlanEntry(PlanIdentity):
    """An entry is a plan's standing, which is all of it that ever changes."""

    state: PlanState
    reason: str
    runner: str | None
    started: float | None
    finished: float | None
    done: int  # steps applied
    in_effect: int  # of the steps of the first plan of its family
    followed_by: int | None  # the last plan that undid or resumed it

    @property
    def has_expired(self) -> bool:
        return self.state == "ready" and time.time() > self.head.expires

    @property
    def is_abandoned(self) -> bool:
        if self.state != "running":
            return False
        return self.runner is None or self.runner != _name_of(int(self.runner.split()[0]))


_ENTRY = ", ".join(each.name for each in fields(PlanEntry))  # its columns


def _name_of(pid: int) -> str | None:
    """Name a process as no later one with its id is named. Setting the clock does not change the name."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            epoch = psutil.boot_time() if psutil.LINUX else 0
            return f"{pid} {process.create_time() - epoch:.1f}"
    return None


class PlanStore:
    """A plan store is one connection to plans.db, which several processes use at once."""

    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._database = database = apsw.Connection(str(path))
        database.set_busy_timeout(_BUSY_MILLISECONDS)
        if database.pragma("user_version") != len(MIGRATIONS):
            database.pragma("auto_vacuum", "incremental")
            while database.pragma("journal_mode") != "wal":
                with suppress(apsw.BusyError):  # SQLite does not wait for this one
                    database.pragma("journal_mode", "wal")
            with self.transaction():
                if database.pragma("user_version") > len(MIGRATIONS):
                    raise ZerotuiError(f"{path} was written by a newer zerotui. Upgrade it.")
                migrate(database, MIGRATIONS)
        database.pragma("synchronous", "normal")
        database.pragma("secure_delete", "on")

    def close(self) -> None:
        with suppress(apsw.Error):
            self._database.close()

    def run(self, statement: str, *values: Any) -> list[Any]:
        return self._database.execute(statement, values or None).fetchall()

    @contextmanager
    def transaction(self, *, must_outlive_power_cut: bool = False) -> Iterator[None]:
        """Run a transaction, during which no other process writes."""
        self._database.pragma("synchronous", "full" if must_outlive_power_cut else "normal")
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._database.in_transaction:
                self.run("ROLLBACK")
            self._database.pragma("synchronous", "normal")

    # Plans

    def add(self, head: PlanHead, body: PlanBody, contents: Mapping[str, bytes]) -> int:
        """Store a new plan, and return its number. Call this inside a transaction."""
        texts = json.dumps(vars(head)), json.dumps(vars(body))
        digest = hash_of("\n".join(texts).encode())
        self.run("INSERT INTO plans (digest, head) VALUES (?, ?)", digest, texts[0])
        number = self._database.last_insert_rowid()
        self.run("INSERT INTO bodies VALUES (?, ?)", number, texts[1])
        for name, data in contents.items():
            self.run("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", head.of or number, name, data)
        return number

    def plan(self, number: int) -> Plan:
        """Load a plan. Its digest is worked out anew, so what is returned is what that digest names."""
        self.entry(number)
        ((digest, *texts),) = self.run(
            "SELECT digest, head, body FROM plans, bodies WHERE number = ?1 AND plan = ?1", number
        )
        if hash_of("\n".join(texts).encode()) != digest:
            raise RefusedError(f"p{number} has been changed since it was made, and is void. Make a new plan.")
        return Plan(number, digest, PlanHead(**json.loads(texts[0])), PlanBody.parse(texts[1]))

    def entries(self, where: str = "true", *values: Any) -> list[PlanEntry]:
        rows = self.run(f"SELECT {_ENTRY} FROM plans WHERE {where} ORDER BY number", *values)
        return [
            PlanEntry(number, digest, PlanHead(**json.loads(head)), *rest)
            for number, digest, head, *rest in rows
        ]

    def entry(self, number: int) -> PlanEntry:
        if found := self.entries("number = ?", number):
            return found[0]
        raise ZerotuiError(f"There is no plan p{number}. See `zerotui plan ls`.")

    def family(self, family: int) -> list[PlanEntry]:
        """Return the entries of a plan and of all that undo or resume it."""
        return self.entries("coalesce(head ->> 'of', number) = ?", family)

    def delete(self, number: int) -> None:
        self.run("DELETE FROM plans WHERE number = ?", number)
        self.run("DELETE FROM bodies WHERE plan = ?", number)

    def next_time(self, family: int) -> float:
        """Return now, or later if the clock was set back. These times order a family's plans and runs."""
        latest = max(max(each.head.created, each.started or 0) for each in self.family(family))
        return max(time.time(), math.nextafter(latest, math.inf))

    def update(self, number: int, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE plans SET {assignments} WHERE number = ?", *columns.values(), number)

    def take(self, number: int, **columns: Any) -> None:
        """Make this process a plan's runner."""
        self.update(number, runner=_name_of(os.getpid()), **columns)

    def must_stop(self, number: int) -> bool:
        return bool(self.run("SELECT must_stop FROM plans WHERE number = ?", number)[0][0])

    def content(self, family: int, digest: str) -> bytes | None:
        """Return saved bytes, or None if they have expired or been damaged."""
        rows = self.run("SELECT data FROM contents WHERE family = ? AND digest = ?", family, digest)
        return next((data for (data,) in rows if hash_of(data) == digest), None)

    # Receipts

    def record(self, plan: Plan, number: int, receipt: StepReceipt) -> None:
        step = plan.body.steps[number]
        origin = step.origin if plan.head.of else number
        path = os.fsencode(os.path.join(plan.head.root, step.path))
        self.run(
            "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET outcome = excluded.outcome, body = excluded.body",
            *(plan.number, number, plan.family, origin, plan.head.kind == "undo", path),
            *(receipt.outcome, json.dumps(receipt[1:])),
        )

    def receipts(self, number: int) -> dict[int, StepReceipt]:
        rows = self.run("SELECT step, outcome, body FROM receipts WHERE plan = ? ORDER BY step", number)
        return {step: StepReceipt.parse(*rest) for step, *rest in rows}

    def progress(self, number: int) -> int:
        return int(self.run("SELECT coalesce(max(step), 0) FROM receipts WHERE plan = ?", number)[0][0])

    def effects(self, family: int) -> dict[int, StepReceipt]:
        """Return the receipts of the first plan's steps that are, or may be, done and not undone since."""
        found = {}
        query = "SELECT origin, undoes, outcome, body FROM receipts WHERE family = ? ORDER BY number"
        for origin, undoes, outcome, body in self.run(query, family):
            if origin >= 0 and not undoes and outcome != "not_applied":
                found[origin] = StepReceipt.parse(outcome, body)
            elif undoes and outcome == "applied":
                found.pop(origin, None)
        return found

    def last_to_change(self, path: str) -> int | None:
        """Return the family whose step put the file there, or last wrote it."""
        query = "SELECT family, undoes FROM receipts WHERE path = ? AND outcome = 'applied'"
        query += " ORDER BY number DESC LIMIT 1"
        return next((family for family, undoes in self.run(query, os.fsencode(path)) if not undoes), None)
