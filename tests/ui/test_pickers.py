"""These tests find screens and workspaces by typing a part of their names."""

import pytest

from tests.support import fakes

pytestmark = pytest.mark.long

ESC = "\x1b[27u"


def test_every_screen_opens_from_the_palette_in_a_tiny_terminal(home, repo, attach):
    repo.write({"a.md": "# hi"})
    ui = attach("$", (36, 9))
    screens = {
        "Worktrees": "branch",
        "Review the": "a.md",
        "Task graphs": "No task",
        "Automations": "No auto",
    }
    for name, landmark in (screens | {"Cost": "By agent", "Settings": "General", "Notes": "hi"}).items():
        ui.command(f":{name}\r")
        ui.see(landmark)
        ui.type(f"jkG\x1b[6~{ESC}")
    ui.type("echo $((6*7))\r")
    ui.command("a")
    ui.command("a")
    ui.see("42")


def test_a_workspace_is_found_by_the_name_of_its_agent(home, attach):
    home.shell("sh")
    (home.root / "other").mkdir()
    fakes.start(home, "reviewer", pane=("--cwd", home.root / "other"))
    home.run("focus", "sh")
    ui = attach()
    ui.command("wreviewer")
    ui.see("other · reviewer")
    ui.type("\r")
    ui.miss("Workspaces")
    ui.type("say found\r")
    home.wait("reviewer", "found")
