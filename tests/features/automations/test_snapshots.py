"""These tests compare how the UI draws the automations. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo
from zerotui.features.automations import ui as automations

pytestmark = pytest.mark.long

SCREENS = {"automations": ("terminal", "\x02@", "Asia/Seoul")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    home.run("automation", "create", "weekdays 09:00", "coder", "Sum up yesterday", "--tz", "Asia/Seoul")
    home.run("automation", "pause", home.run("automation", "create", "hourly", "AI", "Is anyone stuck?"))
    monkeypatch.setattr(automations, "duration", lambda _: "5h")
    monkeypatch.setattr(automations, "_clock", lambda _: "2020-06-22 09:00")
    assert screenshots.match_in_repo((keys, landmark))
