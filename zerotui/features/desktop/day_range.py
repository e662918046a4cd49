"""A day range keeps the part of a log or a chat that falls between two days."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from zerotui.errors import UsageError

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_NAME = (
    r"(?P<name>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?)\.?"
)
_LEAD = r"[\W_]{0,40}(date:\s*)?((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_FORMS = [
    re.compile(_LEAD + form, re.IGNORECASE).match
    for form in (
        r"(?P<year>\d{4})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)(?!\d)",
        r"((?P<year>\d{4})년\s*)?(?P<month>\d\d?)월\s*(?P<day>\d\d?)일",
        _NAME + r" +(?P<day>\d\d?)(st|nd|rd|th)?\b(,?( [\d:]{8})? (?P<year>\d{4})\b)?",
        r"(?P<day>\d\d?)[ /-]" + _NAME + r"\b([ /-](?P<year>\d{4})\b)?",
    )
]
_DAYS_AGO = {"today": 0, "오늘": 0, "yesterday": 1, "어제": 1}
# Only as a heading or before a time, since a sentence may begin with these words too.
_relative = re.compile(
    rf"[\W_]{{0,40}}({'|'.join(_DAYS_AGO)})(\W*$|,?\s+(at\s+)?(오[전후]|\d\d?:\d\d))", re.IGNORECASE
).match


def date_of(line: str, today: date) -> date | None:
    """Return the date that a line starts with. Without a year, it is the latest such day."""
    if found := _relative(line):
        return today - timedelta(_DAYS_AGO[found[1].lower()])
    for found in filter(None, (form(line) for form in _FORMS)):
        parts = found.groupdict()
        month = int(parts.get("month") or _MONTHS.index(parts["name"][:3].lower()) + 1)
        day = int(parts["day"])
        latest_year = today.year - 1 if (month, day) > (today.month, today.day) else today.year
        with suppress(ValueError):
            return date(int(parts["year"] or latest_year), month, day)
    return None


@dataclass(frozen=True)
class DayRange:
    """A day range is the days from a first to a last, with both."""

    first: date = date.min
    last: date = date.max

    @classmethod
    def of(cls, first: str, last: str) -> "DayRange":
        def day(text: str, otherwise: date) -> date:
            if not text.strip():
                return otherwise
            if found := date_of(text.strip(), date.today()):
                return found
            raise UsageError(f"{text!r} is not a day. Write one as 2026-03-31, today or yesterday.")

        days = cls(day(first, date.min), day(last, date.max))
        if days.first > days.last:
            raise UsageError(f"The range starts on {days.first}, after its end. Swap the two.")
        return days

    def select(self, lines: list[str], today: date) -> tuple[list[str], list[str]]:
        """Return the lines within the range, and notes. A line with no date has that of the one before."""
        if self == DayRange():
            return lines, []
        kept = []
        day = None
        for line in lines:
            day = date_of(line, today) or day
            if day and self.first <= day <= self.last:
                kept.append(line)
        if day is None:
            return lines, ["No line starts with a date, so all were kept."]
        return kept, [] if kept else ["No line falls within those days."]
