"""This module reads schedules and time zones."""

import datetime
import re
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import tzlocal
from cronsim import CronSim, CronSimError

from zerotui.errors import UsageError
from zerotui.text.strings import seconds_in, suggestion

_FORMS = "Use `every 30m`, `hourly`, `daily 09:00`, `weekdays 09:00` or cron's five fields, in quotes."
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_DAY_FIELDS = {"daily": "*", "day": "*", "weekdays": "1-5", "weekday": "1-5"} | {
    name: str(number) for number, day in enumerate(_DAYS) for name in (day, day[:3], day + "s")
}
_NICKNAMES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}
_LONGEST_INTERVAL = 366 * 86_400


@dataclass(frozen=True)
class Schedule:
    """A schedule is an interval, or a cron expression in a time zone."""

    zone: zoneinfo.ZoneInfo
    interval: float = 0
    cron: str = ""

    def after(self, moment: float, anchor: float) -> float:
        """Return the first firing after a moment. An interval keeps in step with ``anchor``."""
        if self.interval:
            return anchor + ((moment - anchor) // self.interval + 1) * self.interval
        # In the hour that repeats when clocks go back, a time of day can lie behind.
        firings = CronSim(self.cron, datetime.datetime.fromtimestamp(moment, self.zone))
        return next(when.timestamp() for when in firings if when.timestamp() > moment)

    def show(self, moment: float) -> str:
        return datetime.datetime.fromtimestamp(moment, self.zone).isoformat(timespec="seconds")


def parse(text: str, zone: str) -> Schedule:
    words = " ".join(text.lower().split())
    place = zoneinfo.ZoneInfo(zone)
    span = words.removeprefix("every ")
    if span != words and (interval := seconds_in(span) or seconds_in("1" + span if span.isalpha() else "")):
        if not 1 <= interval <= _LONGEST_INTERVAL:
            raise UsageError(f"{text!r} is out of range. An interval is from 1 s to a year.")
        return Schedule(place, interval=interval)
    cron = _NICKNAMES.get(words.removeprefix("@")) or _time_of_day(span, text) or words.removeprefix("cron ")
    if len(cron.split()) != 5:
        raise UsageError(f"{text!r} is not a schedule. {_FORMS}")
    try:
        next(CronSim(cron, datetime.datetime.now(place)))
    except (CronSimError, ValueError) as error:
        raise UsageError(f"{text!r} is not a schedule: {str(error).lower()}. {_FORMS}") from None
    except StopIteration:
        raise UsageError(f"{text!r} names a day that never comes. Check the day and the month.") from None
    return Schedule(place, cron=cron)


def _time_of_day(words: str, text: str) -> str | None:
    found = re.fullmatch(r"([a-z]+) (?:at )?([0-9]{1,2})(?:[:.]([0-9]{2}))? ?([ap]m)?", words)
    if not found or found[1] not in _DAY_FIELDS:
        return None
    hour, minute = int(found[2]), int(found[3] or 0)
    if minute > 59 or not (1 <= hour <= 12 if found[4] else hour <= 23):
        raise UsageError(f"{text!r} has no such time of day. Use 00:00 to 23:59.")
    if found[4]:
        hour = hour % 12 + (12 if found[4] == "pm" else 0)
    return f"{minute} {hour} * * {_DAY_FIELDS[found[1]]}"


def zone_named(given: str | None, environment: Mapping[str, str]) -> str:
    """Return a zone's proper name: by default the caller's ``TZ``, or else the machine's. This blocks."""
    name = (given or environment.get("TZ", "")).strip().removeprefix(":")
    if not name or (not given and name.startswith("/")):
        with suppress(LookupError, ValueError, OSError):
            return tzlocal.get_localzone_name() or "UTC"
        raise UsageError("This machine's time zone has no name. Give one with --tz, such as Europe/Paris.")
    known = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    wanted = name.lower().replace(" ", "_")
    if zone := known.get(wanted):
        return zone
    cities = [zone for key, zone in known.items() if key.endswith(f"/{wanted}")]
    advice = suggestion(name, known.values()) if "/" in name else ""
    if cities:
        advice = f"Did you mean {cities[0]!r}?"
    raise UsageError(f"There is no time zone {name!r}. {advice or 'Give --tz a name such as Europe/Paris.'}")
