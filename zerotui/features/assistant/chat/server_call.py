"""Each call of the chat has its own connection, so the server judges anew who is at the keyboard."""

import select
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import IO, Generic

from zerotui import errors
from zerotui.features.assistant.chat import keyboard
from zerotui.features.assistant.schema import TurnEvent
from zerotui.protocol import client, liveness, wire
from zerotui.protocol.calls import Call, Result

_LEFT = "The server stopped. The conversation is kept, and /undo reaches what this turn changed."


class PendingCall(Generic[Result]):
    """A pending call is one verb under way in the server. Closing it cancels the verb."""

    result: Result  # once `events` has ended

    def __init__(self, verb: Call[Result], **arguments: object) -> None:
        message = {"type": "call", "id": 1, "verb": verb.name, "args": arguments}
        self._request = wire.encode(wire.hello()) + wire.encode(message)
        self._received = b""
        self._lines: deque[bytes] = deque()
        self._tries = 2
        self._send()

    def _send(self) -> None:
        self._connection = client.connect_or_start()
        with suppress(OSError):  # reading tells what has happened
            liveness.send(self._connection, self._request)

    def close(self) -> None:
        self._connection.close()

    def has_news_before(self, other: IO[str]) -> bool:
        """Wait until either can be read."""
        if sys.platform == "win32":  # select takes only sockets there
            return keyboard.comes_after(lambda: bool(self._lines) or self._connection.is_readable())
        own = self._connection.fileno()
        return bool(self._lines) or own in select.select([own, other.fileno()], [], [])[0]

    def events(self) -> Iterator[TurnEvent]:
        """Yield the events as they come, until there is a result."""
        while (message := self._receive())["type"] != "result":
            if message["type"] == "error":
                raise errors.from_status(message["status"], message["message"])
            if message["type"] == "item":
                yield message["value"]
        self.result = message["value"]

    def _receive(self) -> wire.Message:
        while not self._lines:
            try:
                data = liveness.receive(self._connection)
            except OSError as error:
                data = b""
                if isinstance(error, ConnectionResetError) and self._tries:  # it died with the request unread
                    self.close()
                    self._tries -= 1
                    self._send()
                    continue
            if not data:
                raise errors.ZerotuiError(_LEFT)
            *lines, self._received = (self._received + data).split(b"\n")
            self._lines += lines
        return wire.decode(self._lines.popleft())


def call(verb: Call[Result], **arguments: object) -> Result:
    with closing(PendingCall(verb, **arguments)) as made:
        list(made.events())
        return made.result
