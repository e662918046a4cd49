"""A view is taken once it has settled. The sequences are kinds that Chromium gives as it scrolls."""

import time
from itertools import chain, count, repeat

import pytest

from zerotui.features.desktop.view_settling import settled_view

BEFORE, MIDWAY, AFTER = ([f"row {n}" for n in range(top, top + 5)] for top in (0, 1, 2))


@pytest.mark.parametrize(
    "passing",
    [
        pytest.param([BEFORE, MIDWAY], id="animated"),
        pytest.param([[], BEFORE], id="the old rows after an empty read"),
        pytest.param([MIDWAY[:2], [], []], id="two empty reads"),
        pytest.param([[], MIDWAY[:1], MIDWAY[:1]], id="two reads cut at the same row"),
    ],
)
def test_a_passing_view_is_not_taken(passing):
    assert settled_view(chain(passing, repeat(AFTER)).__next__, BEFORE) == AFTER


def test_a_page_that_is_blank_while_it_loads_rows_is_waited_for():
    loaded_at = time.monotonic() + 0.3
    assert settled_view(lambda: AFTER if time.monotonic() > loaded_at else [], BEFORE) == AFTER


@pytest.mark.parametrize("view", [BEFORE, AFTER[:2], []], ids=["unchanged", "shorter", "empty"])
def test_a_view_that_lasts_is_taken(view):
    assert settled_view(lambda: view, BEFORE) == view


def test_a_view_that_never_settles_is_taken_as_last_read():
    ticks = count()
    assert settled_view(lambda: [f"tick {next(ticks)}"], BEFORE) == [f"tick {next(ticks) - 1}"]
