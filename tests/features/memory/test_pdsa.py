"""A PDSA cycle keeps its order, and code judges its expectations."""

import pytest

from tests.support.memory import injected
from zerotui.errors import UsageError
from zerotui.features.memory.pdsa import expectations


@pytest.mark.parametrize(
    ("expected", "actual", "holds"),
    [
        ("p95 < 200 ms", "0.15s", True),
        ("p95 is under 200ms", "200", False),
        ("Coverage at least 80%", "80 %", True),
        ("rows >= 1,000", "999", False),
        ("failing tests == 0", "0", True),
        ("status = green", "Green", True),
        ("빌드 시간 <= 90초", "91초", False),
    ],
)
def test_an_expectation_is_judged_by_code(expected, actual, holds):
    parsed = expectations.parse(str(expectations.parse(expected)))
    assert parsed.holds(expectations.actuals_from([actual], [parsed])[parsed.measure]) is holds


@pytest.mark.parametrize("vague", ["it is better", "faster", "speed > before", "< 3", ""])
def test_a_vague_expectation_is_refused(vague):
    with pytest.raises(UsageError, match="cannot be checked"):
        expectations.parse(vague)


@pytest.mark.usefixtures("unhurried")
def test_a_cycle_keeps_its_order_links_to_the_next_and_teaches_through_the_gate(home):
    def refuses(*steps):
        for words in steps:
            assert "The next step is" in home.fails(3, "pdsa", *words)

    assert "--expect" in home.fails(2, "pdsa", "plan", "speed it up")
    refuses(("do", "x"))
    plan = "plan", "speed up search", "--expect", "p95 < 200 ms", "--expect", "errors = 0"
    home.run("pdsa", *plan)
    refuses(plan, ("study", "p95=1", "errors=0"), ("act",))
    home.run("pdsa", "do", "added a cache")
    refuses(("act",))
    assert "errors" in home.fails(2, "pdsa", "study", "p95=300")
    assert home.json("pdsa", "study", "p95=300", "errors=2")["verdict"] == "unmet"
    refuses(("study", "p95=1", "errors=0"), ("do", "x"))
    home.run("pdsa", "act", "A cache does not speed up search")
    assert injected(home, "speed up search") == ""
    home.run("memory", "review", "approve", "v1")
    second = home.json("pdsa", *plan)
    assert (second["reinforces"], second["built_on"][0]["id"]) == ("y1", "k1")
    home.run("pdsa", "do", "added an index")
    assert home.json("pdsa", "study", "p95=0.1 s", "errors=1")["verdict"] == "partial"
    home.run("pdsa", "drop")
    assert [each["status"] for each in home.json("pdsa", "status", "--all")] == ["closed", "closed"]
