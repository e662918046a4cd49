"""These tests compare how the UI draws the settings screen. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo, repo_matches_snapshot

pytestmark = pytest.mark.long

SCREENS = {"settings": ("light", "\x02S\t", "match the terminal")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, snap_compare, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    assert repo_matches_snapshot(home, snap_compare, monkeypatch, (keys, landmark))
