"""What follows from a program's end waits until it is clear that the server is not ending too.

When a machine shuts down, programs may be killed before the server is. They must come back all the same.
"""

import signal
from collections.abc import Callable

import trio

from zerotui.mux.typed_input import TypedInput
from zerotui.runtime.bus import Signal

GRACE_SECONDS = 30.0
_LEAVING_SECONDS = 5.0
_HUNG_UP, _KILLED = 129, 137  # not every system has names for these signals


def was_killed(exit_code: int | None) -> bool:
    return exit_code in (None, _HUNG_UP, _KILLED, 128 + signal.SIGTERM)


def was_told_to_leave(typed: TypedInput) -> bool:
    return typed.asks_to_leave and trio.current_time() < typed.at + _LEAVING_SECONDS


class ExitGrace:
    """A grace period delays actions by key, and lets each be cancelled until it is due."""

    def __init__(self) -> None:
        self._pending: dict[str, tuple[float, Callable[[], None]]] = {}  # the earliest first
        self._added = Signal()

    def defer(self, key: str, action: Callable[[], None], *, is_certain: bool) -> None:
        if is_certain:
            action()
        elif key not in self._pending:
            self._pending[key] = trio.current_time() + GRACE_SECONDS, action
            self._added.fire()

    def cancel(self, key: str) -> None:
        self._pending.pop(key, None)

    def settle_all(self) -> None:
        while self._pending:
            self._carry_out(next(iter(self._pending)))

    def _carry_out(self, key: str) -> None:
        _, action = self._pending.pop(key)
        action()

    async def run(self) -> None:
        while True:
            await self._added.until(lambda: self._pending)
            key, (due, _) = next(iter(self._pending.items()))
            if due <= trio.current_time():
                self._carry_out(key)
            await trio.sleep_until(due)
