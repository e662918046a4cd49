"""These tests cover stored conversations, their context, and the slash commands."""

import json
import random

import pytest

from tests.support import coder
from tests.support.endpoint import answers, calls, says
from zerotui.features.assistant.history import ChatHistory, tokens_in
from zerotui.features.assistant.history_digest import HistoryDigest
from zerotui.llm.chat_types import FunctionCall, PromptMessage

RULE = "Never touch the vendor folder."


def test_any_view_fits_keeps_its_request_and_pairs_its_calls():
    rng, history = random.Random(3), ChatHistory(HistoryDigest(), keep_recent=10)
    for turn in range(150):
        cycle = [PromptMessage("user", RULE if turn == 0 else f"request {turn}")]
        for step in range(rng.choice([0, 1, 3, 25])):
            size = rng.choice([1, 1, 50, 3000])
            made = tuple(
                FunctionCall("t", json.dumps({"path": "한" * size}), f"{turn}.{step}.{n}")
                for n in range(rng.randint(1, 3))
            )
            cycle += [PromptMessage("assistant", calls=made)]
            cycle += [
                PromptMessage("tool", "x " * rng.choice([1, 500, 9000]), calls=(call,)) for call in made
            ]
        view = history.view(cycle, budget := rng.choice([1500, 4000, 20_000]))
        assert tokens_in(view) <= budget
        assert view[0].role == "user"
        assert cycle[0].text in [each.text for each in view]
        assert RULE in "".join(each.content for each in view)
        ids = {
            role: [c.id for each in view if each.role == role for c in each.calls]
            for role in ("assistant", "tool")
        }
        assert ids["assistant"] == ids["tool"]
        history.add([*cycle, PromptMessage("assistant", "done")])


@pytest.mark.long
@pytest.mark.timeout(600)
def test_500_turns_stay_within_the_context_and_resume_after_a_crash(home, endpoint):
    home.configure("coder_context = 8000\ncoder_reply_tokens = 1000")
    (home.folder / "Agents.MD").write_bytes("\ufeffUse tabs.\r\n".encode())
    rng = random.Random(5)
    for number in range(5):
        (home.folder / f"f{number}.py").write_text("value = compute(1, 2)\n" * 5**number)
    with coder.Chat(home) as chat:
        chat("/pin The release is on Friday.")
        for turn in range(500):
            endpoint.will(*(calls("read_file", path=f"f{n}.py") for n in rng.sample(range(5), turn % 3)))
            endpoint.will(says(f"answer {turn}"))
            assert chat(f"request {turn}. {RULE * (turn == 3)}") == f"answer {turn}"
    home.kill_everything()
    coder.results(home, endpoint, flags=("--resume",))
    for request in endpoint.requests:  # JSON spends more characters than a tokenizer would see
        assert len(json.dumps([request["messages"], request["tools"]])) / 3.5 + request["max_tokens"] < 8000
    for request in endpoint.requests[-2:]:
        sent = str(request["messages"])
        assert [each in sent for each in (RULE, "Use tabs.", "on Friday", "request 0", "request 499")] == [
            True
        ] * 5
    assert home.json("assistant", "session", "ls")[0]["turns"] == 501


def test_latest_context_is_written_before_each_request(home, endpoint):
    path, seen = home.state / "sessions/demo/latest_context.json", []

    def noting(reply):
        return lambda handler: (seen.append(json.loads(path.read_text())), reply(handler))

    endpoint.will(noting(calls("list_files")), noting(says("empty")))
    assert coder.outcome(home, "run", "what is here?", "--session", "demo")["session"] == "demo"
    assert [(each["tool_iteration"], each["latest_user_input"]) for each in seen] == [
        (n, "what is here?") for n in (0, 1)
    ]
    for snapshot, request in zip(seen, endpoint.requests, strict=True):
        assert [snapshot["request"][key] for key in ("messages", "tools")] == [
            request["messages"],
            request["tools"],
        ]
        assert (snapshot["session_id"], snapshot["model"], snapshot["stream"]) == ("demo", "scripted", True)
        assert snapshot["context_window"]["max_context_tokens"] == 32_000
    assert path.stat().st_mode & 0o077 == 0
    home.run("assistant", "session", "rm", "DEMO")
    assert coder.outcome(home, "run", "hi", "-p", "echo", "--no-session")["session"] is None
    assert (home.json("assistant", "session", "ls"), list(path.parent.parent.iterdir())) == ([], [])


