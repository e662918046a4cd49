"""A request whose prompt is past a model's threshold has other prices."""

import pytest

from tests.support import usage_records
from tests.support.usage_records import claude_reply
from zerotui.agents.record_format import format_of
from zerotui.features.costs.prices import price_of

WHEN = "2020-06-01T12:00Z"


def put(home, model, **usage):
    reply = claude_reply(f"{model}{usage}", WHEN, model, **usage)
    return str(usage_records.put(home.root / usage_records.PLACES["claude"], reply))


def test_each_request_is_priced_by_the_size_of_its_own_prompt(home):
    put(home, "gpt-5.5", input_tokens=272_000, output_tokens=1000)
    put(home, "gpt-5.5", input_tokens=1, cache_read_input_tokens=272_000, output_tokens=1000)
    put(home, "gpt-5.2", input_tokens=10**6)
    halves = [{"type": "message", "input_tokens": 60_000}] * 2
    path = put(home, "claude-haiku-5-5", input_tokens=120_000, iterations=halves)
    report = home.json("cost")
    assert {name: each["usd"] for name, each in report["by_model"].items()} == pytest.approx(
        {"gpt-5.5": 1.36 + 0.03 + 0.00001 + 0.272 + 0.045, "gpt-5.2": 1.75, "claude-haiku-5-5": 0.012}
    )
    replies = format_of("claude").usage_between(path, path, 0, 2e9)
    assert price_of(replies, {}) == pytest.approx(report["total_usd"])


def test_the_person_sets_and_removes_a_price_for_long_prompts(home):
    put(home, "mine", input_tokens=1000)
    put(home, "mine", input_tokens=1000, cache_creation_input_tokens=1000)
    assert "usual price" in home.fails(2, "cost", "price", "mine", "--above", 1500, "--input", 9)
    home.run("cost", "price", "mine", "--input", 1000, "--output", 0)
    assert "--output" in home.fails(2, "cost", "price", "mine", "--above", 1500, "--input", 9)
    assert "go together" in home.fails(2, "config", "set", "prices.mine.long_input", 9)
    home.run("cost", "price", "mine", "--above", 1500, "--input", 5000, "--output", 0)
    assert home.json("cost")["total_usd"] == 11
    assert "above 1,500" in home.run("cost", "prices")
    home.run("cost", "price", "mine", "--above", 0)
    assert home.json("cost")["total_usd"] == 3


def test_an_edit_of_a_built_in_price_keeps_that_for_long_prompts(home):
    put(home, "gpt-5.5", input_tokens=10**6)
    home.run("cost", "price", "gpt-5.5", "--input", 4)
    assert home.json("cost")["total_usd"] == 10
