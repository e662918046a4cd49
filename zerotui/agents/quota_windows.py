"""A quota window is a span of time for which a provider allows an account so much use."""

from typing import NamedTuple

_DAY = 86_400
_MAX_MINUTES = 366 * 24 * 60
_MAX_PERCENT = 1000  # some providers count on past the limit
_LONGEST_USUAL_WAIT = 32 * _DAY


class QuotaWindow(NamedTuple):
    """A window says how much of one limit was used at some moment. Its length is its name."""

    window_minutes: int
    used_percent: float  # from 0 to 100
    resets_at: float | None  # in seconds since the epoch
    seen_at: float  # likewise

    @property
    def ends_at(self) -> float:
        """This is its reset, or where that is unknown, the latest that the reset can be."""
        return self.resets_at or self.seen_at + 60 * self.window_minutes


def checked_window(minutes: object, percent: object, resets_at: object, seen_at: float) -> QuotaWindow | None:
    """Make a window from what a CLI wrote, or return None if its length or percentage makes no sense."""
    length = _within(minutes, 1, _MAX_MINUTES)
    used = _within(percent, 0, _MAX_PERCENT)
    if length is None or used is None:
        return None
    reset = _within(resets_at, 1, seen_at + max(60 * length + _DAY, _LONGEST_USUAL_WAIT))
    return QuotaWindow(round(length), min(used, 100.0), reset, seen_at)


def _within(value: object, least: float, most: float) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most:
        return float(value)
    return None
