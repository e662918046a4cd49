"""The dock shows the chat, and the recent calls and log lines."""

import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import cast

from zerotui.errors import UsageError
from zerotui.mux.schema import CallFinished, ChatMessage, Logged
from zerotui.protocol.wire import EventData
from zerotui.runtime.bus import Bus
from zerotui.runtime.store import Store, StoreError
from zerotui.text.redaction import redact
from zerotui.text.strings import replace_surrogates

KEPT = 500  # of each kind
MAX_CHAT_TEXT = 64_000


class DockFeed:
    """This keeps what a UI's dock shows, and publishes each new entry.

    All is redacted, and only the chat is stored: calls can hold whatever was typed into a pane.
    """

    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self.calls: deque[CallFinished] = deque(maxlen=KEPT)
        self._log: deque[Logged] = deque(maxlen=KEPT)

    def record_call(self, call: CallFinished) -> None:
        call = replace(call, command=redact(call.command), result=redact(call.result))
        self.calls.append(call)
        self._bus.publish(call)

    def record_log(self, line: Logged) -> None:
        line = replace(line, message=redact(line.message))
        self._log.append(line)
        self._bus.publish(line)

    @staticmethod
    def check_length(text: str) -> None:
        if len(text) > MAX_CHAT_TEXT:
            raise UsageError(f"A chat message may have {MAX_CHAT_TEXT:,} characters. Put more in a file.")

    async def say(self, sender: str, recipients: list[str], text: str) -> None:
        message = ChatMessage(time.time(), sender, recipients, redact(replace_surrogates(text)))
        self._bus.publish(message)
        insert = "INSERT INTO chat (time, sender, recipients, text) VALUES (?, ?, ?, ?)"
        trim = "DELETE FROM chat WHERE id <= (SELECT max(id) FROM chat) - ?"
        values = message.time, sender, json.dumps(recipients), message.text, KEPT
        await self._store.write_when_possible(lambda database: database.execute(f"{insert}; {trim}", values))

    async def backlog(self) -> list[EventData]:
        rows = []
        with suppress(StoreError):
            rows = await self._store.execute("SELECT time, sender, recipients, text FROM chat ORDER BY id")
        chat = [ChatMessage(when, sender, json.loads(to), text) for when, sender, to, text in rows]
        return [cast(EventData, event.as_data()) for event in (*chat, *self.calls, *self._log)]
