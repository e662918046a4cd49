"""The archive stores conversations. Secrets are taken out, and compression never touches them."""

import json
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import apsw
import trio

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.coder import input_history
from zerotui.features.assistant.conversation import Conversation, Turn
from zerotui.features.assistant.history import ChatHistory, said_and_answered
from zerotui.features.assistant.history_digest import HistoryDigest
from zerotui.features.assistant.schema import ConversationRow
from zerotui.features.assistant.seen_lines import SeenLines, SeenPart
from zerotui.features.assistant.tools.secret_files import scrubbed
from zerotui.llm.chat_types import FunctionCall, PromptMessage
from zerotui.platform.paths import Paths
from zerotui.runtime.store import Store
from zerotui.text.redaction import redact
from zerotui.text.strings import duration, shorten, table

_CUT_OFF = "I was cut off there. Some of it may have been done."
_TURNS = "SELECT body FROM turns WHERE conversation = ? ORDER BY number"
_STATE = ("pins", "versions", "background")


def _turn(body: str) -> Turn:
    fields = json.loads(body)
    fields["messages"] = [
        PromptMessage(**each | {"calls": tuple(FunctionCall(**call) for call in each["calls"])})
        for each in fields["messages"]
    ]
    return Turn(**fields)


def show_sessions(found: list[ConversationRow], current: str = "") -> str:
    rows: list[list[object]] = [["ID", "TURNS", "USED", "WORKSPACE", "TITLE"]]
    for each in found:
        name = f"{each['id']} *" if each["id"] == current else each["id"]
        if each["background"]:
            name += " (background)"
        used = f"{duration(time.time() - each['updated'])} ago"
        rows.append([name, each["turns"], used, each["root"], shorten(each["title"], 50)])
    if len({each["root"] for each in found}) <= 1:
        rows = [[*before, title] for *before, _workspace, title in rows]
    return table(rows)


class ConversationArchive:
    """The archive loads, lists, saves and deletes the conversations in the database."""

    def __init__(self, store: Store, paths: Paths) -> None:
        self.folder = paths.sessions  # with one for each conversation's latest request
        self.chat_history = paths.chat_history
        self._store = store

    def new(self, name: str, root: str, *, is_kept: bool = True) -> Conversation:
        return Conversation(name, root, ChatHistory(HistoryDigest()), self._keep if is_kept else None)

    async def _keep(self, conversation: Conversation, turn: Turn | None) -> None:
        """Save a conversation and a turn. A failing database stops no turn, and the person is told."""
        state = {name: getattr(conversation, name) for name in _STATE}
        state |= {"pins": scrubbed(conversation.pins), "seen": conversation.seen.parts}
        state["incomplete"] = sorted(conversation.seen.incomplete)
        root = os.fsencode(conversation.root)
        row = conversation.id, root, redact(conversation.title), conversation.updated, json.dumps(state)

        def write(database: apsw.Connection) -> None:
            database.execute("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", row)
            if turn:
                values = conversation.id, turn.number, json.dumps(scrubbed(asdict(turn)))
                database.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?)", values)

        with trio.CancelScope(shield=True):
            await self._store.write_when_possible(write)

    async def load(self, name: str) -> Conversation | None:
        def read(database: apsw.Connection) -> Conversation | None:
            query = "SELECT root, title, updated, state FROM conversations WHERE id = ?"
            row: Any = database.execute(query, (name,)).fetchone()
            if row is None:
                return None
            conversation = self.new(name, os.fsdecode(row[0]))
            conversation.title, conversation.updated = row[1:3]
            state = json.loads(row[3])
            vars(conversation).update({key: value for key, value in state.items() if key in _STATE})
            parts = (SeenPart(*each) for each in state.get("seen", ()))
            conversation.seen = SeenLines(parts, state.get("incomplete", ()))
            for (body,) in database.execute(_TURNS, (name,)):
                conversation.turn = turn = _turn(str(body))
                if turn.plans:
                    conversation.changes.append(turn)
                if turn.messages:
                    conversation.history.restore(list(turn.messages))
                elif not turn.is_over:
                    conversation.history.restore(said_and_answered(turn.request, _CUT_OFF))
            return conversation

        return await self._store.transact(read)

    async def listing(self, root: str | None = None) -> list[ConversationRow]:
        """List the conversations of one workspace or of all, the latest first."""
        rows = await self._store.execute(
            """
            SELECT id, root, title, updated, state ->> 'background' IS NOT NULL,
                (SELECT count(*) FROM turns WHERE conversation = id)
            FROM conversations WHERE ?1 IS NULL OR root = ?1 ORDER BY updated DESC
            """,
            root and os.fsencode(root),
        )
        return [
            {
                "id": name,
                "root": os.fsdecode(folder),
                "title": title,
                "updated": updated,
                "turns": turns,
                "background": bool(is_background),
            }
            for name, folder, title, updated, is_background, turns in rows
        ]

    async def has(self, name: str) -> bool:
        return any(each["id"] == name for each in await self.listing())

    async def messages(self, name: str) -> list[PromptMessage]:
        rows = await self._store.execute(_TURNS, name)
        return await trio.to_thread.run_sync(lambda: [m for (body,) in rows for m in _turn(body).messages])

    async def latest_with_changes(self, root: str) -> str | None:
        rows = await self._store.execute(
            "SELECT id FROM conversations JOIN turns ON conversation = id "
            "WHERE root = ? AND json_array_length(body, '$.plans') ORDER BY updated DESC LIMIT 1",
            os.fsencode(root),
        )
        return str(rows[0][0]) if rows else None

    async def plans(self, name: str) -> list[str]:
        """Return the ids of a conversation's plans that have not been undone."""
        query = "SELECT value ->> 0 FROM turns, json_each(body, '$.plans') WHERE conversation = ?"
        return [str(plan) for (plan,) in await self._store.execute(f"{query} AND json_valid(body)", name)]

    async def remove(self, name: str) -> None:
        """Delete it from the database, with its latest request and its lines in `chat`'s history."""

        def delete(database: apsw.Connection) -> None:
            database.execute("DELETE FROM turns WHERE conversation = ?", (name,))
            database.execute("DELETE FROM conversations WHERE id = ?", (name,))

        def delete_files(requests: list[tuple[Any, ...]]) -> None:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder / name)
            input_history.rewrite(self.chat_history, name, {redact(text or "") for (text,) in requests})

        query = "SELECT body ->> 'request' FROM turns WHERE conversation = ? AND json_valid(body)"
        try:  # the files go first, so that it can be tried again
            await trio.to_thread.run_sync(delete_files, await self._store.execute(query, name))
        except OSError as error:
            raise ZerotuiError(
                f"Cannot change {error.filename}: {error.strerror}. Check its folder."
            ) from None
        await self._store.transact(delete)
