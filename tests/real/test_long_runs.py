"""The real CLIs get through usage limits, background work and hand-overs with nobody there."""

import json
from functools import partial

import pytest

from tests.support import agent_scenarios
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.timeout(900)

KINDS = ["claude", "codex", "gemini", "opencode"]
SUBAGENT = 'call Agent {"description": "Slow job", "prompt": "run sleep 8; touch built"}'
SERVER = 'call Bash {"command": "sleep 900", "description": "Server", "run_in_background": true}'


def allow_commands(home):
    (home.root / ".claude" / "settings.json").write_text(
        json.dumps({"permissions": {"defaultMode": "default", "allow": ["Bash"]}})
    )


def run_graph(home, tasks):
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    done = home.attempt(
        "orchestrate", "run", home.run("orchestrate", "create", "tasks.json"), "--json", patience=400
    )
    assert done.returncode == 0, done
    return json.loads(done.stdout)["tasks"]


# Claude Code waits out 50 s by itself, and fails at 100 with no time. Gemini CLI opens its dialog from 300 s.
@pytest.mark.parametrize(
    ("kind", "seconds", "mishap"),
    [
        ("claude", 100, "none"),
        ("claude", 50, "kill"),
        ("claude", 100, "power cut"),
        ("codex", 40, "kill"),
        ("codex", 40, "power cut"),
        ("gemini", 100, "none"),
        ("gemini", 320, "kill"),
        ("gemini", 100, "power cut"),
        ("opencode", 45, "kill"),
        ("opencode", 45, "power cut"),
    ],
)
def test_ten_queued_prompts_meet_a_limit_at_the_third(kind, seconds, mishap, home, clis):
    clis.launch(kind, "--size", "80x24")

    def during_the_limit():
        if mishap == "kill":
            home.crash()
            clis.check_isolation()
        if mishap == "power cut":
            until(lambda: '"is_held": true' in str(agent_scenarios.stored(home, "queue")))
            until(lambda: json.loads((home.state / "layout.json").read_text())["panes"][0]["limit"])
            clis.cut_power()
        until_equal(lambda: home.pane(kind)["state"], "limited")

    answered = partial(clis.prompts, kind)
    agent_scenarios.ten_prompts_outlast_a_limit(home, kind, seconds, answered, during_the_limit, patience=600)
    assert {prompt.strip() for prompt in clis.prompts(kind, refused=True)} == {
        f"limit {seconds}\nsay reply 3"
    }
    assert [turn["tokens"] for turn in home.json("timeline")] == [1250] * 10


def test_claude_code_on_a_subscription_continues_by_itself(home, clis):
    clis.subscribe_claude()
    (home.root / ".claude" / "settings.json").write_text(
        '{"statusLine": {"type": "command", "command": "true"}}'
    )
    clis.launch("claude")
    with home.start("ask", "claude", "limit 30") as ask:
        until(
            lambda: any("it waits by itself" in item["summary"] for item in home.json("inbox")), patience=120
        )
        assert home.pane("claude")["resets_at"]
        home.run("send", "claude", "say next")
        assert ask.communicate()[0] == b"ok\n"
    until(lambda: len(clis.prompts("claude")) == 2)
    assert "usage limit has reset" in clis.prompts("claude")[0]
    assert len(clis.prompts("claude", refused=True)) == 1
    until_equal(lambda: [row["used_percent"] for row in home.json("quota")], [42, 17])


def test_five_tasks_finish_though_claude_code_is_limited_halfway(home, clis):
    allow_commands(home)
    clis.limit_only("claude")
    clis.check_isolation()
    prompts = [
        "say we use tabs",
        "run echo by the first > notes.txt",
        "limit 7200\nsay three",
        "say four",
        "say five",
    ]
    tasks = [
        {"key": f"t{n}", "prompt": prompt, "deps": [f"t{n - 1}"] if n else [], "agent": ["claude", "codex"]}
        for n, prompt in enumerate(prompts)
    ]
    done = run_graph(home, tasks)
    assert [task["pane_name"] for task in done] == ["claude"] * 2 + ["codex"] * 3
    assert [task["reply"] for task in done[2:]] == ["three", "four", "five"]
    for part in ("we use tabs", "echo by the first > notes.txt", "New file notes.txt:\n> by the first"):
        assert part in clis.prompts("codex")[0]
    assert (len(clis.prompts("claude", refused=True)), home.pane("claude")["state"]) == (1, "limited")


@pytest.mark.parametrize(
    ("first", "seconds", "second"),
    [
        ("claude", 55, "codex"),
        ("codex", 7200, "gemini"),
        ("gemini", 7200, "claude"),
        ("opencode", 70, "codex"),
        ("codex", 7200, "opencode"),
    ],
)
def test_a_hand_over_leaves_the_first_with_nothing_to_do(first, seconds, second, home, clis):
    clis.limit_only(first)
    clis.launch(first)
    home.run("ask", first, "say we use tabs", patience=240)
    for prompt in (f"limit {seconds}\nsay finished", "say queued"):
        home.run("send", first, prompt)
    home.run("wait", first, "--until", "limited")
    home.run("handover", first, "--to", second, patience=240)
    until(lambda: len(clis.prompts(second)) == 2, patience=240)
    assert "The agent: we use tabs" in clis.prompts(second)[0]
    until_equal(lambda: [turn["reply"] for turn in home.json("timeline", second)], ["finished", "queued"])
    if seconds < 100:
        home.run("wait", first, "--until", "idle", patience=120)
    assert (clis.prompts(first), home.json("explain", first)["input_box"]) == (["say we use tabs"], "empty")


