"""The server listens on a named pipe, and serves its connections as trio streams."""

import secrets
import sys
from contextlib import suppress
from pathlib import Path

import trio

from zerotui.platform.user_files import write_whole
from zerotui.platform.windows import access_control

assert sys.platform == "win32"

import _winapi

import win32pipe

from zerotui.platform.windows.pipe_client import PREFIX, Pipe

_BUFFER = 64 << 10


class PipeStream(trio.abc.Stream):
    """A pipe stream is one connection to the named pipe, on trio."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        trio.lowlevel.register_with_iocp(pipe.fileno())

    def _failure(self) -> Exception:
        return trio.BrokenResourceError() if self._pipe.fileno() else trio.ClosedResourceError()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        try:
            while data:
                data = data[await trio.lowlevel.write_overlapped(self._pipe.fileno(), data) :]
        except OSError as error:
            raise self._failure() from error

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytearray:
        buffer = bytearray(max_bytes or _BUFFER)
        try:
            return buffer[: await trio.lowlevel.readinto_overlapped(self._pipe.fileno(), buffer)]
        except BrokenPipeError:
            await trio.lowlevel.checkpoint()
            return bytearray()
        except OSError as error:
            raise self._failure() from error

    async def aclose(self) -> None:
        self._pipe.close()
        await trio.lowlevel.checkpoint()


class PipeListener:
    """This listener accepts connections on a named pipe.

    Its name is random, so nobody can take it first. Clients read it from the file at ``path``.
    """

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        secret = secrets.token_bytes(16)
        self._name = PREFIX + secret.hex()
        self._access = access_control.for_this_user()
        self._waiting = self._instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        write_whole(self._path, secret)

    def _instance(self, flags: int = 0) -> Pipe:
        flags |= _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
        mode, count = win32pipe.PIPE_REJECT_REMOTE_CLIENTS, _winapi.PIPE_UNLIMITED_INSTANCES
        with access_control.as_os_errors():
            made = win32pipe.CreateNamedPipe(
                self._name, flags, mode, count, _BUFFER, _BUFFER, 0, self._access
            )
        return Pipe(int(made.Detach()))

    async def accept(self) -> tuple[trio.abc.Stream, int | None]:
        with suppress(BrokenPipeError):  # it has come and gone, and what it sent can still be read
            connecting = _winapi.ConnectNamedPipe(self._waiting.fileno(), overlapped=True)
            try:
                await trio.lowlevel.WaitForSingleObject(connecting.event)
            finally:
                connecting.cancel()
                connecting.GetOverlappedResult(True)
        connected, self._waiting = self._waiting, self._instance()
        pid = None
        with suppress(OSError), access_control.as_os_errors():
            pid = win32pipe.GetNamedPipeClientProcessId(connected.fileno())
        return PipeStream(connected), pid

    def close(self) -> None:
        with suppress(OSError):  # a client may be reading it
            self._path.unlink()
        self._waiting.close()
