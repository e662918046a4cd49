"""These tests drive the task graphs' screens through the real UI."""

import json

import pytest

from tests.support import fakes

pytestmark = pytest.mark.long


def test_a_graph_is_read_run_and_followed_live(home, attach):
    fakes.start(home, "one")
    gate = home.root / "gate"
    tasks = [
        {"key": "[a]", "prompt": f"stall {gate}\nsay apples"},
        {"key": "b", "prompt": "fail", "deps": ["x"]},
    ]
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    ui = attach("Type a prompt")
    ui.command("Onta\t\r")
    ui.see("no task's")
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}).replace('"x"', '"[a]"'))
    ui.type("\r")
    ui.see("│ ○ [a] ├─")
    ui.type("r")
    ui.see("│ ◐ [a] ├─")
    home.crash()
    gate.touch()
    ui.see("reply apples")
    ui.see("│ ✗ b │")
    ui.type("\r")
    ui.miss("Task graph")


def test_the_view_of_a_graph_closes_when_the_graph_is_removed(home, attach):
    home.shell("sh")
    (home.folder / "tasks.json").write_text('{"tasks": [{"key": "only", "prompt": "say"}]}')
    home.run("orchestrate", "create", "tasks.json")
    ui = attach()
    ui.command("O\r")
    ui.see("0 of 1 done")
    home.run("orchestrate", "rm", "g1")
    ui.see("No task graph yet")
    assert "There is no graph" not in ui.text()
