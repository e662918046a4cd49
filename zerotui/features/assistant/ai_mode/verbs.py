"""These verbs talk to AI mode, cancel or reset it, and tell its status."""

import time
from typing import Annotated

from zerotui.agents.verbs.messages import Text, time_limit
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import results, schema, slash_commands
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.assistant.coder.service import Conversations, OpenConversation
from zerotui.features.assistant.coder.verbs import SECTION, request_verb
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.flags import BaseUrl, ModelName
from zerotui.features.assistant.request_queue import checked_text
from zerotui.features.assistant.schema import AiModeStatus, Answer, Cancelled
from zerotui.features.assistant.slash_commands.declaration import TypedCommand
from zerotui.llm.service import ModelService
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Progress, Risk, Timeout, verb
from zerotui.text.strings import table

Yes = Annotated[bool, Opt("Let it edit, run commands and press keys unasked. It still answers no dialog.")]
_AFRESH = "A new conversation starts here."


def _start_afresh(request_queue: AiModeQueue) -> str:
    request_queue.start_afresh()
    request_queue.display.say("", _AFRESH)
    return _AFRESH


async def _as_command(
    request_queue: AiModeQueue, conversations: Conversations, caller: Caller, text: str
) -> str | None:
    """Run a slash command and return its text, or return None if this is a request for the model."""
    if text.strip().lower() in ("/new", "/reset"):
        return _start_afresh(request_queue)
    if not slash_commands.is_for_dock(text):
        return None
    if request_queue.is_busy:
        raise RefusedError("AI mode is busy. Let it finish, or cancel it with Esc.")
    await request_queue.runner.enter_workspace(caller)
    text = checked_text(text)
    said = await slash_commands.run(
        TypedCommand(conversations, OpenConversation(request_queue.runner), caller, in_dock=True), text
    )
    request_queue.display.say("you", text, (NAME,))
    request_queue.display.say("", said)
    return said


# It is not recorded, since the dock's chat has it, with any key taken out.
@request_verb("bot", Risk.RUNS, PEOPLE.strict)
async def bot(
    request_queue: AiModeQueue,
    conversations: Conversations,
    caller: Caller,
    progress: Progress,
    /,
    text: Text,
    wait: Annotated[
        bool, Opt("Also wait for the panes that it writes to, and print what comes of it.")
    ] = False,
    yes: Yes = False,
    timeout: Timeout = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
) -> Answer:
    """Say something to the dock's AI mode, and print the answer."""
    if (said := await _as_command(request_queue, conversations, caller, text)) is not None:
        return {"ok": True, "stopReason": "Final", "text": said}
    started = time.monotonic()
    request = await request_queue.submit(caller, text, model, base_url, yes=yes)
    with time_limit(timeout, lambda: "waiting for the answer. What was sent stays sent."):
        await request_queue.follow(request, progress.tell, to_the_end=wait)
    return results.result_of(request, started)


@verb(schema.AI_MODE_SAY, Risk.RUNS, PEOPLE.strict, section=None)
async def bot_say(
    request_queue: AiModeQueue,
    conversations: Conversations,
    caller: Caller,
    /,
    text: Annotated[str, Arg("The request.")],
) -> None:
    """Hand a request to AI mode, and return at once. The answer comes in the dock's chat."""
    if await _as_command(request_queue, conversations, caller, text) is None:
        await request_queue.submit(caller, text)


@verb(schema.AI_MODE_CANCEL, Risk.WRITES, PEOPLE, section=SECTION)
async def cancel(request_queue: AiModeQueue, /) -> Cancelled:
    """Stop AI mode's cycle, and the requests that wait. What has been sent stays sent."""
    return {"cancelled": request_queue.cancel()}


@verb(schema.AI_MODE_RESET, Risk.WRITES, PEOPLE, section=SECTION)
async def reset(request_queue: AiModeQueue, /) -> None:
    """Have AI mode forget the conversation, and stop listening for its peers."""
    _start_afresh(request_queue)


def _show_status(status: AiModeStatus) -> str:
    known = {name: value for name, value in status.items() if value not in (None, "")}
    return table([(name.replace("_", " "), value) for name, value in known.items()])


@verb(schema.AI_MODE_STATUS, Risk.READS, PEOPLE, section=SECTION, show=_show_status)
async def status(request_queue: AiModeQueue, models: ModelService, caller: Caller, /) -> AiModeStatus:
    """Print which model AI mode would use from here, what it is doing, and what it has spent today."""
    choice = problem = None
    try:
        choice = await models.choose(caller)
    except ZerotuiError as error:
        problem = str(error)
    requests, usd = await models.ledger.today()
    return {
        "provider": choice.provider if choice else None,
        "model": choice.label if choice else None,
        "problem": problem,
        "phase": request_queue.display.current.phase,
        "detail": request_queue.display.current.detail,
        "worker_pid": models.worker.pid,
        "requests_today": requests,
        "usd_today": round(usd, 6),
    }
