"""A link is one stream between two servers. Sending never waits, so a slow host holds up nobody."""

import math
from collections.abc import Callable

import trio

from zerotui.errors import ZerotuiError
from zerotui.platform.deadlines import deadline
from zerotui.protocol import wire
from zerotui.protocol.transport import Channel, DisconnectedError
from zerotui.protocol.wire import Message
from zerotui.runtime.bus import Signal
from zerotui.runtime.supervisor import first_cause

BEAT_SECONDS = 10.0  # each side speaks at least this often
SILENCE_SECONDS = 30.0
_ANSWER_SECONDS = 2.0
_FRESH_SECONDS = deadline("link_fresh", 0.5)
_MAX_UNSENT = 2 * wire.MAX_MESSAGE


class HostLink:
    """A link sends and receives messages, and notices when the other side is slow or gone."""

    def __init__(self, channel: Channel, changed: Callable[[], None]) -> None:
        self.is_slow = False
        # The other side opened its end before this one first heard it, which ties their clocks together.
        self.opened_at = trio.current_time()
        self.first_heard_at = math.inf
        self._channel = channel
        self._changed = changed
        self._unsent = bytearray()
        self._sent_at = trio.current_time()
        self._probed_at: float | None = None
        self._to_send, self._to_check = Signal(), Signal()
        self._scope = trio.CancelScope()
        self._reason = "The connection was closed."

    def send(self, kind: str, **fields: object) -> None:
        self._unsent += wire.encode({"type": kind, **fields})
        self._to_send.fire()
        if len(self._unsent) > _MAX_UNSENT:
            self.close("It has stopped reading.")

    def probe(self) -> None:
        """Find out soon whether the other side is there, since someone waits for it."""
        now = trio.current_time()
        if self._probed_at is None and now > self._channel.heard_at + _FRESH_SECONDS:
            self._probed_at = now
            self.send("ping")
            self._to_check.fire()

    def close(self, reason: str) -> None:
        self._reason = reason
        self._scope.cancel()

    async def run(self, take: Callable[[Message], None]) -> str:
        """Carry messages, and return why that ended. ``take`` raises ``ValueError`` for nonsense."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write)
                    nursery.start_soon(self._keep_alive)
                    await self._read(take)
        except Exception as error:
            cause = first_cause(error)
            if isinstance(cause, ValueError | ZerotuiError):
                return "It sent something that this zerotui cannot read. Give both the same version."
            if not isinstance(cause, DisconnectedError):
                raise
        return self._reason

    async def _read(self, take: Callable[[Message], None]) -> None:
        while True:
            message = wire.decode(await self._channel.receive_line())
            self.first_heard_at = min(self.first_heard_at, trio.current_time())
            self._probed_at = None
            if self.is_slow:
                self._set_slow(False)
                self._to_check.fire()
            if message["type"] == "ping":
                self.send("beat")
            elif message["type"] != "beat":
                take(message)

    async def _write(self) -> None:
        while True:
            while not self._unsent:
                await self._to_send.wait()
            data, self._unsent = bytes(self._unsent), bytearray()
            self._sent_at = trio.current_time()
            await self._channel.send_bytes(data)

    async def _keep_alive(self) -> None:
        while True:
            now = trio.current_time()
            heard = self._channel.heard_at
            if now >= heard + SILENCE_SECONDS:
                self.close(f"It has been silent for {SILENCE_SECONDS:g} s.")
            if now >= self._sent_at + BEAT_SECONDS:
                self._sent_at = now
                self.send("beat")
            expected = heard + BEAT_SECONDS if self._probed_at is None else max(self._probed_at, heard)
            if now >= (late := expected + _ANSWER_SECONDS):
                self._set_slow(True)
                late = heard + SILENCE_SECONDS
            with trio.move_on_at(min(late, self._sent_at + BEAT_SECONDS)):
                await self._to_check.wait()

    def _set_slow(self, is_slow: bool) -> None:
        if is_slow != self.is_slow:
            self.is_slow = is_slow
            self._changed()
