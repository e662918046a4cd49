"""The server holds the master side of each POSIX terminal, whose program is the keeper's child."""

import ctypes
import os
import select
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import psutil
import trio

from zerotui.terminal.pty import READ_SIZE, InputQueue

assert sys.platform != "win32"

import termios  # noqa: E402

GRACE_SECONDS = 2.0
_LINGER_MILLISECONDS = 1
_CANONICAL_LINE = 4095 if sys.platform == "linux" else 1023
_ptsname = ctypes.CDLL(None, use_errno=True).ptsname  # `os` has it only from Python 3.13
_ptsname.restype = ctypes.c_char_p

_Release = Callable[[], Awaitable[None]]  # tells the keeper to close its copy


class PosixInput:
    """This is a POSIX terminal's input queue, seen from the program's side.

    The terminal cannot hang up while it is open, so close it soon.
    """

    def __init__(self, master: int) -> None:
        if (path := _ptsname(master)) is None:
            number = ctypes.get_errno()
            raise OSError(number, os.strerror(number))
        self._descriptor = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)

    def has_unread(self) -> bool:
        # Unlike FIONREAD, this also sees what the kernel has taken and not yet passed on.
        poller = select.poll()
        poller.register(self._descriptor, select.POLLIN)
        return any(events == select.POLLIN for _, events in poller.poll(0))

    def take_back(self) -> bytes:
        taken = bytearray()
        with suppress(OSError):
            while part := os.read(self._descriptor, READ_SIZE):
                taken += part
        with suppress(termios.error):  # a line that has no end yet cannot be read
            termios.tcflush(self._descriptor, termios.TCIFLUSH)
        return bytes(taken)

    def close(self) -> None:
        os.close(self._descriptor)


class PosixPty:
    """This reads, writes, resizes and closes the master side of one terminal."""

    def __init__(self, descriptor: int, pid: int, environment: Mapping[str, str], release: _Release) -> None:
        os.set_blocking(descriptor, False)
        self.pid = pid
        self.environment = environment
        self.descriptor = descriptor
        self._release = release
        self.status: int | None = None
        self._exited = trio.Event()
        self.has_hung_up = self._orphaned = False
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)

    def set_exit_status(self, status: int) -> None:
        self.status = status
        self._exited.set()

    def lose_parent(self) -> None:
        """Let the terminal's closing stand for the exit, since no keeper can report it."""
        self._orphaned = True
        if self.has_hung_up:
            self._exited.set()

    async def wait_for_exit(self) -> int | None:
        await self._exited.wait()
        return self.status

    async def wait_readable(self) -> None:
        await trio.lowlevel.wait_readable(self.descriptor)

    def read_now(self, *, linger: bool) -> bytes:
        try:
            data = os.read(self.descriptor, READ_SIZE)
        except BlockingIOError:
            return self.read_now(linger=False) if linger and self._poller.poll(_LINGER_MILLISECONDS) else b""
        except OSError:  # Linux reports the far side's close as EIO
            data = b""
        if not data:
            self.has_hung_up = True
            if self._orphaned:
                self._exited.set()
        return data

    def write_now(self, data: bytes) -> int:
        try:
            return len(data) if self.has_hung_up else os.write(self.descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:
            return len(data)  # nobody is left to read it

    async def write_some(self, data: bytes) -> int:
        while not (written := self.write_now(data)):
            await trio.lowlevel.wait_writable(self.descriptor)
        return written

    def resize(self, columns: int, lines: int) -> None:
        with suppress(termios.error):
            termios.tcsetwinsize(self.descriptor, (lines, columns))

    def foreground_pid(self) -> int | None:
        with suppress(OSError):
            return os.tcgetpgrp(self.descriptor) or None
        return None

    def line_limit(self) -> int | None:
        with suppress(termios.error):
            if termios.tcgetattr(self.descriptor)[3] & termios.ICANON:
                return _CANONICAL_LINE
        return None

    def hides_typing(self) -> bool:
        with suppress(termios.error):
            modes = termios.tcgetattr(self.descriptor)[3]
            return bool(modes & termios.ICANON and not modes & termios.ECHO)
        return False

    def open_input(self) -> InputQueue | None:
        with suppress(OSError):  # as for a terminal that `su` has given to another user
            return None if self.has_hung_up else PosixInput(self.descriptor)
        return None

    def holds(self, pid: int) -> bool:
        with suppress(OSError):
            return os.getsid(pid) == self.pid
        return False

    async def close(self, *, end_processes: bool) -> None:
        processes = await trio.to_thread.run_sync(self._processes) if end_processes else []
        self.has_hung_up = True  # its descriptor's number may soon be another's
        trio.lowlevel.notify_closing(self.descriptor)
        os.close(self.descriptor)
        await self._release()
        if not processes:
            return
        _signal_all(processes, signal.SIGHUP, signal.SIGCONT)
        await _wait_until_gone(processes)
        # Look again: a program that ignores the hang-up may have started more meanwhile.
        if any(map(_is_running, processes)):
            processes += await trio.to_thread.run_sync(self._processes)
        _signal_all(processes, signal.SIGKILL)
        await _wait_until_gone(processes)

    def _processes(self) -> list[psutil.Process]:
        """Return the terminal's session and the descendants of its members."""
        if self._exited.is_set() and psutil.pid_exists(self.pid):
            return []  # the id has been reused, which cannot happen while the session has members
        found: set[psutil.Process] = set()
        for pid in filter(self.holds, psutil.pids()):
            with suppress(psutil.Error):
                if (member := psutil.Process(pid)) not in found:
                    found.update((member, *member.children(recursive=True)))
        return list(found)


def _signal_all(processes: list[psutil.Process], *numbers: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            for number in numbers:
                process.send_signal(number)  # psutil checks that the id still means the same process


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def _wait_until_gone(processes: list[psutil.Process]) -> None:
    # They are not our children, so there is no event to wait for.
    with trio.move_on_after(GRACE_SECONDS):
        while any(map(_is_running, processes)):  # noqa: ASYNC110
            await trio.sleep(0.01)
