"""These tests compare how the UI draws the settings screen. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo

pytestmark = pytest.mark.long

SCREENS = {"settings": ("light", "\x02S\t", "match the terminal")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    assert screenshots.match_in_repo((keys, landmark))
