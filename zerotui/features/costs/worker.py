"""This worker reads usage records from where the last reading ended, a bounded batch at a time.

It is a process of its own, since parsing a gigabyte would hold up every terminal.
"""

import codecs
import hashlib
import json
import os
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import apsw

from zerotui.features.costs import usage_formats
from zerotui.features.costs.operations import READ_USAGE, FileOutcome, ReadPosition, ReadRequest, UsageBatch
from zerotui.features.costs.usage_formats import ENTRY_ERRORS, ReplyUsage
from zerotui.runtime.worker_main import serve

MAX_LINE = 16 << 20
_MAX_DOCUMENT = 256 << 20
_BATCH_BYTES = 64 << 20
_BATCH_REPLIES = 2000
_FINGERPRINT_BYTES = 256
_UPDATE_MILLISECONDS = 60_000  # a row may be committed some time after it was stamped


class _Batch:
    def __init__(self) -> None:
        self.replies: list[list[Any]] = []
        self.size = 0

    def add(self, kind: str, reply: ReplyUsage | None) -> None:
        if reply:
            self.replies.append([kind, *reply])

    @property
    def is_full(self) -> bool:
        return self.size >= _BATCH_BYTES or len(self.replies) >= _BATCH_REPLIES


def _fingerprint(file: BinaryIO, offset: int) -> str:
    """Hash what comes just before the offset, to tell a file that has grown from one that was rewritten."""
    start = file.seek(max(offset - _FINGERPRINT_BYTES, 0))
    return hashlib.sha256(file.read(offset - start)).hexdigest()[:16]


def _lines(file: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Yield each line, and whether it has ended. One that is too long comes empty."""
    while line := file.readline(MAX_LINE):
        last = line
        while len(last) == MAX_LINE and not last.endswith(b"\n"):
            line = b""
            last = file.readline(MAX_LINE)
        yield line, last.endswith(b"\n")


def _gemini_project(path: str) -> str:
    for folder in list(Path(path).parents)[1:3]:
        with suppress(OSError, ValueError):
            return (folder / ".project_root").read_text().strip()
    return ""


def _read_lines(kind: str, path: str, position: ReadPosition, batch: _Batch) -> tuple[ReadPosition, bool]:
    """Return the new position, and whether that is the end. A line that has not ended is read again later."""
    words, parse = usage_formats.LINE_PARSERS[kind]
    with open(path, "rb") as file:
        offset = position.get("offset", 0)
        context = position.get("context", {})
        if not offset or _fingerprint(file, offset) != position["fingerprint"]:
            offset = 0
            context = {"cwd": _gemini_project(path)} if kind == "gemini" else {}
        start = file.seek(offset)
        is_over = True
        for line, has_ended in _lines(file):
            if any(word in line for word in words):
                with suppress(*ENTRY_ERRORS):
                    entry = json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
                    batch.add(kind, parse(entry, context))
            offset = file.tell() if has_ended else offset
            if has_ended and (batch.is_full or batch.size + offset - start >= _BATCH_BYTES):
                is_over = False
                break
        batch.size += file.tell() - start
        return {"offset": offset, "context": context, "fingerprint": _fingerprint(file, offset)}, is_over


def _read_document(path: str, batch: _Batch) -> None:
    """Read a session that is one JSON document, as older versions of Gemini CLI write it."""
    size = os.path.getsize(path)
    if size > _MAX_DOCUMENT:
        raise OSError(f"it is larger than {_MAX_DOCUMENT >> 20} MB")
    batch.size += size
    context = {"cwd": _gemini_project(path)}
    with suppress(*ENTRY_ERRORS):
        for message in json.loads(Path(path).read_bytes())["messages"]:
            with suppress(*ENTRY_ERRORS):
                batch.add("gemini", usage_formats.gemini(message, context))


def _read_database(path: str, position: ReadPosition, batch: _Batch) -> tuple[ReadPosition, bool]:
    """Read OpenCode's database, and return as :func:`_read_lines` does.

    Rows are updated as a reply comes. A forked session has copies, which are older than it is.
    """
    since, row, newest = position.get("since", 0), position.get("row", 0), position.get("newest", 0)
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.set_busy_timeout(2000)
        query = (
            "SELECT m.rowid, m.id, m.time_updated, s.time_created, m.data "
            "FROM message m LEFT JOIN session s ON s.id = m.session_id "
            "WHERE m.rowid > ? AND m.time_updated >= ? ORDER BY m.rowid"
        )
        rows: Iterator[Any] = database.execute(query, (row, since))
        for row, name, updated, session_began, data in rows:
            with suppress(*ENTRY_ERRORS):
                newest = max(newest, updated)
                batch.size += len(data)
                message = json.loads(data) if '"tokens"' in data else None
                if message and message["time"]["created"] >= (session_began or 0):
                    batch.add("opencode", usage_formats.opencode(name, message))
            if batch.is_full:
                return {"since": since, "row": row, "newest": newest}, False
    return {"since": newest - _UPDATE_MILLISECONDS, "newest": newest}, True


def _read(request: ReadRequest) -> Generator[None, None, UsageBatch]:
    """Read the files in order until the batch is full, and say how it went with each."""
    batch = _Batch()
    outcomes = []
    for kind, path, position in request["files"]:
        is_over = True
        problem = ""
        try:
            if kind == "opencode":
                position, is_over = _read_database(path, position, batch)
            elif path.endswith(".json"):
                _read_document(path, batch)
            else:
                position, is_over = _read_lines(kind, path, position, batch)
        except (OSError, apsw.Error, UnicodeError) as error:
            problem = str(getattr(error, "strerror", None) or error)
        outcomes.append(FileOutcome(position=position, is_over=is_over, problem=problem))
        if batch.is_full:
            break
        yield None
    return {"files": outcomes, "replies": batch.replies, "bytes": batch.size}


if __name__ == "__main__":
    serve(READ_USAGE.streamed_by(_read))
