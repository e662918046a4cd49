"""``zerotui memory preflight`` answers in time even if the server is starting, frozen or broken."""

import json
import os
import sys
import threading
import time

from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os import documents
from zerotui.protocol import client

_SPARE_SECONDS = 0.3  # for Python to start and end


def _payload(words: list[str]) -> str | None:
    match [word for word in words if word not in ("--json", "--payload-stdin")]:
        case [] | ["--payload", "-"] if sys.stdin and not sys.stdin.isatty():
            return sys.stdin.buffer.read().decode(errors="replace")
        case ["--payload", given]:
            return given
    return None


def preflight(words: list[str]) -> int | None:
    """Print the answer and exit, or return None if the words are for typer."""
    if (payload := _payload(words)) is None:
        return None
    deadline = time.monotonic() + documents.BUDGET_SECONDS - _SPARE_SECONDS
    request = documents.parse(payload)
    answers = [documents.preflight(request, "the server did not answer in time")]

    def ask() -> None:
        try:
            answers.append(client.call(client.connect_or_start(), documents.PREFLIGHT, payload=payload))
        except ZerotuiError as error:
            answers.append(documents.preflight(request, str(error)))

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(max(deadline - time.monotonic(), 0))
    answer = answers[-1]
    print(json.dumps(answer), flush=True)
    if refusal := documents.refusal(answer):
        print(f"zerotui: {refusal}", file=sys.stderr, flush=True)
    os._exit(refusal.status if refusal else 0)  # the thread may be waiting still
