"""Sharing the server's one thread, so that a busy pane does not slow typing in another."""

import math

import trio

from zerotui.terminal.pty import READ_SIZE

_SLICE_SECONDS = 0.002
_SMALLEST_READ = 4096
_GIVE_WAY_SECONDS = 0.008


class Pacer:
    def __init__(self) -> None:
        self._typed_in = ""
        self._until = -math.inf

    def key_pressed(self, pane: str) -> None:
        self._typed_in, self._until = pane, trio.current_time() + _GIVE_WAY_SECONDS

    async def give_way(self, pane: str) -> None:
        """Just after a key, other panes pause for its echo. They pause once, so none can starve."""
        if pane != self._typed_in and trio.current_time() < self._until:
            await trio.sleep_until(self._until)


def next_read_size(parsed: int, seconds: float) -> int:
    """As much as should take one slice to parse, going by the last read."""
    return min(max(int(parsed * _SLICE_SECONDS / max(seconds, 1e-6)), _SMALLEST_READ), READ_SIZE)
