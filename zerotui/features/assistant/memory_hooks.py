"""This module has memory recall before each of the assistant's requests, and record it afterwards."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.runs.run_lifecycle import AgentRun, RunLifecycle
from zerotui.features.memory.storage import recalled_texts
from zerotui.text.strings import listing

SOURCE = "assistant"
_RECORDING_SECONDS = 1


@asynccontextmanager
async def around(context: ToolContext, is_recorded: bool, lifecycle: RunLifecycle) -> AsyncIterator[str]:
    """Wrap a request's own cycle, and yield the block for its prompt. Memory can never fail the cycle."""
    memories = lifecycle.memories
    request = context.request
    conversation = context.conversation
    outcome = request.outcome
    block = ""
    here = replace(request.person, folder=context.root)
    run = AgentRun(here, SOURCE, request.redact(request.text), conversation.id)
    is_own = not request.caller.agent
    with suppress(ZerotuiError):
        briefing = await lifecycle.before(run, records=is_recorded, with_conversations=is_own, asks_git=False)
        block = request.redact(briefing.injection.text)
        context.memory_loop = run.loop
        if names := [each.get("id") or each["path"] for each in briefing.injection.structured]:
            request.note(f"Recalled {listing(list(dict.fromkeys(names)), 6)}")

    async def record() -> None:
        files = list(dict.fromkeys(subject for _, subject in turn.plans))
        if conversation.is_kept and is_own:
            scope = (await memories.place(context.root)).project
            summary = partial(
                recalled_texts.extend_summary, scope=scope, conversation=run.session, request=run.asked
            )
            await memories.use(summary, run.caller)
        is_cancelled = outcome.reason is StopReason.CANCELLED
        signals = RunSignals.model_construct(
            response_summary=outcome.text if outcome.reason.is_answer else "",
            user_interrupted=is_cancelled or None,
            session_error=None if is_cancelled or outcome.reason.is_answer else outcome.text,
            files_changed=files,
        )
        await lifecycle.after(run, signals, asks_git=False)

    turn = conversation.turn
    try:
        yield block
    finally:
        if is_recorded:
            with trio.move_on_after(_RECORDING_SECONDS, shield=True):
                await memories.in_background("postflight", record).wait()
