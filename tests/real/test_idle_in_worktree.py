"""A real CLI that is idle does not keep its worktree from being removed."""

import shutil

import pytest

from tests.support.git_repo import Repo

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_an_idle_agent_and_its_helpers_are_no_reason_for_force(kind, home, clis):
    shutil.rmtree(home.folder)  # the CLIs are set up for this folder, so it becomes the worktree
    (main := Repo(home.root / "main", home.env)).folder.mkdir()
    main.git("init")
    main.git(
        "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "1"
    )
    main.git("worktree", "add", home.folder)
    clis.launch(kind)
    home.run("ask", kind, "say hello", patience=240)
    try:
        home.run("worktree", "rm", home.folder, cwd=main.folder)
        assert not home.folder.exists()
    finally:
        home.folder.mkdir(exist_ok=True)
