"""Detection, delivery, resuming and memory work with each of the real CLIs."""

import json
import shlex
from contextlib import suppress
from functools import partial

import psutil
import pytest

from tests.support import agent_scenarios
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.timeout(600)

KINDS = ["claude", "codex", "gemini", "opencode"]
every_cli = pytest.mark.parametrize("kind", KINDS)


@every_cli
def test_twenty_prompts_sent_from_the_moment_of_launch(kind, home, clis):
    clis.launch(kind)
    agent_scenarios.twenty_prompts_go_in_once_each(home, kind, partial(clis.prompts, kind))


@every_cli
def test_asks_get_replies_and_approvals_wait_for_a_person(kind, home, clis):
    clis.launch(kind)
    agent_scenarios.a_long_reply_comes_back_whole(home, kind, "hook" if kind == "claude" else "transcript")
    agent_scenarios.concurrent_asks_get_their_own_replies(home, kind)
    agent_scenarios.an_approval_holds_messages_until_a_person_answers(home, kind, partial(clis.prompts, kind))


@every_cli
def test_a_graph_runs_across_a_kill_and_its_cost_is_counted(kind, home, clis):
    clis.launch(kind)
    tasks = [{"key": "first", "prompt": "slow 6"}, {"key": "second", "prompt": "say 끝", "deps": ["first"]}]
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    home.run("orchestrate", "run", home.run("orchestrate", "create", "tasks.json"), "--detach")
    until(lambda: clis.prompts(kind), patience=240)
    home.crash()
    clis.check_isolation()
    done = home.attempt("orchestrate", "run", "g1", "--json", patience=240)
    first, second = json.loads(done.stdout)["tasks"]
    assert (first["state"], second["state"]) == ("done", "done"), done
    assert first["reply"].startswith("tick 1 ")
    assert first["reply"].endswith("done.")
    assert len(clis.prompts(kind)) == 2
    until_equal(lambda: home.json("cost")["by_agent"][kind]["replies"], 2)
    used = home.json("cost")["by_workspace"]["project"]
    assert (used["input"], used["cached"], used["output"]) == (2000, 400, 100)


def test_claude_and_codex_ask_each_other_through_mcp(home, clis):
    clis.launch("claude")
    clis.launch("codex")
    agent_scenarios.one_asks_the_other_through_mcp(home, "claude", "codex", partial(clis.prompts, "codex"))
    agent_scenarios.one_asks_the_other_through_mcp(home, "codex", "claude", partial(clis.prompts, "claude"))


def test_opencode_has_the_tools_from_its_launch(home, clis):
    clis.launch("opencode")
    clis.launch("codex")
    agent_scenarios.one_asks_the_other_through_mcp(home, "opencode", "codex", partial(clis.prompts, "codex"))


@every_cli
def test_two_started_by_hand_are_recognised_and_told_apart(kind, home, clis):
    clis.check_isolation()
    for name in ("first", "second"):
        home.shell(name, "--size", "70x22" if name == "first" else "170x45")
        home.run("send", name, kind)
        until_equal(lambda name=name: home.pane(name)["agent"], kind)
        home.run("wait", name, "--until", "idle")
    agent_scenarios.concurrent_asks_get_their_own_replies(home, "first", "second")
    asks = [home.start("ask", name, "call no-such-tool", "--json") for name in ("first", "second")]
    assert all(b'"transcript"' in ask.communicate()[0] for ask in asks)
    home.run("send", "first", "/exit" if kind == "opencode" else "/quit", "--wait")
    until_equal(lambda: home.pane("first")["agent"], None)


@every_cli
def test_text_for_one_that_dies_never_reaches_its_shell(kind, home, clis):
    clis.check_isolation()
    (notes := home.folder / "notes.txt").write_text("a day's work")
    home.shell("own")
    home.run("send", "own", kind)
    until_equal(lambda: home.pane("own")["agent"], kind)
    assert home.run("ask", "own", "say ready", patience=240) == "ready"
    job = psutil.Process(home.pane("own")["pid"]).children(recursive=True)
    with home.start("send", "own", "First this:\n> notes.txt", "--wait") as sender:
        until(lambda: home.json("queue", "ls"))
        for process in job:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        assert sender.wait() in (1, 4)
    until_equal(lambda: home.pane("own")["agent"], None)
    assert "--shell" in home.fails(3, "send", "own", "Review this:\n> notes.txt")
    assert [item["kind"] for item in home.json("inbox")][:2] == ["undelivered"] * 2

    home.run("key", "own", "hex:0a")
    home.run("send", "--shell", "own", f"clear; {kind}")
    assert home.run("ask", "own", "say again", patience=240) == "again"
    assert notes.read_text() == "a day's work"


