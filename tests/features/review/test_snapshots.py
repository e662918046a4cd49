"""These tests compare how the UI draws the review screen. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo

pytestmark = pytest.mark.long

SCREENS = {"review": ("dark", "\x02Dn", "[b]Why?")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    home.run("review", "comment", "app.py:4", "[b]Why? 이유가 뭐죠")
    assert screenshots.match_in_repo((keys, landmark))
