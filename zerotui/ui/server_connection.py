"""This module holds the UI's one connection to the server, on plain asyncio."""

import asyncio
import itertools
import re
import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any, cast

from zerotui import __version__, errors
from zerotui.errors import ZerotuiError
from zerotui.platform import server_address
from zerotui.protocol import client, liveness, wire
from zerotui.protocol.calls import Call, Result
from zerotui.protocol.client import GreetedConnection

_RETRIES, _RETRY_SECONDS = 8, 0.2


async def greet_again(*, is_restart: bool) -> GreetedConnection:
    """Greet the next server, with retries, since that may die too before it has answered."""
    if is_restart:
        await asyncio.to_thread(client.await_successor)
    for _ in range(_RETRIES):
        try:
            return await asyncio.to_thread(client.greet)
        except errors.RefusedError:
            break
        except server_address.UnresponsiveError:
            raise
        except ZerotuiError:
            await asyncio.sleep(_RETRY_SECONDS)
    return await asyncio.to_thread(client.greet)


def version_advice(theirs: str) -> str:
    """Return what to do about a server of another version. The two work together, but one lacks things."""
    numbers = [[int(part) for part in re.findall(r"\d+", version)] for version in (theirs, __version__)]
    remedy = "Detach and run `zerotui` again" if numbers[0] > numbers[1] else "Run `zerotui server restart`"
    fate = "end" if sys.platform == "win32" and numbers[0] < numbers[1] else "keep running"
    return f"The server is zerotui {theirs} and this UI is {__version__}. {remedy}; programs {fate}."


class ServerConnection(asyncio.Protocol):
    """A server connection sends calls and input, and reports all else that arrives."""

    on_message: Callable[[wire.ServerMessage], None]
    on_lost: Callable[[], None]
    on_stuck: Callable[[str], None]

    def __init__(self) -> None:
        self.is_attached = False
        self._probing: asyncio.Task[None] | None = None
        self._has_heard = True  # since the last message that was sent
        self._transport: asyncio.Transport | None = None
        self._buffer = bytearray()
        self._calls: dict[int | None, asyncio.Future[Any]] = {}  # each has its own verb's result
        self._numbers = itertools.count(1)

    async def open(self, connection: client.Connection) -> None:
        self._buffer.clear()
        loop = asyncio.get_running_loop()
        if sys.platform == "win32":  # asyncio has no public way to take over a pipe that is already open
            self._transport = loop._make_duplex_pipe_transport(connection, self)  # type: ignore[attr-defined]
        else:
            self._transport, _ = await loop.create_connection(lambda: self, sock=connection)

    @property
    def is_calling(self) -> bool:
        return bool(self._calls)

    def close(self) -> None:
        self.on_lost = lambda: None
        if self._transport:
            self._transport.close()

    def send(self, kind: str, **fields: object) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(wire.encode({"type": kind, **fields}))
            if kind != "ack":
                self._has_heard = False
                self._probing = self._probing or asyncio.create_task(self._probe())

    async def _probe(self) -> None:
        """Say so if the server stops answering. Calls wait on, since what was typed ahead relies on them."""
        try:
            with closing(liveness.Probe()) as probe:
                while True:
                    await asyncio.sleep(liveness.TICK_SECONDS)
                    if not self._transport or (not self._calls and (self._has_heard or probe.is_answered)):
                        return
                    probe.tick()
        except server_address.UnresponsiveError as error:
            self.on_stuck(str(error))
        finally:
            self._probing = None

    async def call(self, verb: Call[Result], /, **arguments: object) -> Result:
        return await self.call_on(None, verb, **arguments)

    async def call_on(self, host: str | None, verb: Call[Result], /, **arguments: object) -> Result:
        """Call a verb on a host. Without one, it runs where its arguments point, or else here."""
        if self._transport is None:
            raise ZerotuiError("The server is restarting. Try again in a moment.")
        number = next(self._numbers)
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._calls[number] = answer
        self.send("call", id=number, verb=verb.name, args=arguments, host=host)
        try:
            return await answer
        finally:
            del self._calls[number]

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        self._has_heard = True
        if b"\n" not in data:
            return
        *lines, self._buffer = self._buffer.split(b"\n")
        for line in lines:
            message = cast(wire.ServerMessage, wire.decode(line))
            if message["type"] == "result" and (call := self._unanswered(message["id"])):
                call.set_result(message["value"])
            elif message["type"] == "error" and (call := self._unanswered(message.get("id"))):
                call.set_exception(errors.from_status(message["status"], message["message"]))
            else:
                self.on_message(message)

    def _unanswered(self, number: int | None) -> asyncio.Future[object] | None:
        call = self._calls.get(number)
        return None if call is None or call.done() else call

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        for call in self._calls.values():
            if not call.done():
                call.set_exception(ZerotuiError("The server went away before it answered. Try again."))
        self.on_lost()
