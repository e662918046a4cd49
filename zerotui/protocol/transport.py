"""The transport is the server's private socket or pipe, and JSON lines over it on trio."""

import json
import os
import re
import socket
import struct
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Protocol

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.protocol import liveness, wire
from zerotui.protocol.client import Connection
from zerotui.text.strings import to_bytes

if sys.platform == "win32":
    from zerotui.platform.windows.pipe_server import PipeListener, PipeStream

_may_hold_surrogates = re.compile(rb"\\u[dD]|\xed[\xa0-\xbf]|\0").search  # NUL: JSON in UTF-16


class Listener(Protocol):
    """A listener accepts connections from this user's processes only."""

    async def accept(self) -> tuple[trio.abc.Stream, int | None]:
        """Return the next connection, and its peer's pid where the system tells."""

    def close(self) -> None: ...


async def listen(path: str) -> Listener:
    """Listen at a path. The caller must hold the server lock, since a socket there is replaced."""
    if sys.platform == "win32":
        try:
            return PipeListener(path)
        except OSError as error:
            raise _cannot_listen(path, error) from None
    with suppress(FileNotFoundError):
        os.unlink(path)
    listening = trio.socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    try:
        await listening.bind(path)
        os.chmod(path, 0o600)  # until now its private folder kept others out
        listening.listen(socket.SOMAXCONN)
    except OSError as error:
        listening.close()
        raise _cannot_listen(path, error) from None
    return _UnixListener(listening, path)


def _cannot_listen(path: str, error: OSError) -> ZerotuiError:
    return ZerotuiError(f"Cannot listen on {path}: {error}. Set ZEROTUI_HOME to a local folder.")


def stream_of(connection: Connection) -> trio.abc.Stream:
    """Take over a client's blocking connection."""
    if sys.platform == "win32":
        return PipeStream(connection)
    return trio.SocketStream(trio.socket.from_stdlib_socket(connection))


@asynccontextmanager
async def server_liveness_check(timeout: object = None) -> AsyncIterator[None]:
    """End a client's call with ``UnresponsiveError`` if the server stops answering during it."""

    async def keep_probing() -> None:
        with closing(liveness.Probe(timeout if isinstance(timeout, int | float) else None)) as probe:
            while True:
                await trio.sleep(liveness.TICK_SECONDS)
                probe.tick()

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(keep_probing)
            yield
            nursery.cancel_scope.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


class _UnixListener:
    def __init__(self, listening: trio.socket.SocketType, path: str) -> None:
        self._socket = listening
        self._path = path

    async def accept(self) -> tuple[trio.abc.Stream, int | None]:
        connection, _ = await self._socket.accept()
        return trio.SocketStream(connection), _peer_pid(connection)

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        self._socket.close()


def _peer_pid(connection: trio.socket.SocketType) -> int | None:
    with suppress(OSError):
        if sys.platform == "linux":
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
            return int(struct.unpack("3i", credentials)[0]) or None
        if sys.platform == "darwin":
            return connection.getsockopt(0, 2)  # SOL_LOCAL, LOCAL_PEERPID
    return None


class DisconnectedError(Exception):
    """The peer has gone."""


class Channel:
    """A channel carries messages over a stream. Any number of tasks may send, and one may receive."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._buffer = bytearray()
        self._sending = trio.StrictFIFOLock()
        self._is_cut_short = False
        self.heard_at = trio.current_time()  # of the last bytes, which may be part of a long message

    async def send(self, message: object) -> None:
        await self.send_bytes(wire.encode(message))

    async def send_bytes(self, data: bytes) -> None:
        if self._sending.locked():
            await self._sending.acquire()
        else:
            self._sending.acquire_nowait()  # which spares an echo a turn of the scheduler
        try:
            await trio.lowlevel.checkpoint_if_cancelled()
            if self._is_cut_short:
                raise DisconnectedError
            self._is_cut_short = True  # if this is cancelled half way, nothing may follow it
            await self._stream.send_all(data)
            self._is_cut_short = False
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            raise DisconnectedError from None
        finally:
            self._sending.release()

    async def has_ended(self) -> bool:
        """Tell whether this side is closed, or the peer has hung up and has left nothing to be read."""
        if not isinstance(self._stream, trio.SocketStream):
            return False
        ours = self._stream.socket
        if ours.fileno() < 0:
            return True
        try:
            return ours.is_readable() and not await ours.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    async def receive_line(self) -> bytearray:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > wire.MAX_MESSAGE:
                raise UsageError(
                    f"A request may have at most {wire.MAX_MESSAGE >> 20} MB. Send less at a time."
                )
            try:
                data = await self._stream.receive_some()
            except trio.BrokenResourceError:
                data = b""
            if not data:
                raise DisconnectedError
            self._buffer += data
            self.heard_at = trio.current_time()
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return line

    async def receive(self) -> wire.Message:
        message = wire.decode(line := await self.receive_line())
        if _may_hold_surrogates(line):
            try:
                to_bytes(json.dumps(message, ensure_ascii=False))
            except (UnicodeError, RecursionError):
                raise UsageError("A request holds half of a surrogate pair. Send whole characters.") from None
        return message
