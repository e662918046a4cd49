"""These functions read how much context a session has filled, from the end of its record. They block."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

import apsw

from zerotui.features.costs import usage_formats
from zerotui.features.costs.usage_formats import ENTRY_ERRORS, RecordEntry, ReplyUsage

_BLOCK_BYTES = 256 << 10
_TAIL_BYTES = 16 << 20
_LAST_ROWS = 50
_MAX_WINDOW = 10**10


@dataclass(frozen=True)
class ContextUsage:
    """This is how many tokens a session's context holds, and can hold.

    With no tokens, the history has been cut since the last reply, whose count no longer holds.
    """

    tokens: int | None = None
    window: int | None = None  # only as the CLI states it


def window_from(stated: object) -> int | None:
    return stated if type(stated) is int and 0 < stated < _MAX_WINDOW else None


def _after(reply: ReplyUsage | None, window: object = None) -> ContextUsage | None:
    """Count the context after a reply: its request held the whole conversation, and the reply adds to it."""
    if reply is None:
        return None
    return ContextUsage(reply.input + reply.cached + reply.cache_write + reply.output, window_from(window))


def _claude(entry: RecordEntry) -> ContextUsage | None:
    if entry.get("isSidechain"):  # a subagent has a context of its own
        return None
    return (
        ContextUsage()
        if entry.get("subtype") == "compact_boundary"
        else _after(usage_formats.claude(entry, {}))
    )


def _codex(entry: RecordEntry) -> ContextUsage | None:
    if entry["type"] == "compacted":
        return ContextUsage()
    window = entry["payload"]["info"]["model_context_window"]
    return _after(usage_formats.codex(entry, {}), window)


def _gemini(entry: RecordEntry) -> ContextUsage | None:
    is_cut = "$rewindTo" in entry or entry.get("$patch", {}).get("removeIds")
    return ContextUsage() if is_cut else _after(usage_formats.gemini(entry, {}))


# Only a line that holds one of the words is worth parsing.
_LINES: dict[str, tuple[tuple[bytes, ...], Callable[[RecordEntry], ContextUsage | None]]] = {
    "claude": ((b'"usage"', b'"compact_boundary"'), _claude),
    "codex": ((b'"token_count"', b'"compacted"'), _codex),
    "gemini": ((b'"tokens"', b'"$rewindTo"', b'"removeIds"'), _gemini),
}


def _backwards(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END)
        rest = b""
        limit = max(end - _TAIL_BYTES, 0)
        while end > limit:
            start = file.seek(max(end - _BLOCK_BYTES, limit))
            first, *lines = file.read(end - start).split(b"\n")
            if lines:
                lines[-1] += rest
                rest = b""
            rest = first + rest
            end = start
            yield from reversed(lines)
        yield rest


def _in_lines(kind: str, path: str) -> ContextUsage | None:
    words, parse = _LINES[kind]
    for line in _backwards(path):
        if any(word in line for word in words):
            with suppress(*ENTRY_ERRORS):
                if found := parse(json.loads(line)):
                    return found
    return None


def _in_database(path: str, session: str) -> ContextUsage | None:
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.set_busy_timeout(1000)
        latest = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT ?"
        for name, data in database.execute(latest, (session, _LAST_ROWS)).fetchall():
            with suppress(*ENTRY_ERRORS):
                message = json.loads(str(data))
                if found := _after(usage_formats.opencode(str(name), message)):
                    return ContextUsage() if message.get("summary") is True else found
    return None


def read(kind: str, path: str, session: str) -> ContextUsage | None:
    """Return how full a session is, or None if the file tells nothing of it."""
    with suppress(OSError, ValueError, apsw.Error):
        if os.path.isfile(path):  # a hook names it, and a pipe would never open
            return _in_database(path, session) if kind == "opencode" else _in_lines(kind, path)
    return None
