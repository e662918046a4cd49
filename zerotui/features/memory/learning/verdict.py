"""This judges a run from the signals that were reported of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.schema import RunOutcome

_VALIDATIONS = {"PASS": 1.0, "PARTIAL": 0.5, "FAIL": 0.0, "BLOCKED": 0.0}
_GRADES = {1.0: "fine", 0.0: "bad"}
_FATAL = ("test_exit_code", "build_exit_code", "user_interrupted", "session_error")


@dataclass(frozen=True)
class RunVerdict:
    """A verdict is a run's outcome and quality, with the grounds for them."""

    outcome: RunOutcome
    quality: float
    confidence: float  # how much was reported, and not how well it agrees
    basis: str
    failures: list[str] = field(default_factory=list)


def _values(signals: RunSignals, changed: Sequence[str], cap: int) -> dict[str, float]:
    """Score each signal from 0 to 1. One that was not reported is absent, which is not the same as bad."""
    fatal = {name: getattr(signals, name) for name in _FATAL}
    if signals.compile_exit_code is not None:  # another name for it. If they differ, the failure counts
        fatal["build_exit_code"] = signals.build_exit_code or signals.compile_exit_code
    values = {name: float(not given) for name, given in fatal.items() if given is not None}
    for name, given in (("tool_errors", signals.tool_errors), ("todos_unfinished", signals.todos_unfinished)):
        if given is not None:
            values[name] = 1 - min(len(given) if isinstance(given, list) else given, cap) / max(cap, 1)
    status = signals.validation_status
    status = status.get("validation_status") or status.get("status") if isinstance(status, dict) else status
    if str(status).upper() in _VALIDATIONS:
        values["validation_status"] = _VALIDATIONS[str(status).upper()]
    if expected := signals.expected_files:
        found = sum(any(name in path for path in changed) for name in expected)
        values["expected_files"] = found / len(expected)
    if signals.diff is not None or changed:
        diff = changed if signals.diff is None else signals.diff
        values["diff"] = float(any(diff.values()) if isinstance(diff, dict) else bool(diff))
    return values


def judge(signals: RunSignals, changed: Sequence[str], rules: Mapping[str, Any]) -> RunVerdict:
    weights = rules["weights"]
    values = {name: x for name, x in _values(signals, changed, rules["error_cap"]).items() if weights[name]}
    failures = [name for name in _FATAL if values.get(name) == 0]
    if outcome := signals.outcome:
        usual = rules["success_quality"] if outcome == "success" else 0.0
        quality = usual if signals.quality_score is None else signals.quality_score
        return RunVerdict(outcome, quality, 1, f"The host reported {outcome}.", failures)
    mass = round(sum(weights[name] for name in values), 6)
    score = sum(weights[name] * value for name, value in values.items()) / mass if mass else 0
    confidence = min(mass, 1)
    listed = ", ".join(f"{name} {_GRADES.get(value, 'mixed')}" for name, value in values.items())
    if failures:
        return RunVerdict("failure", 0, confidence, f"It failed by {', '.join(failures)}.", failures)
    if not mass or mass < rules["min_verdict_mass"]:
        few = f", and few signals: {listed}" if mass else ""
        return RunVerdict("partial", 0, confidence, f"No outcome was reported{few}.")
    basis = f"Its signals score {score:.2f}: {listed}."
    quality = round(5 * score, 2)
    if score < rules["thresholds"]["success"]:
        is_partial = score >= rules["thresholds"]["partial"]
        return RunVerdict("partial" if is_partial else "failure", quality, confidence, basis)
    if rules["infer_success"]:
        return RunVerdict("success", quality, confidence, basis)
    # With no confidence, so that a person is asked.
    return RunVerdict("partial", quality, 0, f"No outcome was reported. {basis}")
