"""A run is judged by the signals that were reported of it."""

import pytest

from zerotui.features.memory import policies
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.learning import verdict

CLEAN = {"test_exit_code": 0, "build_exit_code": 0, "tool_errors": 0}


@pytest.mark.parametrize(
    ("signals", "expected"),
    [
        ({}, ("partial", 0, 0)),
        ({"response_summary": "All done, a full success!"}, ("partial", 0, 0)),
        (CLEAN, ("partial", 5, 0)),
        ({"outcome": "success"}, ("success", 3.5, 1)),
        ({"outcome": "success", "quality_score": 2, "test_exit_code": 1}, ("success", 2, 1)),
        ({"test_exit_code": 1}, ("failure", 0, 0.45)),
        (CLEAN | {"user_interrupted": True}, ("failure", 0, 0.95)),
        ({"tool_errors": 9}, ("partial", 0, 0.1)),
        (
            {"build_exit_code": 0, "validation_status": "FAIL", "tool_errors": [1, 2], "diff": []},
            ("partial", 2.36, 0.55),
        ),
    ],
)
def test_a_runs_signals_decide_its_verdict(signals, expected):
    judged = verdict.judge(RunSignals(**signals), [], policies.shipped()["outcome"])
    assert (judged.outcome, judged.quality, judged.confidence) == expected


def test_a_policy_can_let_signals_decide_a_success():
    judged = verdict.judge(RunSignals(**CLEAN), [], policies.shipped()["outcome"] | {"infer_success": True})
    assert (judged.outcome, judged.confidence) == ("success", 0.75)
