"""This is the client's end of the server's named pipe, which behaves as a blocking socket does."""

import sys
from typing import Self

from zerotui.errors import ZerotuiError
from zerotui.platform.windows import access_control

assert sys.platform == "win32"

import _winapi

PREFIX = "\\\\.\\pipe\\zerotui-"
_BUSY_MILLISECONDS = 60_000
_NOT_CONNECTED = 233
# The server may learn who we are, and may not act as us.
_FLAGS = _winapi.FILE_FLAG_OVERLAPPED | 0x100000 | 0x10000  # SECURITY_SQOS_PRESENT, SECURITY_IDENTIFICATION


class Pipe:
    """A pipe is one connection. One thread may read while another writes, and closing it wakes both."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._patience = _winapi.INFINITE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def fileno(self) -> int:
        return self._handle

    def detach(self) -> int:
        handle, self._handle = self._handle, 0
        return handle

    def close(self) -> None:
        if handle := self.detach():
            _winapi.CloseHandle(handle)

    def settimeout(self, seconds: float | None) -> None:
        self._patience = _winapi.INFINITE if seconds is None else round(seconds * 1000)

    def sendall(self, data: bytes) -> None:
        while data:
            data = data[self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0]) :]

    def recv(self, size: int) -> bytes:
        try:
            self._finish(reading := _winapi.ReadFile(self._handle, size, overlapped=True)[0])
        except OSError as error:
            if isinstance(error, BrokenPipeError) or error.winerror == _NOT_CONNECTED or not self._handle:
                return b""
            raise
        return reading.getbuffer() or b""

    def is_readable(self) -> bool:
        try:
            return bool(_winapi.PeekNamedPipe(self._handle)[0])
        except OSError:
            return True  # and reading tells why

    def _finish(self, operation: _winapi.Overlapped) -> int:
        try:
            _winapi.WaitForMultipleObjects([operation.event], False, self._patience)  # Ctrl+C ends this wait
        finally:
            if self._handle:  # or another thread has closed it, which cancels too
                operation.cancel()
            count, error = operation.GetOverlappedResult(True)
        if error == _winapi.ERROR_OPERATION_ABORTED and not count:
            raise TimeoutError("timed out") if self._handle else BrokenPipeError("the pipe was closed")
        return count


def connect(path: str) -> Pipe | None:
    """Connect to the pipe that a file names. Return None if no server of this user's is there."""
    try:
        with open(path, "rb") as file:
            name = PREFIX + file.read(32).hex()
    except OSError:
        return None
    try:
        pipe = Pipe(_open(name))
    except PermissionError:
        raise ZerotuiError(
            "The server was started as administrator, or by another user. Run `zerotui server stop` "
            "in such a terminal, or set ZEROTUI_HOME to another folder."
        ) from None
    except OSError:
        return None
    # Anyone can see a pipe's name, and take it once its server has died.
    return pipe if access_control.owner_of(pipe.fileno()) == access_control.user() else None


def _open(name: str) -> int:
    both_ways = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    while True:
        try:
            return _winapi.CreateFile(name, both_ways, 0, 0, _winapi.OPEN_EXISTING, _FLAGS, 0)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        _winapi.WaitNamedPipe(name, _BUSY_MILLISECONDS)