@every_cli
def test_integrate_arms_one_started_by_hand(kind, home, clis):
    home.run("integrate", "install", kind)
    clis.launch("claude", "--name", "other")
    home.shell("own")
    home.run("send", "own", kind)
    if kind == "codex":
        home.run("wait", "own", "--until", "blocked")
        home.wait("own", "Hooks need review")
        home.run("approve", "own")
    until_equal(lambda: home.pane("own")["agent"], kind)
    answer = home.json("ask", "own", "say ready", patience=240)
    assert (answer["reply"], answer["source"]) == ("ready", "transcript" if kind == "opencode" else "hook")
    assert home.json("explain", "own")["hook"]
    agent_scenarios.one_asks_the_other_through_mcp(home, "own", "other", partial(clis.prompts, "claude"))


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_message_waits_for_the_trust_prompt(kind, home, clis):
    clis.configure(trusted=False)
    clis.launch(kind)
    assert home.run("send", kind, "say trusted").startswith("queued")
    home.run("wait", kind, "--until", "blocked")
    until_equal(lambda: [bool(item["options"]) for item in home.json("inbox")], [True])
    home.run("approve", kind)
    until_equal(partial(clis.prompts, kind), ["say trusted"])


@every_cli
@pytest.mark.parametrize("size", ["46x16", "170x45"])
def test_states_drafts_and_auto_approval_at_other_sizes(kind, size, home, clis):
    home.configure('auto_approve = ["touch ok*"]\nauto_approve_seconds = 0.5')
    clis.launch(kind, "--size", size)
    home.run("auto-approve", kind, "on")
    home.run("ask", kind, "run touch ok.txt")
    assert (home.folder / "ok.txt").exists()

    ask = home.start("ask", kind, "slow 60")
    home.wait(kind, "tick 5")
    assert home.json("explain", kind)["state"] == "working"
    for _ in range(1 + (kind == "opencode")):
        home.run("key", kind, "escape")
        home.run("wait", kind, "--match", "again|nterrupted|cancelled")
    assert b"interrupted" in ask.communicate()[1]

    home.run("wait", kind, "--until", "idle")
    home.run("send", kind, "--raw", "half a dra")
    home.wait(kind, "half a dra")
    assert "draft" in home.run("send", kind, "say alone")
    home.run("key", kind, "ctrl+u")
    until_equal(lambda: clis.prompts(kind)[-1], "say alone")


@every_cli
def test_a_failed_turn_is_an_error_and_no_reply(kind, home, clis):
    clis.fail_requests()
    clis.launch(kind)
    assert "stopped with an error" in home.fails(1, "ask", kind, "say never")
    assert home.pane(kind)["state"] == ("idle" if kind == "opencode" else "error")


@pytest.mark.parametrize(
    ("kind", "panel"), [("claude", "/status"), ("codex", "/model"), ("opencode", "/models")]
)
def test_the_clis_own_slash_commands_are_sent(kind, panel, home, clis):
    clis.launch(kind)
    if kind != "claude":  # Codex says that it does not know the command, and opencode says nothing
        home.fails(1 if kind == "codex" else 4, "send", kind, "/nonexistent", "--wait")
    assert home.run("send", kind, panel, "--wait") == "delivered"
    assert home.run("send", kind, "say behind the panel").startswith("queued")
    home.run("key", kind, "escape")
    until_equal(partial(clis.prompts, kind), ["say behind the panel"])


@pytest.mark.parametrize(
    ("kind", "tool"), [("claude", "AskUserQuestion"), ("gemini", "ask_user"), ("opencode", "question")]
)
def test_a_question_is_answered_from_the_inbox(kind, tool, home, clis):
    options = [{"label": label, "description": "A database"} for label in ("postgres", "sqlite")]
    question = {"question": "Which one?", "header": "Store", "options": options}
    question |= {"claude": {"multiSelect": False}, "gemini": {"type": "choice"}}.get(kind, {})
    clis.launch(kind)
    home.run("wait", kind, "--until", "idle")  # opencode alone can take 20 s to start
    with home.start(
        "ask", kind, f"call {tool} {json.dumps({'questions': [question]})}", "--timeout", 60
    ) as ask:
        until(
            lambda: any("Which one?" in item["question"] and item["options"] for item in home.json("inbox"))
        )
        home.run("answer", kind, 2)
        assert b"sqlite" in ask.communicate()[0]


FLAGS = {
    "claude": ["--model", "opus"],
    "codex": ["-m", "other-model"],
    "gemini": ["-m", "gemini-2.5-flash"],
    "opencode": ["--agent", "plan"],
}