def test_a_mention_in_the_diff_has_gemini_cli_attach_no_file(home, clis):
    clis.launch("codex")
    (home.folder / "server.pem").write_text("private words")
    (home.folder / "notes.txt").write_text("The key is in @server.pem now")
    home.run("handover", "codex", "--to", "gemini", patience=240)
    assert "server.pem now" in until(lambda: clis.prompts("gemini"), patience=240)[0]
    assert "private words" not in clis.last_request("gemini")


def test_deny_closes_the_dialog_of_gemini_cli(home, clis):
    clis.launch("gemini")
    home.run("send", "gemini", "limit 7200", "--wait", patience=240)
    until(lambda: any(item["options"] for item in home.json("inbox")))
    home.run("deny", "gemini")
    assert [turn["outcome"] for turn in home.json("timeline")] == ["given-up"]
    assert (home.json("explain", "gemini")["input_box"], home.pane("gemini")["state"]) == ("empty", "limited")


@pytest.mark.parametrize("kind", KINDS)
def test_spent_credit_holds_the_queue_for_a_person(kind, home, clis):
    clis.launch(kind)
    home.run("ask", kind, "say hello", patience=240)
    (refusing := clis.log.with_suffix(".credit")).touch()
    for word in ("one", "two"):
        home.run("send", kind, f"say {word}")
    until(lambda: any("out of credit" in item["summary"] for item in home.json("inbox")), patience=120)
    assert (home.pane(kind)["state"], home.pane(kind)["queued"]) == ("error", 1)
    refusing.unlink()
    home.run("continue", kind)
    until_equal(lambda: [turn["reply"] for turn in home.json("timeline")], ["hello", "one", "two"])


def test_an_ask_and_a_check_wait_for_a_subagent(home, clis):
    allow_commands(home)
    clis.launch("claude")
    home.run("ask", "claude", SUBAGENT, patience=240)
    (home.folder / "built").unlink()
    run_graph(home, [{"key": "build", "prompt": SUBAGENT, "check": "test -e built"}])
    assert [turn["outcome"] for turn in home.json("timeline")] == ["done", "done"]


def test_an_ask_waits_for_a_teammate(home, clis):
    allow_commands(home)
    home.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    clis.launch("claude")
    home.run("ask", "claude", SUBAGENT.replace("{", '{"name": "alice", '), patience=240)
    assert (home.folder / "built").exists()
    assert home.run("ask", "claude", "say next") == "next"
    assert len(home.json("timeline")) == 2


@pytest.mark.parametrize("has_hooks", [True, False])
def test_an_endless_background_shell_holds_nothing_up(has_hooks, home, clis):
    allow_commands(home)
    clis.launch("claude", *(() if has_hooks else ("--", "env", "claude")))
    assert "background" in home.run("ask", "claude", SERVER, patience=240)
    assert (home.pane("claude")["state"], home.pane("claude")["background"]) == ("idle", 1)
    assert home.run("ask", "claude", "say next") == "next"


@pytest.mark.parametrize(
    ("kind", "commands"),
    [
        ("claude", "/compact /clear"),
        ("codex", "/compact"),
        ("gemini", "/compress /clear"),
        ("opencode", "/new"),
    ],
)
def test_an_ask_of_the_clis_own_command_succeeds(kind, commands, home, clis):
    clis.launch(kind)
    home.run("ask", kind, "say before", patience=240)
    for command in commands.split():
        home.run("ask", kind, command)
    assert home.run("ask", kind, "say after") == "after"


@pytest.mark.parametrize("kind", ["claude", "gemini"])
def test_a_prompt_that_a_users_hook_blocks_is_reported(kind, home, clis):
    file = home.root / f".{kind}" / "settings.json"
    hook = {"type": "command", "command": "! grep -q forbidden || { echo Not that word >&2; exit 2; }"}
    event = "UserPromptSubmit" if kind == "claude" else "BeforeAgent"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"hooks": {event: [{"hooks": [hook]}]}}))
    clis.launch(kind)
    blocked = ["say forbidden", "say forbidden\ntwo\nthree", "say forbidden " + agent_scenarios.prose(80)]
    for prompt in blocked:
        home.run("send", kind, prompt)
    assert home.run("ask", kind, "say next", patience=240) == "next"
    lost = home.json("queue", "ls", "--all")
    assert ([each["text"] for each in lost], clis.prompts(kind)) == (blocked, ["say next"])
    assert "Not that word" in lost[0]["reason"]


@pytest.mark.parametrize("kind", KINDS)
def test_prompts_typed_by_hand_are_on_the_timeline(kind, home, clis):
    clis.launch(kind)
    home.run("ask", kind, "say ready", patience=240)
    for prompt in ("slow 1", "say typed\nby hand"):
        agent_scenarios.type_by_hand(home, kind, prompt)
        until(lambda prompt=prompt: (turn := home.json("timeline")[-1])["ended"] and turn["prompt"] == prompt)
    turns = [(turn["sender"], turn["reply"][-7:], turn["tokens"]) for turn in home.json("timeline")]
    assert turns == [("cli", "ready", 1250), ("you", "4 done.", 1250), ("you", "by hand", 1250)]
