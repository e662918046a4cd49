"""`assistant eval` runs the coder's cases, and scores a model's routing."""

import json

import pytest

from tests.support.endpoint import calls, says
from tests.support.plans import fill
from zerotui.features.assistant.evals import cases

CASE = """\
name: mine
task: Write it.
replay_turns:
  - tool_calls: [{name: list_files}]
  - content: I wrote nothing.
expected:
  output_match: written
  files: {out.txt: hello}
  forbidden_tool_calls: [list_files]
  expected_tool_calls: [write_file]
  model_call_count: 3
  runtime_prompt_contains: [absent]
"""


@pytest.mark.long
def test_the_replay_suite_passes_and_leaves_nothing_behind(home):
    home.env["TMPDIR"] = str(home.folder)
    done = home.attempt("assistant", "eval", "--suite", "replay")
    sizes = [len(cases.load(cases.SHIPPED, suite)) for suite in ("smoke", "full", "replay")]
    assert (done.returncode, done.stdout) == (0, f"{sizes[2]} of {sizes[2]} passed\n"), done.stderr
    assert 0 < sizes[0] < sizes[1] < sizes[2]
    assert (list(home.folder.iterdir()), home.json("plan", "ls")) == ([], [])


@pytest.mark.long
def test_a_case_fails_for_each_expectation_and_a_live_one_is_judged_by_its_outcome(home, endpoint):
    fill(home.folder, {"cases/a.YML": "\ufeff" + CASE.replace("\n", "\r\n")})
    told = home.fails(1, "assistant", "eval", "replay", "--cases", "cases")
    assert len([line for line in told.split("\n") if line.startswith("    ")]) == 6
    assert "Add --llm" in home.fails(2, "assistant", "eval", "smoke")
    endpoint.will(calls("run_command", command="echo hello > out.txt"), says("Written."))
    assert home.attempt("assistant", "eval", "full", "--llm", "--cases", "cases").stdout == "1 of 1 passed\n"


@pytest.mark.long
def test_a_mistake_in_a_case_is_named(home):
    for text, complaint in (
        (CASE + "initial_files: {../x: y}", "leads outside"),
        (CASE.replace("output_match", "outptu"), "expected.outptu"),
        ("name: a\ntask: b\nexpected: {}", "must check something"),
    ):
        fill(home.folder, {"bad.yaml": text})
        assert complaint in home.fails(2, "assistant", "eval", "replay", "--cases", "bad.yaml")


def test_eval_scores_the_first_move_and_touches_nothing(home, endpoint):
    target = home.logger("a")
    suite = home.folder / "mine.toml"
    suite.write_text("""[[scenes]]
        panes = [{name = "a", agent = "codex"}]
        cases = [
            {ask = "tell a to go", tool = "send", pane = "a"},
            {ask = "look", tool = "read", pane = "a"},
            {ask = "안녕", tool = "done", language = "ko"},
        ]""")
    endpoint.will(calls("send", pane="a", text="go"), calls("list"), says("네"))
    done = home.attempt("assistant", "eval", "mine.toml", "--json")
    scores = json.loads(done.stdout)["scores"]
    assert [(s["right"], s["asks"]) for s in (scores["en"], scores["ko"])] == [(1, 2), (1, 1)]
    assert "look (got list, not read a)" in done.stderr
    assert target.received() == b""
    suite.write_text(suite.read_text().replace('"read"', '"reed"'))
    assert "Did you mean 'read'" in home.fails(2, "assistant", "eval", "mine.toml")
