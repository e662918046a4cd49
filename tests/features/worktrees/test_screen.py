"""These tests drive the list of worktrees through the real UI."""

import pytest

from tests.support import fakes
from tests.support.waiting import until

pytestmark = pytest.mark.long

CLEAR = "\x05\x15"


def test_worktrees_from_making_to_removal(home, repo, attach):
    agent, ui = fakes.define(home), attach()
    ui.see("main")
    ui.command("g\rtwo words\r")
    ui.see("cannot be a branch's name")
    ui.type(f"{CLEAR}fix\r")
    assert ui.see("▾ fix")[0] == ui.see("▾ project")[0] + 2
    ui.see("Type a prompt")
    tree = repo.at(until(agent.starts)[0]["folder"])
    tree.write({"app.py": "mine", "new": ""})
    ui.see("fix ±2")
    repo.write({"app.py": "theirs"})
    ui.see("have both changed app.py")
    ui.see("main ±1 ≠1")
    tree.commit({})
    ui.see("fix ≠1")
    repo.git("switch", "-c", "other")
    ui.see("other ±1")
    ui.command("Gxy")  # it opens on the worktree that is shown
    ui.see("has 1 unmerged commit")
    ui.type("ykeep\r")
    ui.miss("▾ fix")
    until(lambda: not tree.folder.exists())
    assert repo.branches() == ["fix", "main", "other"]
