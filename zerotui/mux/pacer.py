"""Panes share the server's one thread, and the machine, so that a busy one slows no typing."""

import math

import trio

SLICE_SECONDS, SLICE_WHILE_TYPING = 0.004, 0.0005
_GIVE_WAY_SECONDS = 0.008
_TYPING_SECONDS = 1.0
_REST_WHILE_TYPING = 2  # times as long as it worked
_LONGEST_REST = 0.02


class Pacer:
    """The pacer knows where the last key went, and makes other work wait for its echo."""

    def __init__(self) -> None:
        self._typed_in = ""
        self._typed_at = -math.inf

    def key_pressed(self, pane: str) -> None:
        self._typed_in, self._typed_at = pane, trio.current_time()

    async def give_way(self, pane: str = "") -> None:
        """Pause just after a key in another pane, for its echo. Work pauses once, so none can starve."""
        if pane != self._typed_in and trio.current_time() < (until := self._typed_at + _GIVE_WAY_SECONDS):
            await trio.sleep_until(until)

    def is_in_the_way(self, pane: str) -> bool:
        return pane != self._typed_in and trio.current_time() < self._typed_at + _TYPING_SECONDS

    async def rest(self, pane: str, seconds_worked: float) -> None:
        """Rest while someone types elsewhere. A flood's program then blocks too, which frees a core."""
        if self.is_in_the_way(pane):
            await trio.sleep(min(_REST_WHILE_TYPING * seconds_worked, _LONGEST_REST))
