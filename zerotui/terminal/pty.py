"""These interfaces say what the multiplexer needs from a platform's pseudo-terminals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import trio

from zerotui.platform.process_traits import Traits

READ_SIZE = 64 << 10


@dataclass(frozen=True)
class PtyLaunch:
    """This holds all that is needed to start a program in a new terminal."""

    argv: Sequence[str]  # the first is a full path
    folder: str
    environment: Mapping[str, str]
    size: tuple[int, int]
    traits: Traits


class InputQueue(Protocol):
    """An input queue holds what has been written to a terminal, and no program has read yet."""

    def has_unread(self) -> bool: ...

    def take_back(self) -> bytes:
        """Empty it, and return what a program could have read."""

    def close(self) -> None: ...


class Pty(Protocol):
    """A PTY is the server's side of one program's terminal.

    What only some systems can tell has a default here.
    """

    pid: int
    environment: Mapping[str, str]  # what its program started with, if that is known
    has_hung_up: bool  # the program's side has closed, and all that it wrote has been read

    async def wait_readable(self) -> None: ...

    def read_now(self, *, linger: bool) -> bytes:
        """Return what is ready, if anything. With ``linger`` it may block for a millisecond."""

    def write_now(self, data: bytes) -> int:
        """Write what there is room for, and return how much that was."""

    async def write_some(self, data: bytes) -> int:
        """Wait until some can be written, and return how much was."""

    def resize(self, columns: int, lines: int) -> None: ...

    async def wait_for_exit(self) -> int | None:
        """Return the exit status, 128 + N after signal N, or None if it cannot be known."""

    def foreground_pid(self) -> int | None:
        """Return the leader of the job that has the keyboard."""

    def line_limit(self) -> int | None:
        """Return the longest line that the program can receive in its present mode, if there is a limit."""
        return None

    def hides_typing(self) -> bool:
        """Tell whether the program reads a line without showing it, as one does for a password."""
        return False

    def open_input(self) -> InputQueue | None:
        """Open the terminal's input queue, or return None where the system gives no access to it."""
        return None

    def holds(self, pid: int) -> bool:
        """Tell whether this is the terminal of that process."""

    async def close(self, *, end_processes: bool) -> None:
        """Hang up. With ``end_processes``, also end whatever outlives that."""


class NoPty(Pty):
    """This stands in for the terminal of a pane whose program ended with an earlier server."""

    pid = 0
    has_hung_up = True

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self.environment = environment or {}

    async def wait_readable(self) -> None:
        await trio.sleep_forever()

    def read_now(self, *, linger: bool) -> bytes:
        return b""

    def write_now(self, data: bytes) -> int:
        return 0

    async def write_some(self, data: bytes) -> int:
        return len(data)

    def resize(self, columns: int, lines: int) -> None:
        """Do nothing, since there is no program to tell."""

    async def wait_for_exit(self) -> int | None:
        return None

    def foreground_pid(self) -> int | None:
        return None

    def holds(self, pid: int) -> bool:
        return False

    async def close(self, *, end_processes: bool) -> None:
        """Do nothing, since nothing is open."""


class PtyBackend(Protocol):
    """A PTY back end starts programs in terminals, and finds those that an earlier server left."""

    pid: int | None  # of the helper process, if there is one

    async def start(self) -> dict[str, Pty]:
        """Return the terminals that an earlier server left running, by name."""

    async def spawn(self, name: str, launch: PtyLaunch) -> Pty: ...

    async def repair(self) -> None:
        """See to it that a later server could still find the terminals."""

    async def stop(self) -> None:
        """Let go. Terminals that were not closed stay for the next server."""
