"""This module writes to one program in a terminal, so that no other gets what it leaves unread.

Unread input goes to whoever reads the terminal next. That is usually the shell that started the program,
and it reads the moment the program ends. So the shells above the program are stopped while text is on its
way, and they go on only once it has been read or taken back.
"""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass

import psutil
import trio

from zerotui.agents import processes
from zerotui.errors import ZerotuiError
from zerotui.mux.pane import Pane
from zerotui.platform.deadlines import deadline
from zerotui.terminal.pty import InputQueue

_START_SECONDS = deadline("start_reading", 3.0)  # for the program to begin reading
_FINISH_SECONDS = deadline("finish_reading", 8.0)
_BYTES_PER_SECOND = 2000
_STOP_SECONDS = 2.0
_FIRST_LOOK_SECONDS, _LOOK_SECONDS = 0.001, 0.02


class UnreadInputError(ZerotuiError):
    """The program left input unread, which has been taken back."""

    def __init__(self, *, has_left: bool, read_nothing: bool) -> None:
        super().__init__("has left" if has_left else "is not reading its input")
        self.read_nothing = read_nothing


@dataclass(eq=False)
class GuardedInput:
    """A guarded input is the way into a pane for one message. ``guarding`` makes one."""

    _pane: Pane
    _reader: int
    _queue: InputQueue | None
    _is_free: Callable[[], bool]
    _job: int | None  # the foreground job, as the message began
    _has_read: bool = False

    def has_left(self) -> bool:
        pane = self._pane
        if not pane.alive or not processes.is_running(self._reader):
            return True
        return self._queue is not None and pane.pty.foreground_pid() != self._job

    async def write(self, data: bytes) -> None:
        """Write, and wait until all is read. Otherwise take the rest back, and raise UnreadError."""
        if self.has_left() or not self._is_free():
            raise UnreadInputError(has_left=self.has_left(), read_nothing=not self._has_read)
        self._pane.write(data)
        if not self._has_read and not await self._is_read_within(_START_SECONDS):
            rest = self.take_back()
            if self._pane.pty.line_limit() and not data.endswith(b"\r"):  # its unfinished line was dropped
                rest = rest[: rest.rfind(b"\n") + 1] + data[data.rfind(b"\n") + 1 :]
            if len(rest) >= len(data) or self.has_left() or not self._is_free():
                raise UnreadInputError(has_left=self.has_left(), read_nothing=len(rest) >= len(data))
            self._pane.write(rest)
        # A program that takes whole lines has read nothing of a line that has no end yet.
        self._has_read |= self._pane.pty.line_limit() is None or b"\n" in data
        if not await self._is_read_within(_FINISH_SECONDS + len(data) / _BYTES_PER_SECOND):
            self.take_back()
            raise UnreadInputError(has_left=self.has_left(), read_nothing=False)

    def take_back(self) -> bytes:
        """Empty the terminal's input, and return what was in it."""
        rest = (self._queue.take_back() if self._queue else b"") + self._pane.unsent
        self._pane.unsent.clear()
        return rest

    async def _is_read_within(self, seconds: float) -> bool:
        if self._queue is None:
            return True
        pause = _FIRST_LOOK_SECONDS
        deadline = trio.current_time() + seconds
        while self._pane.unsent or self._queue.has_unread():  # the system has no event for this
            if self.has_left() or not self._is_free() or trio.current_time() > deadline:
                return False
            await trio.sleep(pause)
            pause = min(2 * pause, _LOOK_SECONDS)
        return True


@asynccontextmanager
async def guard_input(
    pane: Pane, reader: int, is_free: Callable[[], bool] = lambda: True
) -> AsyncIterator[GuardedInput]:
    """Keep the shells above the process ``reader`` from the terminal.

    Unread text is also taken back once ``is_free`` is false, as when a dialog has opened.
    """
    with ExitStack() as stack:
        if queue := pane.pty.open_input():
            stack.enter_context(closing(queue))
            await _stop(shells_above(pane, reader), stack)
        guarded = GuardedInput(pane, reader, queue, is_free, pane.pty.foreground_pid())
        is_complete = False
        try:
            yield guarded
            is_complete = True
        finally:
            if guarded.has_left() or not is_complete:
                guarded.take_back()


async def _stop(shells: list[psutil.Process], afterwards: ExitStack) -> None:
    """Stop the shells from the outside in, and have them resumed in reverse.

    A shell that saw its child stop would take the terminal.
    """
    with suppress(psutil.Error), trio.move_on_after(_STOP_SECONDS):
        for shell in reversed(shells):
            shell.suspend()
            afterwards.callback(_resume, shell)
            while shell is not shells[0] and shell.status() != psutil.STATUS_STOPPED:  # noqa: ASYNC110
                await trio.sleep(_FIRST_LOOK_SECONDS)


def shells_above(pane: Pane, reader: int) -> list[psutil.Process]:
    """Return the processes that wait for the reader and may then read its terminal, the nearest first."""
    if sys.platform == "win32":
        return []
    found, root = [], pane.pty.pid
    with suppress(psutil.Error, OSError):
        job = pane.pty.foreground_pid() or root
        for pid in processes.with_ancestors(
            reader if pane.pty.holds(reader) else processes.member_of(job, root)
        ):
            if not pane.pty.holds(pid):
                break
            # Any other member of the job may be what passes the input on.
            if pid != reader and (os.getpgid(pid) != job or processes.is_shell(pid)):
                found.append(psutil.Process(pid))
    # A later server knows by the pane's own process that there are some to let go.
    return found if found and found[-1].pid == root else []


def discard_unread(pane: Pane) -> None:
    if queue := pane.pty.open_input():
        with closing(queue):
            queue.take_back()


def release_stopped_shells(pane: Pane) -> None:
    """Finish for a server that was killed while it guarded a message."""
    if sys.platform == "win32" or not processes.is_suspended(pane.pty.pid):
        return
    discard_unread(pane)
    job = pane.pty.foreground_pid() or pane.pty.pid
    waiting = set(processes.with_ancestors(processes.member_of(job, pane.pty.pid)))
    for process in reversed(processes.with_descendants(pane.pty.pid)):
        if process.pid in waiting or process.pid == pane.pty.pid or processes.is_shell(process.pid):
            _resume(process)


def _resume(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.resume()
