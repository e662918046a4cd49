"""This module writes to one program in a terminal, so that no other gets what it leaves unread.

Unread input goes to whoever reads the terminal next. That is usually the shell that started the program,
and it reads the moment the program ends. So the shells above the program are stopped while text is on its
way, and they go on only once it has been read or taken back.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass

import trio

from zerotui.agents import processes
from zerotui.agents.stopped_shells import shells_above, stop_shells
from zerotui.errors import ZerotuiError
from zerotui.mux.pane import Pane
from zerotui.platform.deadlines import deadline
from zerotui.terminal.pty import InputQueue

_START_SECONDS = deadline("start_reading", 3.0)  # for the program to begin reading
_FINISH_SECONDS = deadline("finish_reading", 8.0)
_BYTES_PER_SECOND = 2000
_FIRST_LOOK_SECONDS, _LOOK_SECONDS = 0.001, 0.02


class UnreadInputError(ZerotuiError):
    """The program left input unread, which has been taken back."""

    def __init__(self, *, has_left: bool, read_nothing: bool) -> None:
        super().__init__("has left" if has_left else "is not reading its input")
        self.read_nothing = read_nothing


@dataclass(eq=False)
class GuardedInput:
    """A guarded input is the way into a pane for one message. ``guard_input`` makes one."""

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
        """Write, and wait until all is read. Otherwise take the rest back, and raise UnreadInputError."""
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
        give_up_at = trio.current_time() + seconds
        while self._pane.unsent or self._queue.has_unread():  # the system has no event for this
            if self.has_left() or not self._is_free() or trio.current_time() > give_up_at:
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
            await stop_shells(shells_above(pane, reader), stack)
        guarded = GuardedInput(pane, reader, queue, is_free, pane.pty.foreground_pid())
        is_complete = False
        try:
            yield guarded
            is_complete = True
        finally:
            if guarded.has_left() or not is_complete:
                guarded.take_back()
