"""This module prints a turn's events on the command line as they come."""

import json
from typing import Annotated

from zerotui.agents.verbs.messages import time_limit
from zerotui.features.assistant.coder.running_turn import RunningTurn
from zerotui.features.assistant.display import lines_of
from zerotui.features.assistant.schema import TurnEvent, TurnResult
from zerotui.runtime.verbs import Opt, Progress

Jsonl = Annotated[bool, Opt("Print each event as a line of JSON, and the result last.")]
Quiet = Annotated[bool, Opt("Print only the answer.", short="-q")]
Verbose = Annotated[bool, Opt("Also print the end of each command's output.", short="-v")]


async def follow(
    running: RunningTurn,
    progress: Progress,
    timeout: float | None,
    late: str,
    *,
    jsonl: bool = False,
    quiet: bool = False,
    verbose: bool = False,
) -> TurnResult:
    async def tell(event: TurnEvent) -> None:
        if jsonl:
            progress.print(json.dumps(event))
        elif not quiet or event["event"] == "ask":
            is_output = verbose and event["event"] == "output"
            for line in event["text"].split("\n") if is_output else lines_of(event):
                progress.tell(line)

    with time_limit(timeout, lambda: late):
        result = await running.follow(tell)
    return {"event": "result", **result} if jsonl else result