def test_a_bad_name_and_a_resume_with_nothing_stored_are_refused(home):
    assert "cannot name a conversation" in home.fails(2, "assistant", "run", "hi", "--session", "../x")
    assert "no conversation to resume" in home.fails(1, "assistant", "run", "hi", "--resume")


@pytest.mark.long
def test_commands_switch_conversations_models_and_streaming(home, endpoint):
    def said():
        return [each["content"] for each in endpoint.requests[-1]["messages"][1:]]

    whole = answers(200, {"choices": [{"message": {"content": "c"}, "finish_reason": "stop"}]})
    endpoint.will(says("a"), says("b"), whole)
    endpoint.models = ["scripted", "Big-One", "other"]
    with coder.Chat(home, session="one") as chat:
        zzm_agents = "help tools reload models model stream sessions session new evolve exit quit"
        assert {f"/{name}" for name in zzm_agents.split()} <= set(chat("/HELP").split())
        chat("first")
        assert "A new conversation" in chat("/new")
        chat("second")
        assert said() == ["second"]
        assert [line.split()[-1] for line in chat("/sessions").split("\n")] == ["TITLE", "second", "first"]
        assert "Resumed one" in chat("/resume")
        assert (chat("/models"), chat("/models big")) == ("  Big-One\n  other\n* scripted", "  Big-One")
        assert "Big-One" in chat("/model Big-One")
        assert chat("/stream toggle") == "Streaming is off."
        assert chat("third") == "c"
        assert (said(), endpoint.requests[-1]["model"], endpoint.requests[-1]["stream"]) == (
            ["first", "a", "third"],
            "Big-One",
            False,
        )
        assert "one, 2 turns" in chat("/status")
        assert "latest_context.json" in chat("/context")
        assert (chat("/pin x"), chat("/pin y"), chat("/unpin 1")) == ("1. x", "1. x\n2. y", "1. y")
        assert "Did you mean '/undo'?" in chat("/udno")
        for wrong in (
            "/stream loud",
            "/session a/b",
            "/resume nothing",
            "/unpin 9",
            "/model gone.gguf",
            "/new x",
        ):
            assert chat(wrong).startswith("error: "), wrong
        assert chat("/session") == "This is one."


@pytest.mark.long
def test_evolve_proposes_a_prompt_that_counts_only_once_applied(home, endpoint):
    def propose(prompt):
        endpoint.will(
            calls(
                "propose", relevance=8, tool_use=3, conciseness=9, prompt=prompt, reason="Looks too little."
            )
        )
        return chat("/evolve run")

    def in_use():
        coder.results(home, endpoint)
        assert "Only the user can approve" in coder.system_prompt(endpoint)
        return coder.system_prompt(endpoint).split("\n")[0]

    config = home.folder / "config.yaml"
    config.write_text(text := "agent:\n  system_prompt: Be brief.\n")
    home.run("assistant", "trust")
    with coder.Chat(home) as chat:
        assert "nothing to learn from" in chat("/evolve run")
        endpoint.will(says("a guess"), says("I would rather chat."))
        chat("what is in a.txt?")
        assert "proposed no prompt" in chat("/evolve run")
        assert "e1 (pending). Relevance 8/10, tool use 3/10" in propose("Look first.")
        assert "a guess" in endpoint.last_said()
        assert chat("/evolve diff").endswith("-Be brief.\n+Look first.")
        propose("Look twice.")
        assert in_use() == "Be brief."
        chat("/evolve apply e1")
        chat("/evolve apply")
        assert "e2 (applied)" in chat("/evolve status")
    home.kill_everything()
    assert in_use() == "Look twice."
    with coder.Chat(home) as chat:
        assert [(chat("/evolve rollback"), in_use())[1] for _ in range(2)] == ["Look first.", "Be brief."]
        assert "nothing to roll back" in chat("/evolve rollback")
        assert "Choose from: e1, e2" in chat("/evolve diff e7")
    assert config.read_text() == text
