"""This module reads the time of a reset out of a CLI's words, however a pane has wrapped them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNITS = {"w": 7 * 86_400, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_FURTHEST_SECONDS = 40 * 86_400  # no provider has a longer window than a month
_JUST_PAST = timedelta(minutes=10)  # a time this recent means today's, shown again after an early try

_NO_WORD = re.compile(r"[\s\u2500-\u25ff\u2b00-\u2bff]+")
# These search text that has lost its spaces.
_PART = r"(\d{1,7}(?:\.\d+)?)(weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[dh]|m(?!s)|s)"
_SPAN = re.compile(
    rf"(?i)(?:again|retry|retrying|resets?|automatically)(?:in|after)~?((?:{_PART}(?:,|and)?)+)"
)
_CLOCK = re.compile(
    rf"""(?x) (?i:(?:again|resets?|automatically) (?:at|on)?
      (?: (?P<month>{"|".join(_MONTHS)})[a-z]{{0,6}}? (?P<day>\d\d?) (?:st|nd|rd|th)? (?:,|at|,at)
          (?: (?P<year>20\d\d) (?:,|at)? )? )?
      (?P<hour>\d\d?) (?: :(?P<minute>\d\d) (?P<half>[ap]m)? | (?P<only_half>[ap]m) ) )
    (?: \((?P<zone>[\w/+-]+)\) )?"""
)


class ResetTime(NamedTuple):
    """A reset time is a moment, with how much later the true one may be, since a CLI rounds it down."""

    at: float
    slack: float


def squeezed(text: str) -> str:
    """Return a text without spaces, line breaks or the shapes of frames and progress bars."""
    return _NO_WORD.sub("", text).replace("’", "'")


def reset_time_in(text: str, now: float, zone: tzinfo | None = None) -> ResetTime | None:
    """Return the latest reset that a text names. ``zone`` is the CLI's own, if that is not this process's."""
    words = squeezed(text)
    spans = list(_spans(words, now))
    # A time of day is rounded to the minute, so a length of time that is given to the second says more.
    exact = [each for each in spans if each.slack <= 1]
    found = exact or [*spans, *_clock_times(words, now, zone)]
    return max((each for each in found if each.at < now + _FURTHEST_SECONDS), default=None)


def _spans(words: str, now: float) -> Iterator[ResetTime]:
    for span in _SPAN.finditer(words):
        parts = [(float(number), _UNITS[unit[0]]) for number, unit in re.findall(_PART, span[1].lower())]
        yield ResetTime(now + sum(number * size for number, size in parts), min(parts[-1][1], 60))


def _clock_times(words: str, now: float, zone: tzinfo | None) -> Iterator[ResetTime]:
    for found in _CLOCK.finditer(words):
        with suppress(ValueError):  # no such day or hour
            present = datetime.fromtimestamp(now, zone_called(found["zone"]) or zone)
            yield ResetTime(_next_such_time(found, present).timestamp(), 60)


def _next_such_time(found: re.Match[str], now: datetime) -> datetime:
    hour = int(found["hour"])
    if half := found["half"] or found["only_half"]:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    moment = now.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if not found["month"]:
        return moment if moment > now - _JUST_PAST else moment + timedelta(days=1)
    month = _MONTHS.index(found["month"].lower()) + 1
    year = int(found["year"] or (now.year + 1 if month < now.month - 1 else now.year))
    return moment.replace(year=year, month=month, day=int(found["day"]))


def zone_called(name: str | None) -> tzinfo | None:
    """Return the zone of a name such as ``Asia/Seoul``, or None if there is no such zone."""
    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(name.removeprefix(":")) if name else None
    return None
