"""The HTTP back end, against a scripted server."""

import email.utils
import json
import socket
import time

from tests.support import chat
from tests.support.endpoint import answers, call_chunks, calls, delta, fails, says, stream

KEY = "sk-test-0123456789abcdef"


def test_a_streamed_call_goes_round_with_native_tools_and_the_live_panes(home, endpoint):
    home.script("빌드 one", "echo 3 warnings; exec cat")
    home.wait("빌드 one", "warnings")
    endpoint.will(calls("read", pane="빌드 ONE"), says("There are three. ✔"))
    result = json.loads(home.attempt("assistant", "run", "any warnings?", "--json", "--no-session").stdout)
    assert result | {"elapsedMs": 0} == {
        "ok": True,
        "stopReason": "Final",
        "text": "There are three. ✔",
        "steps": 1,
        "elapsedMs": 0,
        "provider": "openai",
        "model": "scripted",
        "session": None,
    }
    first = endpoint.requests[0]
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in first["tools"]}
    assert set(tools) >= {"list", "read", "send", "key", "wait", "read_file"}
    assert tools["send"]["properties"]["pane"]["enum"] == ["빌드 one"]
    assert (first["path"], first["model"], first["stream"], first["key"]) == (
        "/v1/chat/completions",
        "scripted",
        True,
        None,
    )
    assert "3 warnings" in endpoint.last_said()
    assert chat.lines(home) == []


def test_a_retry_waits_as_retry_after_says(home, endpoint):
    past = email.utils.formatdate(time.time() - 5, usegmt=True)
    endpoint.will(fails(429, "slow down", Retry_After=1), fails(503, "busy", Retry_After=past), says("there"))
    assert home.run("bot", "hi") == "there"
    assert endpoint.requests[1]["at"] - endpoint.requests[0]["at"] >= 1
    endpoint.has_had(3)


def test_long_or_endless_refusals_are_given_up_on(home, endpoint):
    endpoint.will(fails(429, "slow down", Retry_After=3600))
    assert "429: slow down. Try again in 60m" in home.fails(1, "bot", "hi")
    endpoint.will(*[fails(429, "slow down, or upgrade at /settings/billing", Retry_After=0)] * 4)
    assert "tried 4 times" in home.fails(1, "bot", "hi")
    endpoint.will(fails(429, "insufficient_quota"))
    assert "insufficient_quota" in home.fails(1, "bot", "hi")
    endpoint.has_had(6)


def test_a_cut_stream_is_tried_again_and_its_call_is_never_made(home, endpoint):
    target = home.logger("target")
    whole_call = call_chunks("send", '{"pane": "target", "text": "cut"}')
    endpoint.will(stream(*whole_call, end=False), calls("send", pane="target", text="whole"), says("sent"))
    endpoint.will(says("it is quiet"))
    assert home.attempt("bot", "go", "--yes", "--wait").stdout == "it is quiet\n"
    target.expect(b"whole\r")
    endpoint.will(stream(delta(content="half"), {"error": {"message": "overloaded"}}), says("all"))
    assert home.run("bot", "again") == "all"


def test_malformed_calls_have_no_effect_and_two_are_forgiven(home, endpoint):
    target = home.logger("target")
    good = json.dumps({"pane": "target", "text": "never"})
    endpoint.will(calls("send", good[:-1]), calls("send", pane="ghost", text="never"), says("sorry"))
    assert home.run("bot", "go", "--yes") == "sorry"
    assert "one JSON object" in endpoint.last_said(1)
    assert "No pane is called 'ghost'" in endpoint.last_said(2)
    for three in (
        [calls("approve", item="r1"), calls("send", pane="target"), calls("send", pane="target", text=["x"])],
        [calls("send", "[]"), calls("", good), calls("key", pane="target", key="hex:0d")],
        [
            stream(*call_chunks("send", good), *call_chunks("send", "{", 1), delta("tool_calls")),
            stream(*call_chunks("send", good), delta("length")),
            says(f'<tool_call>{{"name": "send", "arguments": {good}}}'),
        ],
    ):
        endpoint.will(*three)
        result = json.loads(home.attempt("bot", "go", "--yes", "--json").stdout)
        assert (result["stopReason"], result["steps"]) == ("ParseFailure", 0)
    home.run("send", "target", "mark")
    target.expect(b"mark\r")


