"""Scrap chooses lines by their dates."""

from datetime import date

import pytest

from zerotui.errors import UsageError
from zerotui.features.desktop.day_range import DayRange, date_of

TODAY = date(2026, 3, 10)


@pytest.mark.parametrize(
    ("line", "day"),
    [
        ("2026-03-01T10:00:00Z up", "2026-03-01"),
        ("[2026/3/1 10:00] up", "2026-03-01"),
        ("------- 2026년 3월 1일 일요일 -------", "2026-03-01"),
        ("3월 1일", "2026-03-01"),
        ("Mar  1 10:00:00 host sshd", "2026-03-01"),
        ("Dec 31 23:59:59 host cron", "2025-12-31"),
        ("Date:   Sun Mar 1 10:00:00 2020 +0100", "2020-03-01"),
        ("Sunday, March 1st, 2026", "2026-03-01"),
        ("1 March 2026", "2026-03-01"),
        ("Yesterday at 9:15", "2026-03-09"),
        ("어제 오후 3:10", "2026-03-09"),
        ("Today", "2026-03-10"),
        ("Today I fixed it", None),
        ("Maybe 3 of them", None),
        ("2026-13-45", None),
        ("fixed on 2026-03-01", None),
    ],
)
def test_the_date_that_a_line_starts_with(line, day):
    assert date_of(line, TODAY) == (day and date.fromisoformat(day))


def test_a_line_with_no_date_has_the_one_before():
    lines = ["banner", "2026-03-01 a", "  more", "2026-03-02 b", "  more", "2026-03-03 c"]
    assert DayRange.of("2026-03-02", "2026-03-02").select(lines, TODAY) == (lines[3:5], [])
    assert DayRange.of("", "2026-03-01").select(lines, TODAY) == (lines[1:3], [])


def test_a_text_with_no_dates_is_kept_whole():
    assert DayRange.of("today", "").select(["a"], TODAY) == (
        ["a"],
        ["No line starts with a date, so all were kept."],
    )


def test_a_range_that_makes_no_sense_is_refused():
    for first, last, cause in (("soon", "", "not a day"), ("today", "yesterday", "after its end")):
        with pytest.raises(UsageError, match=cause):
            DayRange.of(first, last)
