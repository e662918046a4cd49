"""These tests compare how the UI draws the cost report. Accept a change with --snapshot-update."""

import datetime

import pytest

from tests.support import usage_records
from tests.support.snapshots import open_changed_repo
from zerotui.features.costs.ui import report as cost

pytestmark = pytest.mark.long

SCREENS = {"cost": ("dark", "\x02$tttt", "in all")}


class Midsummer(datetime.date):
    @classmethod
    def today(cls):
        return cls(2020, 6, 21)


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    for day in range(1, 22):
        tokens = {"input_tokens": 9000 * day, "output_tokens": day * 7 % 11 * 40_000}
        line = usage_records.claude_reply(
            day, f"2020-06-{day:02}T12:00Z", "claude-opus-5" if day % 5 else "new", **tokens
        )
        usage_records.put(home.root / usage_records.PLACES["claude"], line)
    monkeypatch.setattr(cost, "date", Midsummer)
    assert screenshots.match_in_repo((keys, landmark))
