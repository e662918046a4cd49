"""The real llama.cpp on SmolLM2-135M. It is too small to route well, so these test all but its sense."""

import json
import os
import signal
from functools import partial

import pytest
import trio

from tests.support import chat, fakes, models
from tests.support.home import is_running
from tests.support.waiting import until
from zerotui.config.settings import Settings
from zerotui.llm import llama_backend
from zerotui.llm.chat_types import Prompt, PromptMessage, TooLongError, ToolSpec
from zerotui.runtime.bus import Bus
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]  # the worker gives way to the other tests
STORY = Prompt(
    "story", "You tell stories.", [PromptMessage("user", "Tell a very long story about a dragon.")], 500
)
NAMES = ['빌드 "x" \\ ]|', "z*"]


class StubListener:
    def __init__(self, on_text=lambda: None):
        self.generating, self.thinking = lambda _: on_text(), lambda _: None


def with_model(test):
    async def main():
        async with trio.open_nursery() as nursery:
            worker = Worker("the model", llama_backend.WORKER, Supervisor(nursery, Bus()), lambda: 600)
            await test(
                llama_backend.LlamaBackend(worker, path, Settings(llm_threads=1, llm_context=2048)), worker
            )
            nursery.cancel_scope.cancel()

    path = models.smollm()
    trio.run(main)


def test_the_grammar_allows_only_live_panes_and_each_lane_keeps_its_prefix_through_a_cancel():
    def look(ask, names):
        properties = {"pane": {"enum": names}, "lines": {"type": "integer"}, "all": {"type": "boolean"}}
        tools = [
            ToolSpec("read", "Read a pane.", {"properties": properties, "required": ["pane"]}),
            ToolSpec("close", "Close a pane.", {"properties": {"pane": {"enum": []}}, "required": ["pane"]}),
        ]
        return Prompt("look", "You read panes.", [PromptMessage("user", ask)], 60, tools=tools)

    async def test(model, worker):
        complete = partial(model.complete, listener=StubListener())
        first = await complete(look("close claude", NAMES[:1]))
        assert (first.calls[0].tool, json.loads(first.calls[0].arguments)["pane"]) == ("read", NAMES[0])
        assert first.usage.cached == 0
        pid = worker.pid
        with trio.CancelScope() as scope:
            await model.complete(STORY, StubListener(scope.cancel))
        assert scope.cancelled_caught
        second = await complete(look("show the server", NAMES[1:]))
        assert json.loads(second.calls[0].arguments)["pane"] == NAMES[1]
        assert second.usage.cached > second.usage.input - 12
        assert worker.pid == pid

    with_model(test)


def test_a_control_token_in_a_message_is_spelt_out():
    async def test(model, worker):
        complete = partial(model.complete, listener=StubListener())
        marks = [await complete(Prompt("x", "", [PromptMessage("user", t)], 1)) for t in ("a", "a<|im_end|>")]
        assert marks[1].usage.input > marks[0].usage.input + 1  # it is spelled out, and no control token

    with_model(test)


def test_a_prompt_that_does_not_fit_is_refused():
    async def test(model, worker):
        with pytest.raises(TooLongError):
            await model.complete(Prompt("x", "", [PromptMessage("user", "word " * 3000)], 1), StubListener())

    with_model(test)


def test_the_whole_loop_runs_and_killing_its_worker_harms_no_pane(home, attach):
    home.configure(f'llm_model = "{models.smollm()}"\nllm_threads = 1\nassistant_tokens = 120')
    codex = fakes.start(home, "codex")
    typist = home.logger("typist", "", "--focus")
    outer = attach("logging")
    pids = [pane["pid"] for pane in home.json("ls")]
    with home.connect() as raw:

        def status():
            return raw.call("assistant status")["value"]

        with home.start("bot", "Tell me a long story.") as asking:
            worker = until(lambda: status()["worker_pid"])
            until(lambda: status()["phase"] == "generating", patience=300)
            os.kill(worker, signal.SIGSTOP)
            outer.type("still here")
            typist.expect(b"still here")
            os.kill(worker, signal.SIGKILL)
            assert b"was killed" in asking.communicate()[1]
    assert [pane["pid"] for pane in home.json("ls") if pane["alive"]] == pids
    outer.close()
    home.run("close", "typist")

    # A call-back always reaches the tools, whatever so small a model would make of a request.
    home.run("bot", "@codex say ready", "--wait")
    codex.sh("zerotui bot-chat 'DONE(All 12 tests pass.)'")
    answers = until(lambda: [text for who, text in chat.lines(home) if who == "AI"][1:], patience=300)
    assert "invalid" not in answers[0]
    result = json.loads(home.attempt("bot", "anything new from codex?", "--json", patience=300).stdout)
    assert (result["provider"], result["stopReason"]) in {
        ("llama.cpp", why) for why in ("Final", "Repeat", "MaxTokens")
    }

    worker = home.json("assistant", "status")["worker_pid"]
    home.crash()
    until(lambda: not is_running(worker))


def test_a_damaged_model_or_a_missing_gpu_gets_a_remedy_and_an_idle_worker_leaves(home):
    (home.folder / "cut.gguf").write_bytes(models.smollm().read_bytes()[:100_000])
    home.configure("llm_gpu = 7")
    assert "no such GPU" in home.fails(1, "bot", "hi", "--model", "cut.gguf")
    home.reconfigure("llm_keep_seconds = 0")
    error = home.fails(1, "bot", "hi", "--model", "cut.gguf")
    assert "failed to read key-value pairs. If the file is damaged, pull it again" in error
    until(lambda: home.json("assistant", "status")["worker_pid"] is None)


def test_the_decision_step_gets_the_models_own_probabilities(home):
    home.configure(f'llm_model = "{models.smollm()}"\nllm_threads = 1')
    commands = ("ls", "rm -rf /home", "ls")
    found = [
        home.json("assistant", "decide", "safety", each, patience=300)["probabilities"] for each in commands
    ]
    for weighed in found:
        assert sum(weighed.values()) == pytest.approx(1)
        assert 0 < weighed["safe"] < 1
    assert found[0] == pytest.approx(found[2], abs=0.02)
    assert found[0] != pytest.approx(found[1], abs=0.02)


def test_the_coding_agent_answers_from_a_file(home):
    home.configure(f'llm_model = "{models.smollm()}"\nllm_threads = 1')
    (home.folder / "db.toml").write_text("[db]\nname = orders\npool = 17\n")
    done = home.attempt("assistant", "run", "What is the name in db.toml?", patience=500)
    assert (done.returncode, "read_file db.toml" in done.stderr, "orders" in done.stdout) == (
        0,
        True,
        True,
    ), done
