"""Stored things grow old by this clock, so that setting the system's clock ahead expires nothing."""

import sys
import time
from collections.abc import Callable


def _elapsed() -> float:
    """Return seconds on a clock that cannot be set. On Linux it also counts time asleep."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


def steady_clock() -> Callable[[], float]:
    """Return a clock that shows the system's time now, and takes no notice when that is set."""
    offset = time.time() - _elapsed()
    return lambda: offset + _elapsed()


_since_start = steady_clock()  # the server imports this module as it starts


def now() -> float:
    """Return the time, less any jump ahead that the system's clock has made since this process started."""
    return min(time.time(), _since_start())
