"""These functions handle the terminal's input while a turn runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt
    import time
    from collections.abc import Callable

    def comes_after(has_happened: Callable[[], bool]) -> bool:
        """Wait for that or for a key, and return whether that came first."""
        while not (happened := has_happened()) and not msvcrt.kbhit():
            time.sleep(0.02)
        return happened
else:
    import termios


@contextmanager
def echo(is_on: bool) -> Iterator[None]:
    """Turn the echo on or off. Without it, what is typed ahead waits unseen for the next prompt."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
    else:
        before = termios.tcgetattr(sys.stdin)
        modes = before[3] | termios.ECHO if is_on else before[3] & ~termios.ECHO
        termios.tcsetattr(sys.stdin, termios.TCSANOW, [*before[:3], modes, *before[4:]])
        try:
            yield
        finally:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def forget_typed() -> None:
    """Drop what was typed before a question showed, which is no answer to it."""
    if sys.platform == "win32":
        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def read_line() -> str:
    if sys.platform == "win32":  # where the descriptor gives a legacy code page
        return sys.stdin.readline()
    return os.read(sys.stdin.fileno(), 1 << 16).decode(errors="replace")
