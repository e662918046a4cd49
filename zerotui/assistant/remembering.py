"""The assistant as one of memory's hosts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import trio

from zerotui.assistant.guards import Stop
from zerotui.assistant.loop import Outcome
from zerotui.assistant.tools.bench import Bench
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import listing
from zerotui.memory import notes
from zerotui.memory.flights import Run
from zerotui.memory.requests import Signals

HOST = "assistant"
_RECORDING_SECONDS = 1


@asynccontextmanager
async def around(bench: Bench, outcome: Outcome, *, is_coder: bool) -> AsyncIterator[str]:
    """For a request's own cycle. It yields the block for the prompt, and memory can never fail the cycle."""
    flights, request, conversation = bench.office.memory.flights, bench.request, bench.conversation
    memories, block = flights.memories, ""
    run = Run(replace(request.person, folder=bench.root), HOST, request.redact(request.text), conversation.id)
    is_recorded, is_own = conversation.is_kept or not is_coder, not request.caller.agent
    with suppress(ZerotuiError):
        briefing = await flights.before(run, records=is_recorded, with_conversations=is_own, asks_git=False)
        block, bench.loop = request.redact(briefing.injection.text), run.loop
        if names := [each.get("id") or each["path"] for each in briefing.injection.structured]:
            bench.report("note", f"Recalled {listing(list(dict.fromkeys(names)), 6)}")

    async def record() -> None:
        files = list(dict.fromkeys(subject for _, subject in turn.plans))
        if conversation.is_kept and is_own:
            scope = (await memories.place(bench.root)).project
            summary = partial(notes.extend_summary, scope=scope, conversation=run.session, request=run.asked)
            await memories.use(summary, run.caller)
        is_cancelled = outcome.reason is Stop.CANCELLED
        signals = Signals.model_construct(
            response_summary=outcome.text * outcome.reason.is_answer,
            user_interrupted=is_cancelled or None,
            session_error=None if is_cancelled or outcome.reason.is_answer else outcome.text,
            files_changed=files,
        )
        await flights.after(run, signals, asks_git=False)

    turn = conversation.turn
    try:
        yield block
    finally:
        if is_recorded:
            with trio.move_on_after(_RECORDING_SECONDS, shield=True):
                await memories.behind("postflight", record).wait()
