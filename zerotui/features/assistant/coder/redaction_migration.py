"""This migration runs once, and redacts the conversations that an earlier zerotui stored."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import apsw
import trio

from zerotui.features.assistant.coder import input_history
from zerotui.features.assistant.feature import REDACTION_DONE
from zerotui.features.assistant.tools import secret_files
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import write_whole
from zerotui.runtime.services import BackgroundService, ServerEnvironment
from zerotui.runtime.store import Store, StoreError
from zerotui.text.redaction import redact, remember, secrets_found, secrets_in

log = logging.getLogger(__name__)

_BATCH = 20  # rows in a transaction, so that other work gets its turn


def _without_secret_reads(data: Any) -> Any:
    """Drop what was read from secret files. Earlier results have no remark, but they name their file."""
    if isinstance(data, list):
        return list(map(_without_secret_reads, data))
    if isinstance(data, dict):
        return {name: _without_secret_reads(value) for name, value in data.items()}
    if isinstance(data, str) and data.startswith("<contents from "):
        heading, _, text = data.partition(">\n")
        if secret_files.is_secret_path(heading.removeprefix("<contents from ")):
            remember(secret_files.values_in(text))
            return secret_files.NOT_STORED
    return data


def _old_document(text: str, indent: int | None = None) -> str:
    try:
        data = json.loads(text)
    except ValueError:
        return redact(text)
    if isinstance(data, dict) and isinstance(request := data.get("request"), str):
        remember(secrets_found(request))
    return json.dumps(secret_files.scrubbed(_without_secret_reads(data)), indent=indent)


def _redact_files(paths: Paths) -> None:
    for path in paths.sessions.glob("*/latest_context.json"):
        with suppress(FileNotFoundError):
            cleaned = _old_document(path.read_text(encoding="utf-8", errors="replace"), indent=2)
            write_whole(path, cleaned.encode())
    input_history.rewrite(paths.chat_history)


@dataclass(eq=False)
class RedactionMigration(BackgroundService):
    """This service redacts all that is stored. After a failure, the next server tries again."""

    _store: Store
    _paths: Paths
    _environment: ServerEnvironment

    async def run(self) -> None:
        try:
            remember(secrets_in(self._environment))
            # The turns go first, since they have secrets that the others repeat.
            await self._redact_column("turns", "body", _old_document)
            await self._redact_column("conversations", "state", _old_document)
            await self._redact_column("conversations", "title", redact)
            await self._redact_column("chat", "text", redact)
            await trio.to_thread.run_sync(_redact_files, self._paths)
            if await self._store.execute("SELECT 1 FROM conversations UNION ALL SELECT 1 FROM chat LIMIT 1"):
                await self._store.purge()
            await self._store.save(REDACTION_DONE, True)
        except (StoreError, OSError) as error:
            log.warning("Earlier conversations are not yet redacted: %s", error)

    async def _redact_column(self, table: str, column: str, clean: Callable[[str], str]) -> None:
        def redact_batch(after: int, database: apsw.Connection) -> list[Any]:
            query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
            rows: list[Any] = database.execute(query, (after,)).fetchall()
            for row, text in rows:
                if (cleaned := clean(text)) != text:
                    database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (cleaned, row))
            return rows

        last = 0
        while batch := await self._store.transact(partial(redact_batch, last)):
            last = batch[-1][0]
