"""These tests compare how the UI draws a task graph. Accept a change with --snapshot-update."""

import json

import pytest

from tests.support.snapshots import open_changed_repo

pytestmark = pytest.mark.long

TASKS = {"plan": [], "api": ["plan"], "화면": ["plan"], "ship": ["api", "화면"]}
SCREENS = {"graph": ("dark", "\x02O\r", "►")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    tasks = [{"key": key, "prompt": f"Do the {key}.", "deps": deps} for key, deps in TASKS.items()]
    (home.root / "release.json").write_text(json.dumps({"tasks": tasks}))
    home.run("orchestrate", "create", "../release.json")
    assert screenshots.match_in_repo((keys, landmark))
