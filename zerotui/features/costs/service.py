"""This module brings the table of replies up to date with the CLIs' records."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import apsw
import trio

from zerotui.agents.token_usage import ReadPosition
from zerotui.features.costs import usage_files
from zerotui.features.costs.operations import READ_USAGE, FileOutcome, UsageBatch, UsageReadRequest
from zerotui.features.costs.usage_files import UsageFile, UsagePattern
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import ServerEnvironment
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker
from zerotui.text.strings import one_line

_FILES_AT_ONCE = 500
_IDLE_SECONDS = 30
_MAX_PATTERNS = 200
_TELL_FROM_BYTES = 200 << 20
# A reply is written again as it grows, and copied when its session is resumed or forked.
_ADD = """
    INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET (time, input, cached, cache_write, cache_write_1h, output, usd) = (
        min(time, excluded.time), excluded.input, excluded.cached, excluded.cache_write,
        excluded.cache_write_1h, excluded.output, excluded.usd
    ) WHERE excluded.input + excluded.cached + excluded.output >= input + cached + output
"""


@dataclass
class UsageReadResult:
    """A result says how much was read, and what could not be."""

    bytes: int = 0
    problems: list[str] = field(default_factory=list)


class UsageReader:
    """This service has the worker read new usage records, and stores their replies."""

    def __init__(
        self, mux: Mux, supervisor: Supervisor, store: Store, environment: ServerEnvironment
    ) -> None:
        self._mux = mux
        self._store = store
        self._environment = environment
        self._worker = Worker("cost", "zerotui.features.costs.worker", supervisor, lambda: _IDLE_SECONDS)
        self._lock = trio.Lock()

    async def read(
        self, caller: Caller | None, tell: Callable[[str], None] = lambda line: None
    ) -> UsageReadResult:
        """Read all that is new. What has been read stays read if this is cancelled."""
        async with self._lock:
            found = await trio.to_thread.run_sync(usage_files.find, await self._patterns(caller))
            due = await self._store.transact(partial(_changed, found))
            reading = UsageReadResult()
            total = sum(max(file.size - position.get("offset", 0), 0) for file, position in due)
            if total > _TELL_FROM_BYTES:
                tell(f"Reading {total >> 20:,} MB of new records…")
            while due:
                files = [(file.cli, file.path, position) for file, position in due[:_FILES_AT_ONCE]]
                batch = await self._worker.run(READ_USAGE, UsageReadRequest(files=files))
                read = [(file, outcome) for (file, _), outcome in zip(due, batch["files"], strict=False)]
                await self._store.transact(partial(_save, batch, read))
                unfinished = [(file, each["position"]) for file, each in read if not each["is_over"]]
                due[: len(read)] = unfinished
                reading.bytes += batch["bytes"]
                reading.problems += [
                    one_line(f"Cannot read {file.path}: {each['problem']}.")
                    for file, each in read
                    if each["problem"]
                ]
            return reading

    async def _patterns(self, caller: Caller | None) -> set[UsagePattern]:
        """Return where records may be.

        A variable that moves the records may be set for the server, the caller, a CLI or one pane.
        """
        own = caller.environment if caller else self._environment
        conversations = filter(None, (pane.record.conversation for pane in self._mux.tree.panes.values()))
        settings = [
            (self._environment, "/"),
            (own, caller.folder if caller else "/"),
            *(({**own, **each.env}, "/") for each in self._mux.config.settings.cli.values()),
            *(({**own, **each.variables}, each.folder) for each in conversations),
        ]
        stored = await self._store.load("usage places") or ()
        known = [(cli, folder, files) for cli, folder, files in stored]
        present = {each for setting in settings for each in usage_files.patterns_for(*setting)}
        if new := sorted(present - set(known)):
            await self._store.save("usage places", [*known, *new][-_MAX_PATTERNS:])
        return present | set(known)


def _changed(found: list[UsageFile], database: apsw.Connection) -> list[tuple[UsageFile, ReadPosition]]:
    rows: list[Any] = database.execute("SELECT path, mark, place FROM usage_files").fetchall()
    known = {os.fsdecode(path): (mark, position) for path, mark, position in rows}
    changed = []
    for file in found:
        mark, position = known.get(file.path, ("", "{}"))
        if mark != file.mark:
            changed.append((file, json.loads(position)))
    return changed


def _save(batch: UsageBatch, read: list[tuple[UsageFile, FileOutcome]], database: apsw.Connection) -> None:
    database.executemany(_ADD, map(tuple, batch["replies"]))
    database.executemany("DELETE FROM usage WHERE agent = ? AND id = ?", map(tuple, batch["withdrawn"]))
    for file, outcome in read:
        mark = file.mark if outcome["is_over"] and not outcome["problem"] else ""
        row = os.fsencode(file.path), mark, json.dumps(outcome["position"])
        database.execute("INSERT OR REPLACE INTO usage_files VALUES (?, ?, ?)", row)
