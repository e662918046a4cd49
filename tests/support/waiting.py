"""These helpers wait for a condition, so that no test sleeps for a fixed time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 30.0


def until(
    condition: Callable[[], T], explain: Callable[[], object] = lambda: "", patience: float = PATIENCE
) -> T:
    """Return the condition's first true value, or fail with the explanation."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out\n{explain()}"
        time.sleep(0.01)
    return value


def until_equal(actual: Callable[[], object], expected: object) -> None:
    until(lambda: actual() == expected, lambda: f"got {actual()!r:.2000}\nnot {expected!r:.2000}")
