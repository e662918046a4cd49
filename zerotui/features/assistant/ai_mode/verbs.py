"""These verbs talk to AI mode, cancel or reset it, and tell its status."""

import time
from typing import Annotated

from zerotui.agents.verbs.messages import Text, time_limit
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import schema, slash_commands
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.assistant.coder.cli_output import SECTION, request_verb
from zerotui.features.assistant.coder.service import OpenConversation
from zerotui.features.assistant.conversation_flags import BaseUrl, Flags, ModelName
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.request_queue import checked_text
from zerotui.features.assistant.schema import AiModeStatus, Answer, Cancelled
from zerotui.features.assistant.slash_commands.declaration import TypedCommand
from zerotui.llm.service import ModelService
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Progress, Risk, Timeout, verb
from zerotui.text.strings import table

Yes = Annotated[bool, Opt("Let it edit, run commands and press keys unasked. It still answers no dialog.")]
_AFRESH = "A new conversation starts here."


def _start_afresh(queue: AiModeQueue) -> str:
    queue.start_afresh()
    queue.display.say("", _AFRESH)
    return _AFRESH


async def _as_command(queue: AiModeQueue, caller: Caller, text: str) -> str | None:
    """Run a slash command and return its text, or return None if this is a request for the model."""
    if text.strip().lower() in ("/new", "/reset"):
        return _start_afresh(queue)
    if not slash_commands.is_for_dock(text):
        return None
    if queue.is_busy:
        raise RefusedError("AI mode is busy. Let it finish, or cancel it with Esc.")
    await queue.runner.enter_workspace(caller)
    text = checked_text(text)
    said = await slash_commands.run(TypedCommand(OpenConversation(queue.runner), caller, in_dock=True), text)
    queue.display.say("you", text, (NAME,))
    queue.display.say("", said)
    return said


# It is not recorded, since the dock's chat has it, with any key taken out.
@request_verb("bot", Risk.RUNS, PEOPLE.strict)
async def bot(
    queue: AiModeQueue,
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
    if (said := await _as_command(queue, caller, text)) is not None:
        return {"ok": True, "stopReason": "Final", "text": said}
    started = time.monotonic()
    request = await queue.submit(caller, text, Flags(yes=yes, model=model, base_url=base_url))
    with time_limit(timeout, lambda: "waiting for the answer. What was sent stays sent."):
        await queue.follow(request, progress.tell, to_the_end=wait)
    return request.result(started)


@verb(schema.AI_MODE_SAY, Risk.RUNS, PEOPLE.strict, section=None)
async def bot_say(queue: AiModeQueue, caller: Caller, /, text: Annotated[str, Arg("The request.")]) -> None:
    """Hand a request to AI mode, and return at once. The answer comes in the dock's chat."""
    if await _as_command(queue, caller, text) is None:
        await queue.submit(caller, text)


@verb(schema.AI_MODE_CANCEL, Risk.WRITES, PEOPLE, section=SECTION)
async def cancel(queue: AiModeQueue, /) -> Cancelled:
    """Stop AI mode's cycle, and the requests that wait. What has been sent stays sent."""
    return {"cancelled": queue.cancel()}


@verb(schema.AI_MODE_RESET, Risk.WRITES, PEOPLE, section=SECTION)
async def reset(queue: AiModeQueue, /) -> None:
    """Have AI mode forget the conversation, and stop listening for its peers."""
    _start_afresh(queue)


def _show_status(status: AiModeStatus) -> str:
    known = {name: value for name, value in status.items() if value not in (None, "")}
    return table([(name.replace("_", " "), value) for name, value in known.items()])


@verb(schema.AI_MODE_STATUS, Risk.READS, PEOPLE, section=SECTION, show=_show_status)
async def status(queue: AiModeQueue, models: ModelService, caller: Caller, /) -> AiModeStatus:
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
        "phase": queue.display.current.phase,
        "detail": queue.display.current.detail,
        "worker_pid": models.worker.pid,
        "requests_today": requests,
        "usd_today": round(usd, 6),
    }
