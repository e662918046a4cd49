"""This module prints a turn's events and its answer on the command line."""

import json
from functools import partial
from typing import Annotated

import pydantic

from zerotui.agents.verbs.messages import time_limit
from zerotui.errors import CancelledError, RefusedError, TimedOutError, ZerotuiError
from zerotui.features.assistant.coder.running_turn import RunningTurn
from zerotui.features.assistant.display import lines_of
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.schema import Answer, TurnEvent, TurnResult
from zerotui.runtime.verbs import Opt, Progress, Timeout, verb

SECTION = "Assistant"
_FAILURES: dict[str | None, type[ZerotuiError]] = {
    StopReason.REFUSED: RefusedError,
    StopReason.TIMEOUT: TimedOutError,
    StopReason.CANCELLED: CancelledError,
}


def _show(result: Answer) -> str | None:
    if "event" in result:  # the last line of --jsonl
        return json.dumps(result)
    return result["text"] if result["ok"] else None


def _failure(result: Answer) -> ZerotuiError | None:
    return None if result["ok"] else _FAILURES.get(result["stopReason"], ZerotuiError)(result["text"])


# It declares a verb that returns an answer. None is recorded, since a request may hold a key.
request_verb = partial(verb, section=SECTION, show=_show, shortfall=_failure, recorded=False)


class Output(pydantic.BaseModel, defer_build=True):
    """These options say how long a command follows a turn, and what it prints of it."""

    timeout: Timeout = None
    jsonl: Annotated[bool, Opt("Print each event as a line of JSON, and the result last.")] = False
    quiet: Annotated[bool, Opt("Print only the answer.", short="-q")] = False
    verbose: Annotated[bool, Opt("Also print the end of each command's output.", short="-v")] = False

    async def follow(self, running: RunningTurn, progress: Progress, late: str) -> TurnResult:
        async def tell(event: TurnEvent) -> None:
            if self.jsonl:
                progress.print(json.dumps(event))
            elif not self.quiet or event["event"] == "ask":
                is_output = self.verbose and event["event"] == "output"
                for line in event["text"].split("\n") if is_output else lines_of(event):
                    progress.tell(line)

        with time_limit(self.timeout, lambda: f"waiting for the answer. {late}"):
            result = await running.follow(tell)
        return {"event": "result", **result} if self.jsonl else result
