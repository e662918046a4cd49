"""These tests compare how the UI draws the worktrees. Accept a change with --snapshot-update."""

import pytest

from tests.support.snapshots import open_changed_repo

pytestmark = pytest.mark.long

SCREENS = {"worktrees": ("dark", "\x02G", "has also changed"), "sidebar": ("light", "", "≠1")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    with home.listen() as raw:
        for name, file in {"feat/a-longer-name": "other.py", "fix-login": "app.py"}.items():
            repo.at(home.run("worktree", "add", name, "--", "cat")).write({file: "changed"})
        raw.next_event("overlap-found")  # found after the UI attaches, it would add a toast
    assert screenshots.match_in_repo((keys, landmark))
