"""These tests compare how the UI draws the review screen. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo, repo_matches_snapshot

pytestmark = pytest.mark.long

SCREENS = {"review": ("dark", "\x02Dn", "[b]Why?")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, snap_compare, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    home.run("review", "comment", "app.py:4", "[b]Why? 이유가 뭐죠")
    assert repo_matches_snapshot(home, snap_compare, monkeypatch, (keys, landmark))