@every_cli
def test_conversations_resume_after_a_power_cut(kind, home, clis):
    """One launched with a flag and a first prompt, one started by hand, and one that has had no prompt."""
    first_prompt = [*["--prompt"] * (kind == "opencode"), "say first of all"]
    clis.launch(kind, "--name", "launched", "--", kind, *FLAGS[kind], *first_prompt)
    until(lambda: "say first of all" in clis.prompts(kind))  # or two opencodes race to create their database
    clis.launch(kind, "--name", "unused")
    home.shell("by-hand")
    home.run("send", "by-hand", shlex.join([kind, *FLAGS[kind]]))
    until_equal(lambda: home.pane("by-hand")["agent"], kind)
    for name in ("launched", "by-hand"):
        home.run("ask", name, f"say remember {name}")

    def sessions():
        panes = json.loads((home.state / "layout.json").read_text())["panes"]
        return [pane["conversation"]["session"] for pane in panes]

    until_equal(lambda: list(map(bool, sessions())), [True, False, True])
    before = sessions()
    for _ in range(2):
        clis.cut_power()
        until_equal(lambda: home.pane("by-hand")["agent"], kind)
        for name in ("launched", "by-hand"):
            home.run("wait", name, "--until", "idle")
            home.wait(name, f"remember {name}")
            pid = psutil.Process(home.pane(name)["pid"])
            assert any(FLAGS[kind][1] in each.cmdline() for each in (pid, *pid.children()))
            assert home.run("ask", name, f"say again remember {name}") == f"again remember {name}"
        home.run("wait", "unused", "--until", "idle")
        assert sessions() == before
    assert clis.prompts(kind).count("say first of all") == 1
    if kind in ("claude", "codex"):
        agent_scenarios.one_asks_the_other_through_mcp(
            home, "launched", "unused", partial(clis.prompts, kind)
        )


@every_cli
def test_a_lesson_of_another_agents_is_in_its_request_once_it_is_approved(kind, home, clis):
    lesson = "The invoice tests need the ledger service"
    if kind != "claude":
        home.run("integrate", "install", kind)
    clis.launch("codex" if kind == "claude" else "claude", "--name", "teacher")
    clis.launch(kind)
    if kind == "codex":
        home.run("wait", kind, "--until", "blocked")
        home.wait(kind, "Hooks need review")
        home.run("approve", kind)
    proposal = f"call remember {json.dumps({'body': lesson})}"
    # On a busy machine, Codex can take its first prompt before it has its tools.
    until(lambda: "waits for" in home.run("ask", "teacher", proposal, patience=240), patience=240)

    def request(prompt):
        assert home.run("ask", kind, f"say {prompt}", patience=240) == prompt
        return clis.last_request(kind)

    assert lesson not in request("invoice tests, before")
    home.run("memory", "review", "approve", "k1")
    sent = request("invoice tests, after")
    assert f"[k1, unverified] Fact: {lesson}" in sent
    until_equal(lambda: home.json("memory", "pending"), [])
    turn = home.json("memory", "turns")[0]
    assert (turn["host"], turn["recalled"], turn["outcome"]) == (kind, ["k1"], "partial")


def test_with_memory_off_claude_codes_request_has_no_trace_of_it(home, clis):
    home.run("memory", "add", "The invoice tests need the ledger service")
    home.reconfigure("memory = false")
    clis.launch("claude")
    home.run("ask", "claude", "say invoice tests")
    sent = clis.last_request("claude")
    assert "zerotui__ask" in sent
    assert [each for each in ("ledger", "agent_os", "zerotui__recall", "hook success") if each in sent] == []


@every_cli
def test_an_agents_context_is_that_of_its_last_reply(kind, home, clis):
    clis.launch(kind)
    for word in ("one", "two"):
        home.run("ask", kind, f"say {word}", patience=240)
    until_equal(lambda: home.json("context", kind)[0]["tokens"], 1250)
    assert bool(home.json("context", kind)[0]["window"]) == (kind in ("claude", "codex"))
    home.run("send", kind, "/compress" if kind == "gemini" else "/compact", "--wait")
    until_equal(lambda: home.json("context", kind)[0]["tokens"], None)


@pytest.mark.parametrize("kind", ["claude", "gemini", "opencode"])
def test_a_command_that_works_in_another_form_is_proposed(kind, home, clis):
    if kind != "claude":
        home.run("integrate", "install", kind)
    (home.folder / "check").write_text('#!/bin/sh\n[ "$1" = --offline ] || { echo no network; exit 3; }')
    (home.folder / "check").chmod(0o700)
    clis.launch(kind)
    home.run("send", kind, "run ./check THEN ./check --offline")

    def reviews():
        home.attempt("approve", kind)
        return home.json("memory", "review", "list")

    (review,) = until(reviews, patience=200)
    assert "`./check --offline` worked where `./check` failed." in json.dumps(review)
    assert "no network" in json.dumps(review)
