"""A command that failed, and then worked in another form, is proposed as a lesson."""

import json

import pytest

from tests.support import fakes, needs
from tests.support.memory import ScratchMemory, call_contract
from tests.support.waiting import until, until_equal
from zerotui.features.memory.learning import command_fixes, reviews, tool_calls, turns
from zerotui.features.memory.learning.tool_calls import AgentToolCall
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn

EDIT = ""


def run(db, *steps):
    """A step that begins with ! has failed."""
    tried = [
        AgentToolCall(step.lstrip("!"), step[0] != "!", "it broke") if step else AgentToolCall("")
        for step in steps
    ]
    turn = db.save(MemoryTurn(loop=str(len(db.find(MemoryTurn))), host="test", scope=GLOBAL, started=db.now))
    return command_fixes.propose(db, turn, tried)


@pytest.mark.parametrize(
    ("steps", "worked", "failed"),
    [
        (["!npm test", "pnpm test"], "pnpm test", "npm test"),
        (["!pytest tests/a.py 2>&1", "uv run pytest tests/a.py 2>&1"], "uv run pytest …", "pytest …"),
        (["!python app.py", "which python3 | head", "!grep x y", "python3 app.py"], "python3 …", "python …"),
        (["!make", "!make -j1", "git status", "cd web && CC='a|b' make"], "cd web && CC='a|b' make", "make"),
        (["!npm install", "npm install --offline"], "npm install --offline", "npm install"),
    ],
)
def test_another_way_to_do_the_same_is_proposed(steps, worked, failed):
    db = ScratchMemory()
    assert run(db, *steps) == 1
    (memory,) = db.find(Memory)
    assert (memory.body, memory.status) == (f"`{worked}` worked where `{failed}` failed.", "candidate")


@pytest.mark.parametrize(
    "steps",
    [
        ["!pytest", "pytest"],
        ["!pytest", EDIT, "pytest -q"],
        ["!pytest", "pip install x", "pytest -q"],
        ["!pytest", "echo x > conftest.py", "pytest -q"],
        ["!pytest", "pytest -q", "pytest"],
        ["!pytest", "pytest tests/a.py"],
        ["!pytest", "pytest --help"],
        ["!pytest", "pytest | tail"],
        ["!pytest", "pytest || true"],
        ["!pytest", "pytest &"],
        ["!pytest", "make"],
        ["!python app.py", "rm app.py"],
        ["!grep a b", "grep -i a b"],
        ["!pytest", "!pytest -q"],
        ["!&&", "!A=1", "!'", "! ", "&& &&", "\ud800"],
    ],
)
def test_ordinary_work_proposes_nothing(steps):
    db = ScratchMemory()
    assert (run(db, *steps), db.find(Memory)) == (0, [])


def test_one_decision_is_asked_once_and_a_no_stands():
    db = ScratchMemory()
    assert [run(db, f"!pytest {name}", f"uv run pytest {name}") for name in ("a.py", "b.py")] == [1, 0]
    assert db.found("run the tests") == []
    reviews.reject(db, *db.waiting())
    assert run(db, "!pytest c.py", "uv run pytest c.py") == 0
    many = [step for name in ("one", "two", "three") for step in (f"!{name}", f"npx {name}")]
    assert run(db, *many) == 2
    db.policies["detours"]["max_per_run"] = 0
    assert run(db, *many) == 0


def test_only_an_outcome_that_a_cli_has_stated_counts():
    def recorded(kind):
        lines = (needs.shared("agent-clis/hooks") / f"{kind}.jsonl").read_text().splitlines()
        return next(event for event in map(json.loads, lines) if "tool_response" in event)

    outcomes = {kind: tool_calls.from_hook(recorded(kind)).worked for kind in ("claude", "gemini", "codex")}
    assert outcomes == {"claude": True, "gemini": True, "codex": None}
    for change, worked in (
        ({"tool_response": {"llmContent": "Output: no\nExit Code: 3\nProcess Group PGID: 1"}}, False),
        ({"tool_response": {"llmContent": "Command moved to background (PID: 1)."}}, None),
        ({"tool_response": {"stdout": "", "backgroundTaskId": "b1"}}, None),
        ({"tool_response": None, "error": "Interrupted", "is_interrupt": True}, None),
    ):
        assert tool_calls.from_hook(recorded("claude") | change).worked is worked
    assert [tool_calls.from_hook({"tool_name": name}) for name in ("Read", "Edit")] == [
        None,
        AgentToolCall(""),
    ]


@pytest.mark.usefixtures("unhurried")
def test_a_hooked_agents_detour_reaches_the_next_only_once_it_is_approved(home):
    secret = "sk-ant-" + "a1B2" * 10
    (check := home.folder / "pytest").write_text(
        f'#!/bin/sh\n[ "$KEY" ] || {{ echo "no {secret}" >&2; exit 3; }}'
    )
    check.chmod(0o700)
    agent = fakes.start(home, "agent")
    home.run("ask", "agent", f"try ./pytest\nls\nKEY={secret} ./pytest")
    (item,) = until(lambda: [each for each in home.json("inbox") if each["kind"] == "memory"])
    assert "worked where `./pytest` failed" in item["question"]
    assert "Exit code 3" in item["question"]
    assert secret not in item["question"]
    assert home.json("memory", "turns")[0]["outcome"] == "partial"
    home.run("ask", "agent", "mend the tests")
    assert agent.contexts() == []
    home.run("approve", item["id"])
    home.run("ask", "agent", "mend the tests")
    (block,) = agent.contexts()
    assert ("worked where" in block, "Exit code" in block, secret in block) == (True, False, False)
    until_equal(lambda: home.json("memory", "pending"), [])


def test_the_contracts_trace_proposes_too_whatever_else_it_holds(home):
    def learned(trace):
        ids = {"task_id": "build", "loop_id": turns.new_loop()}
        return call_contract(home, "postflight", **ids, tool_trace=trace)["learning"]["candidates_recorded"]

    failed, worked = {"command": "npm ci", "exit_code": 1}, {"command": "pnpm ci", "exit_code": 0}
    assert [learned(odd) for odd in ("text", {"a": 1}, [failed, 7, {"command": []}, worked])] == [0, 0, 0]
    assert learned([failed, {"tool": "read"}, worked]) == 1
    assert home.json("memory", "search", "npm") == []
