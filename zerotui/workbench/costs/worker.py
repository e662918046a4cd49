"""Reading usage records from where the last reading ended, a bounded piece at a time.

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

from zerotui.core.working import serve
from zerotui.workbench.costs import formats
from zerotui.workbench.costs.formats import ODD, Reply

MAX_LINE, _MAX_DOCUMENT = 16 << 20, 256 << 20
_PIECE_BYTES, _PIECE_REPLIES = 64 << 20, 2000
_FINGERPRINT_BYTES = 256
_UPDATE_MILLISECONDS = 60_000  # a row may be committed some time after it was stamped

Place = dict[str, Any]  # how far a file has been read


class _Piece:
    def __init__(self) -> None:
        self.replies: list[tuple[str, *tuple[Any, ...]]] = []
        self.size = 0

    def add(self, kind: str, reply: Reply | None) -> None:
        if reply:
            self.replies.append((kind, *reply))

    @property
    def is_full(self) -> bool:
        return self.size >= _PIECE_BYTES or len(self.replies) >= _PIECE_REPLIES


def _fingerprint(file: BinaryIO, offset: int) -> str:
    """Of what comes just before the offset, to tell a file that has grown from one that was rewritten."""
    file.seek(start := max(offset - _FINGERPRINT_BYTES, 0))
    return hashlib.sha256(file.read(offset - start)).hexdigest()[:16]


def _lines(file: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it has ended. One that is too long comes empty."""
    while line := file.readline(MAX_LINE):
        last = line
        while len(last) == MAX_LINE and not last.endswith(b"\n"):
            line, last = b"", file.readline(MAX_LINE)
        yield line, last.endswith(b"\n")


def _gemini_project(path: str) -> str:
    for folder in list(Path(path).parents)[1:3]:
        with suppress(OSError, ValueError):
            return (folder / ".project_root").read_text().strip()
    return ""


def _read_lines(kind: str, path: str, place: Place, piece: _Piece) -> tuple[Place, bool]:
    """Return the new place, and whether that is the end. A line that has not ended is read again later."""
    words, parse = formats.LINES[kind]
    with open(path, "rb") as file:
        offset, context, is_over = place.get("offset", 0), place.get("context", {}), True
        if not offset or _fingerprint(file, offset) != place["fingerprint"]:
            offset, context = 0, {"cwd": _gemini_project(path)} if kind == "gemini" else {}
        file.seek(start := offset)
        for line, has_ended in _lines(file):
            if any(word in line for word in words):
                with suppress(*ODD):
                    entry = json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
                    piece.add(kind, parse(entry, context))
            offset = file.tell() if has_ended else offset
            if has_ended and (piece.is_full or piece.size + offset - start >= _PIECE_BYTES):
                is_over = False
                break
        piece.size += file.tell() - start
        return {"offset": offset, "context": context, "fingerprint": _fingerprint(file, offset)}, is_over


def _read_document(path: str, piece: _Piece) -> None:
    """Older versions of Gemini CLI write a session whole."""
    if (size := os.path.getsize(path)) > _MAX_DOCUMENT:
        raise OSError(f"it is larger than {_MAX_DOCUMENT >> 20} MB")
    piece.size += size
    context = {"cwd": _gemini_project(path)}
    with suppress(*ODD):
        for message in json.loads(Path(path).read_bytes())["messages"]:
            with suppress(*ODD):
                piece.add("gemini", formats.gemini(message, context))


def _read_database(path: str, place: Place, piece: _Piece) -> tuple[Place, bool]:
    """Rows are updated as a reply comes. A forked session has copies, which are older than it is."""
    since, row, newest = place.get("since", 0), place.get("row", 0), place.get("newest", 0)
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.set_busy_timeout(2000)
        query = (
            "SELECT m.rowid, m.id, m.time_updated, s.time_created, m.data "
            "FROM message m LEFT JOIN session s ON s.id = m.session_id "
            "WHERE m.rowid > ? AND m.time_updated >= ? ORDER BY m.rowid"
        )
        rows: Iterator[Any] = database.execute(query, (row, since))
        for row, name, updated, session_began, data in rows:
            with suppress(*ODD):
                newest, piece.size = max(newest, updated), piece.size + len(data)
                if '"tokens"' in data and (message := json.loads(data))["time"]["created"] >= (
                    session_began or 0
                ):
                    piece.add("opencode", formats.opencode(name, message))
            if piece.is_full:
                return {"since": since, "row": row, "newest": newest}, False
    return {"since": newest - _UPDATE_MILLISECONDS, "newest": newest}, True


def _handle(request: dict[str, Any]) -> Generator[None, None, object]:
    """Reads the files in order until the piece is full, and says how it went with each."""
    piece, outcomes = _Piece(), []
    for kind, path, place in request["files"]:
        is_over, problem = True, ""
        try:
            if kind == "opencode":
                place, is_over = _read_database(path, place, piece)
            elif path.endswith(".json"):
                _read_document(path, piece)
            else:
                place, is_over = _read_lines(kind, path, place, piece)
        except (OSError, apsw.Error, UnicodeError) as error:
            problem = str(getattr(error, "strerror", None) or error)
        outcomes.append({"place": place, "is_over": is_over, "problem": problem})
        if piece.is_full:
            break
        yield None
    return {"files": outcomes, "replies": piece.replies, "bytes": piece.size}


if __name__ == "__main__":
    serve(_handle)