def test_refused_fields_and_unusual_replies_are_adapted_to(home, endpoint):
    parts = [
        {"id": name, "function": {"name": "list", "arguments": {}}, "extra_content": name} for name in "ab"
    ]
    endpoint.will(
        fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        fails(400, "'temperature' does not support 0"),
        stream(delta(reasoning_content="hmm"), delta(tool_calls=parts)),
        answers(200, {"choices": [{"message": {"content": "<think>so</think>\nnone"}}]}),
    )
    assert home.attempt("bot", "what is open?").stdout == "none\n"
    last = endpoint.requests[-1]
    assert {"max_tokens", "temperature", "max_completion_tokens"} & set(last) == {"max_completion_tokens"}
    assert "reasoning_content" not in last["messages"][-3]
    assert [call["extra_content"] for call in last["messages"][-3]["tool_calls"]] == ["a", "b"]
    assert {"list", "send", "read"} & {tool["function"]["name"] for tool in last["tools"]} == {"list"}


def test_reasoning_goes_back_to_an_endpoint_that_asks_for_it_until_its_turn_ends(home, endpoint):
    call = {"id": "a", "function": {"name": "list", "arguments": {}}}
    endpoint.will(
        stream(delta(reasoning_content="first "), delta(reasoning_content="look"), delta(tool_calls=[call])),
        fails(400, "The reasoning_content in the thinking mode must be passed back to the API."),
        stream(delta(content="none")),
        stream(delta(content="still none")),
    )

    def thoughts():
        sent = endpoint.requests[-1]["messages"]
        return [each["reasoning_content"].strip() for each in sent if each["role"] == "assistant"]

    assert home.attempt("bot", "what is open?").stdout == "none\n"
    assert thoughts() == ["first look"]
    assert home.attempt("bot", "and now?").stdout == "still none\n"
    assert thoughts() == ["", ""]
    logged = (home.state / "server.log").read_text()
    assert "assistant: Final after" in logged
    assert "tools: list" in logged
    assert "what is open" not in logged


def test_errors_name_the_cause_and_never_the_key(home, endpoint):
    endpoint.will(fails(401, "no key"))
    assert "It needs a key: set LLM_API_KEY" in home.fails(1, "bot", "hi")
    home.env["LLM_API_KEY"] = KEY
    for reply, expected in (
        (fails(401, f"Incorrect key {KEY}\x1b[2J"), "401: Incorrect key [key][2J. Check the key"),
        (fails(404, "model not found"), "Check the model's name"),
        (answers(200, "<html>hello</html>"), "did not answer as an OpenAI-compatible"),
        (answers(307, "", Location=endpoint.url + "/elsewhere"), "answered 307"),
        (fails(400, "maximum context length is 8 tokens"), "Shorten the request"),
    ):
        endpoint.will(reply)
        assert expected in home.fails(1, "bot", f"my key is {KEY}")
    assert {request["key"] for request in endpoint.requests[1:]} == {f"Bearer {KEY}"}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Check that it runs" in home.fails(1, "bot", "hi", "--base-url", address)
    assert KEY not in home.fails(2, "bot", "hi", "--base-url", f"http://me:{KEY}@localhost/v1")

    told = [
        home.run("assistant", "status"),
        home.run("config", "show"),
        home.run("log"),
        home.attempt("doctor").stdout,
    ]
    home.stop()
    told += [path.read_text(errors="replace") for path in home.state.rglob("*") if path.is_file()]
    assert not [text for text in (*told, str([r["messages"] for r in endpoint.requests])) if KEY in text]


def test_daily_limits_outlive_a_crash(home, endpoint):
    home.configure("llm_daily_requests = 2")
    home.script("kept", "exec cat")
    endpoint.will(says("one"), says("two", usage=(400_000, 10)), says("three", usage=(1_000_000, 1000)))
    assert [home.run("bot", "hi") for _ in range(2)] == ["one", "two"]
    home.crash()
    assert "llm_daily_requests" in home.fails(3, "bot", "hi")
    home.reconfigure("llm_daily_usd = 1.5")
    assert "Set llm_input_usd" in home.fails(3, "bot", "hi")
    home.reconfigure("llm_daily_usd = 1.5\nllm_input_usd = 2\nllm_output_usd = 10")
    assert home.run("bot", "hi") == "three"
    home.crash()
    home.reconfigure('llm_daily_usd = "$9"\nllm_input_usd = 2\nllm_output_usd = 10')  # a slip lifts no limit
    assert "$1.5 for models is spent" in home.fails(3, "bot", "hi")
    status = home.json("assistant", "status")
    assert (status["requests_today"], status["usd_today"]) == (3, 2.01)
    assert home.run("bot", "free", "--model", "echo") == "free"
    endpoint.has_had(3)
