"""This module words what a request came to, as agent-one's JSON and as an exit status."""

import json
import time

from zerotui.errors import CancelledError, RefusedError, TimedOutError, ZerotuiError
from zerotui.features.assistant.guards import StopReason
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.schema import Answer, TurnResult
from zerotui.text.strings import without_controls

_FAILURES: dict[str | None, type[ZerotuiError]] = {
    StopReason.REFUSED: RefusedError,
    StopReason.TIMEOUT: TimedOutError,
    StopReason.CANCELLED: CancelledError,
}


def result_of(request: Request, started: float, session: str | None = None) -> TurnResult:
    """Return a request's result. With later cycles, the first only said that something had been sent."""
    outcomes = request.outcomes
    failed = next((each for each in outcomes if not each.reason.is_answer), None)
    text = failed.text if failed else "\n\n".join(each.text for each in outcomes[1:] or outcomes)
    choice = request.choice if any(each.family for each in outcomes) or not outcomes[0].is_relay else None
    return {
        "ok": failed is None,
        "stopReason": str((failed or outcomes[-1]).reason),
        "text": without_controls(text),
        "steps": sum(len(each.steps) for each in outcomes),
        "elapsedMs": round(1000 * (time.monotonic() - started)),
        "provider": choice.provider if choice else None,
        "model": choice.model if choice else None,
        "session": session,
    }


def show(result: Answer) -> str | None:
    if "event" in result:  # the last line of --jsonl
        return json.dumps(result)
    return result["text"] if result["ok"] else None


def failure(result: Answer) -> ZerotuiError | None:
    return None if result["ok"] else _FAILURES.get(result["stopReason"], ZerotuiError)(result["text"])
