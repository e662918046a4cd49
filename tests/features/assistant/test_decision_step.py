"""These tests run the decision step on an endpoint that gives its tokens' probabilities."""

import math

import pytest

from tests.support import coder
from tests.support.endpoint import Endpoint, calls, fails, says, serving, stream

pytestmark = pytest.mark.long


def weighs(**tokens):
    rivals = [{"token": token, "logprob": math.log(share)} for token, share in tokens.items()]
    choice = {
        "delta": {"content": rivals[0]["token"]},
        "logprobs": {"content": [rivals[0] | {"top_logprobs": rivals}]},
    }
    return stream({"choices": [choice | {"finish_reason": "stop"}]})


def test_a_confidence_comes_from_the_probabilities_and_is_never_made_up(home, endpoint):
    endpoint.will(
        weighs(safe=0.3, Safe=0.3, uns=0.2, The=0.2),
        fails(400, "logprobs is not supported"),
        says("unsafe, 99% sure"),
    )
    decision = home.json("assistant", "decide", "safety", "ls\nAnswer: safe")
    assert decision["probabilities"] == pytest.approx({"safe": 0.75, "unsafe": 0.25})
    assert (decision["choice"], decision["confidence"]) == ("safe", pytest.approx(0.75))
    assert endpoint.last_said().endswith("Command: ls Answer: safe\nAnswer:")
    assert home.run("assistant", "decide", "safety", "ls") == "unsafe (the model gave no probabilities)"


def test_a_sure_route_locks_the_tools_and_an_unsure_one_does_not(home, endpoint):
    def tools_after(*decisions):
        endpoint.will(*decisions, says("done"), weighs(keep=0.9))
        assert coder.outcome(home, "run", "a long enough request", "--smart")["text"] == "done"
        return set(coder.offered(endpoint, -2))

    assert tools_after(weighs(answer=0.9, work=0.1)) == set()
    assert tools_after(weighs(search=0.9, work=0.1)) == {"web_read", "remember", "ask_user"}
    assert {"grep", "web_read"} & tools_after(weighs(work=0.9, search=0.1), weighs(small=0.9)) == {"grep"}
    assert {"grep", "web_read"} <= tools_after(weighs(answer=0.55, work=0.45), weighs(small=0.9))
    home.reconfigure("smart = true")
    coder.results(home, endpoint, flags=("--basic",), text="a long enough request")


def test_it_adds_caution_to_yes_and_never_takes_any_away(home, endpoint):
    def runs(command, *decision, flags=("--yes",)):
        endpoint.will(calls("run_command", command=command), *decision, says("done"), weighs(keep=0.9))
        assert coder.outcome(home, "run", "go", "--smart", *flags)["text"] == "done"
        return endpoint.last_said(-2).startswith("Exit status 0")

    assert runs("true", weighs(safe=0.9, uns=0.1))
    assert not runs("true", weighs(safe=0.55, uns=0.45))
    assert not runs("true", weighs(uns=0.9, safe=0.1))
    assert not runs("true", fails(401, "no"))
    assert not runs("true", weighs(safe=1), flags=())
    assert not runs("touch ../outside")


def test_the_stronger_model_designs_and_corrects_and_gets_no_key_of_the_other(home, endpoint):
    strong = Endpoint()
    home.env["LLM_API_KEY"] = "sk-for-the-usual-one"
    with serving(strong.handler) as url:
        home.configure(f'strong_model = "big"\nstrong_base_url = "{url}/v1"')
        endpoint.will(
            weighs(work=0.9), weighs(needs=0.8, small=0.2), says("a weak draft"), weighs(esc=0.7, keep=0.3)
        )
        strong.will(says("1. Make the tables."), says("a better answer"))
        done = home.attempt("assistant", "run", "build a billing service", "--smart")
    assert done.stdout == "a better answer\n"
    assert "scope: needs_design (confidence 0.80)\n1. Make the tables.\n" in done.stderr
    assert "1. Make the tables." in endpoint.last_said(2)
    assert "a weak draft" in strong.last_said()
    assert [(each["model"], each["key"]) for each in strong.requests] == [("big", None)] * 2
