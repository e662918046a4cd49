"""This module reads opencode's database."""

import glob
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import apsw

from zerotui.agents import token_usage
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.record_format import CLOCK_SECONDS, ENTRY_ERRORS, RecordFormat, TranscriptStep, call_step
from zerotui.agents.token_usage import MAX_TOKENS, ContextUsage, ReadPosition, ReplyBatch, ReplyUsage, counts
from zerotui.platform.json_lines import Entry

_LAST_ROWS = 50
_UPDATE_MILLISECONDS = 60_000  # a row may be committed some time after it was stamped
_RECENT = "SELECT id, session_id, data FROM message WHERE time_created >= ? ORDER BY time_created, id"
_LATEST = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT ?"
_UPDATED = """
    SELECT m.rowid, m.id, m.time_updated, s.time_created, m.data
    FROM message m LEFT JOIN session s ON s.id = m.session_id
    WHERE m.rowid > ? AND m.time_updated >= ? ORDER BY m.rowid
"""
_OF_FAMILY = """
    WITH RECURSIVE family (id, began) AS (
        SELECT id, time_created FROM session WHERE id = ?
        UNION SELECT s.id, s.time_created FROM session s JOIN family ON s.parent_id = family.id
    )
    SELECT m.id, family.began, m.data FROM family CROSS JOIN message m
    WHERE m.session_id = family.id AND m.time_created >= ?
"""


@contextmanager
def _querying(path: str, busy_milliseconds: int = 1000) -> Iterator[Callable[..., Any]]:
    """Open the database, and give the function that runs a query."""
    try:
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
            database.set_busy_timeout(busy_milliseconds)
            yield database.execute
    except apsw.Error as error:
        raise OSError(str(error)) from None


def _usage(name: str, message: Entry) -> ReplyUsage | None:
    usage = message["tokens"]
    stated = message.get("cost")
    fresh, output, reasoning = counts(usage, "input", "output", "reasoning")
    tokens = fresh, *counts(usage.get("cache"), "read", "write"), 0, output + reasoning
    folder = (message.get("path") or {}).get("cwd")
    created = message["time"]["created"] / 1000
    reply = token_usage.reply_usage(name, created, message.get("modelID"), folder, *tokens)
    # It says 0 of a model whose price it does not know.
    return reply._replace(usd=float(stated)) if reply and stated and 0 < stated < MAX_TOKENS else reply


def _own_usage(name: str, data: str, session_began: int | None) -> ReplyUsage | None:
    """Return a message's usage, unless a fork copied it, in which case it is older than its session."""
    message = json.loads(data) if '"tokens"' in data else None
    return _usage(name, message) if message and message["time"]["created"] >= (session_began or 0) else None


class OpencodeFormat(RecordFormat):
    """In opencode's format, all sessions share a database, whose rows are updated as a reply comes."""

    usage_folders = ("${XDG_DATA_HOME:-~/.local/share}/opencode",)
    usage_glob = "opencode*.db"

    def read_sessions(self, path: str, since: float) -> Mapping[str, Iterable[TranscriptStep]]:
        sessions: dict[str, list[TranscriptStep]] = {}
        with _querying(path) as query:
            for name, session, data in query(_RECENT, ((since - CLOCK_SECONDS) * 1000,)).fetchall():
                message = json.loads(data)
                steps = sessions.setdefault(str(session), [])
                rows = query("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
                parts = [json.loads(part) for (part,) in rows]
                text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
                calls = (part for part in parts if part["type"] == "tool")
                steps += [
                    call_step(call.get("tool"), call.get("state", {}).get("input"), text) for call in calls
                ]
                if message["role"] == "user":
                    steps.append(("prompt", text))
                elif error := message.get("error"):
                    said = error["data"].get("message", "")
                    steps.append(("interrupted" if error["name"] == "MessageAbortedError" else "error", said))
                elif message["time"].get("completed") and message.get("finish") not in (None, "tool-calls"):
                    steps.append(("reply", text))
        return sessions

    def read_usage(self, path: str, position: ReadPosition, batch: ReplyBatch) -> tuple[ReadPosition, bool]:
        since, last_row, newest = position.get("since", 0), position.get("row", 0), position.get("newest", 0)
        with _querying(path, 2000) as query:
            for row, name, updated, session_began, data in query(_UPDATED, (last_row, since)):
                with suppress(*ENTRY_ERRORS):
                    newest = max(newest, updated)
                    batch.bytes_read += len(data)
                    batch.add(_own_usage(name, data, session_began))
                if batch.is_full:
                    return {"since": since, "row": row, "newest": newest}, False
        return {"since": newest - _UPDATE_MILLISECONDS, "newest": newest}, True

    def usage_between(self, path: str, session: str, since: float, until: float) -> list[ReplyUsage]:
        replies = []
        with _querying(path) as query:
            for name, session_began, data in query(_OF_FAMILY, (session, since * 1000 - 1)):
                with suppress(*ENTRY_ERRORS):
                    reply = _own_usage(name, data, session_began)
                    if reply and since <= reply.time < until:
                        replies.append(reply)
        return token_usage.each_once(replies)

    def read_context(self, path: str, session: str) -> ContextUsage | None:
        with _querying(path) as query:
            for name, data in query(_LATEST, (session, _LAST_ROWS)).fetchall():
                with suppress(*ENTRY_ERRORS):
                    message = json.loads(data)
                    if found := ContextUsage.after(_usage(name, message)):
                        return ContextUsage() if message.get("summary") is True else found
        return None

    def stat_usage(self, path: str) -> list[os.stat_result]:
        found = [os.stat(path)]
        with suppress(OSError):
            log = os.stat(path + "-wal")
            if log.st_size:  # reading makes an empty one
                found.append(log)
        return found

    def usage_places(self, environment: Mapping[str, str], folder: str) -> list[tuple[str, str]]:
        places = super().usage_places(environment, folder)
        if database := environment.get("OPENCODE_DB"):
            usual = expand_path(self.usage_folders[0], environment)
            place, name = os.path.split(os.path.join(usual, database))
            places.append((place, glob.escape(name)))
        return places


FORMAT = OpencodeFormat()
