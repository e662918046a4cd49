"""The clock by which stored things grow old. Setting the system's clock ahead must not make them expire."""

import sys
import time


def _elapsed() -> float:
    """Seconds on a clock that cannot be set. On Linux it also counts time asleep."""
    if sys.platform == "linux":
        seconds = time.clock_gettime(time.CLOCK_BOOTTIME)
    else:
        seconds = time.monotonic()
    return seconds


_OFFSET = time.time() - _elapsed()  # the server imports this module as it starts


def now() -> float:
    """The time, without any jump ahead that the system's clock has made since this process started."""
    return min(time.time(), _OFFSET + _elapsed())
