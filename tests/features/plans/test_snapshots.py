"""These tests compare how the UI draws the plans. Accept a change with --snapshot-update."""

import json

import pytest

from tests.support.snapshots import open_changed_repo
from zerotui.features.plans import ui as plans

pytestmark = pytest.mark.long

SCREENS = {"plan": ("dark", "\x02P\r", "irreversible"), "plans": ("light", "\x02P", "undone")}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, screenshots, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    open_changed_repo(home, repo, theme)
    steps = [{"move": "logo.png", "to": "logo-old.png"}, {"edit": "app.py", "old": "of 30", "new": "[/]"}]
    (home.root / "tidy up.json").write_text(json.dumps({"steps": [*steps, {"run": "true"}]}))
    (home.root / "rename.json").write_text(json.dumps({"steps": steps[:1]}))
    home.run("plan", "apply", "p1", "--digest", home.json("plan", "create", "../rename.json")["digest"])
    home.run("plan", "undo", "p1", "--yes")
    home.run("plan", "create", "../tidy up.json")
    monkeypatch.setattr(plans, "duration", lambda _: "2m")
    to_a_diff = [("j", "@@")] if screen == "plan" else []
    assert screenshots.match_in_repo((keys, landmark), *to_a_diff)
