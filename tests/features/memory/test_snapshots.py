"""These tests compare how the UI draws the memories. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo
from zerotui.ui.screens import inbox

pytestmark = pytest.mark.long

SCREENS = {"memory": ("dark", "\x02k", "runtime_validated"), "conflict": ("light", "\x02i", "keep both")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    home.run("memory", "seed")
    home.run("memory", "add", "[b]The tests need Postgres on port 5432", "--scope", "global", "--tags", "db")
    home.run("memory", "propose", "The tests need Postgres on port 5433", "--why", "compose.yml 참고")
    home.run("memory", "edit", "k9", "--scope", "global")
    monkeypatch.setattr(inbox, "duration", lambda _: "2m")
    assert screenshots.match_in_repo((keys, landmark))
