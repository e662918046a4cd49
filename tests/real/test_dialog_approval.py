"""A yes grants the least in the real CLIs' dialogs, and the inbox has all that it can of a request."""

import json
import re

import pytest

from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)

LINES = [f"row {number} of the text" for number in range(1, 120)]
TEXT = "".join(f"{line}\n" for line in LINES)


def question(home, name: str) -> dict:
    home.run("wait", name, "--until", "blocked", patience=240)
    return until(lambda: next((i for i in home.json("inbox") if i["name"] == name and i["options"]), None))


def has_every_line(home, name: str) -> None:
    until(
        lambda: re.findall(r"row \d+ of the text", question(home, name)["question"]) == LINES,
        lambda: question(home, name),
    )
    item = question(home, name)
    assert ("Partial" in item["question"], item["workspace"]) == (False, "project")


def test_a_yes_to_claude_codes_plan_keeps_its_approvals_on(home, clis):
    clis.launch("claude", "--size", "100x30", "--", "claude", "--permission-mode", "plan")
    home.run("ask", "claude", 'call ToolSearch {"query": "select:ExitPlanMode"}', patience=240)
    plan = re.search(r'/[^ "`]*/plans/[\w-]+\.md', clis.last_request("claude"))[0]
    home.run("ask", "claude", f"call Write {json.dumps({'file_path': plan, 'content': TEXT})}")
    home.run("send", "claude", "call ExitPlanMode {}")
    item = question(home, "claude")
    assert "auto" in item["options"][0]
    has_every_line(home, "claude")
    home.run("approve", "claude")
    home.run("wait", "claude", "--until", "idle")
    home.wait("claude", "manual mode on")
    home.run("send", "claude", "run touch made")
    assert question(home, "claude")["summary"] == "run: touch made"


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_a_yes_allows_one_command_and_no_more(kind, home, clis):
    clis.launch(kind)
    for file in ("first", "second"):
        home.run("send", kind, f"run touch {file}")
        until(lambda file=file: question(home, kind)["summary"] == f"run: touch {file}")
        assert "Partial" not in question(home, kind)["question"]
        assert not (home.folder / file).exists()
        home.run("approve", kind)
        until((home.folder / file).exists)
        home.run("wait", kind, "--until", "idle")


def ask_for_much(home, kind: str) -> None:
    call = json.dumps({"file_path": str(home.folder / "long.txt"), "content": TEXT})
    prompts = {"claude": f"call Write {call}", "gemini": f"call write_file {call}"}
    home.run("send", kind, prompts.get(kind, f"run cat > long.txt <<EOF\n{TEXT}EOF"))


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_with_hooks_the_inbox_has_all_of_a_long_request(kind, home, clis):
    if kind != "claude":
        home.run("integrate", "install", kind)
    clis.launch(kind, "--size", "100x50")
    if kind == "codex":
        assert "Hooks need review" in question(home, kind)["question"]
        home.run("approve", kind)
    ask_for_much(home, kind)
    has_every_line(home, kind)
    home.run("approve", kind)
    until(lambda: (home.folder / "long.txt").exists() and (home.folder / "long.txt").read_text() == TEXT)


@pytest.mark.parametrize("kind", ["codex", "gemini", "opencode"])
def test_without_hooks_a_long_request_is_marked_as_partial(kind, home, clis):
    clis.launch(kind, "--size", "100x50")
    ask_for_much(home, kind)
    until(lambda: question(home, kind)["question"].startswith("[Partial: "), lambda: question(home, kind))
