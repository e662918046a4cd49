"""These verbs manage stored conversations, and each workspace's background one.

The background conversation's turns outlive their callers, and agents may drive it.
"""

import json
from functools import partial
from typing import Annotated

from zerotui.agents.verbs.messages import Text
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import schema
from zerotui.features.assistant.coder.archive import show_sessions
from zerotui.features.assistant.coder.cli_output import SECTION, Output, request_verb
from zerotui.features.assistant.coder.service import Conversations, OpenConversation, checked_name
from zerotui.features.assistant.conversation_flags import Flags, Root, Yes, spread
from zerotui.features.assistant.schema import Answer, BackgroundStatus, ConversationRow, MessageRow
from zerotui.features.memory.learning import turns
from zerotui.features.memory.service import MemoryService
from zerotui.features.plans.service import PlanService
from zerotui.llm.chat_types import PromptMessage
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import Store
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import abridge, printable, table

SessionId = Annotated[str, Arg("Its id.", Ref("ID"), complete="assistant session ls")]
StandingYes = Annotated[
    bool, Opt("Let it edit and run commands unasked, even when an agent asks.", short="-y")
]

_RESULT = 600
_LATE = "The turn goes on: `zerotui assistant session wait` prints it."


async def _existing(conversations: Conversations, caller: Caller, root: str | None) -> OpenConversation:
    folder = conversations.root(caller, root)
    if opened := await conversations.background(folder):
        return opened
    raise ZerotuiError(
        f"{printable(folder)} has no background conversation. `zerotui assistant ask` starts one."
    )


def _status(opened: OpenConversation) -> BackgroundStatus:
    conversation = opened.conversation
    running = opened.running
    now = running.feed.current if running and opened.is_busy else None
    flags = Flags.model_validate(conversation.background or {})
    return {
        "session": conversation.id,
        "root": conversation.root,
        "busy": opened.is_busy,
        "doing": f"{now.phase} {now.detail}".strip() if now else None,
        "asks": next(iter(conversation.grants.replies), None),
        "turns": conversation.turn.number,
        "smart": opened.runner.is_smart(flags),
        "yes": flags.yes,
        "last": running.result["stopReason"] if running and running.result else None,
    }


def _show_status(status: BackgroundStatus) -> str:
    switches = {name: "yes" if value else "no" for name, value in status.items() if isinstance(value, bool)}
    return table([(name, switches.get(name, value)) for name, value in status.items() if value is not None])


@request_verb("assistant ask", Risk.RUNS, EVERYONE)
@spread("output", Output)
async def ask(
    conversations: Conversations,
    caller: Caller,
    progress: Progress,
    /,
    text: Text,
    root: Root = None,
    yes: Yes = False,
    resume: Annotated[bool, Opt("If there is none, go on from the workspace's latest conversation.")] = False,
    detach: Annotated[bool, Opt("Return at once. `session wait` prints the answer.")] = False,
    *,
    output: Output,
) -> Answer:
    """Put a request to this folder's background conversation, and print the answer. The first starts it."""
    if caller.agent and (yes or resume):
        raise RefusedError(
            "Agents may not give --yes or --resume. The person you work with can give them to "
            "`zerotui assistant session start`, or approve each act in the inbox."
        )
    opened = await conversations.start_background(conversations.root(caller, root), Flags(resume=resume))
    flags = Flags.model_validate(opened.conversation.background)
    flags.yes |= yes
    running = await conversations.begin(opened, caller, text, flags)
    if detach:
        name = opened.conversation.id
        return {"ok": True, "stopReason": None, "text": name, "session": name}
    return await output.follow(running, progress, _LATE)


@verb("assistant session start", Risk.RUNS, PEOPLE, section=SECTION, show=_show_status)
@spread("flags", Flags, yes=StandingYes, no_session=None)
async def start(conversations: Conversations, caller: Caller, /, *, flags: Flags) -> BackgroundStatus:
    """Start this folder's background conversation, with options that all its turns get."""
    folder = conversations.root(caller, flags.root)
    if await conversations.background(folder):
        raise RefusedError(f"{printable(folder)} has one already. `zerotui assistant session stop` ends it.")
    flags.config = flags.config and caller.path(flags.config)
    if flags.model and flags.model.lower().endswith(".gguf") and "/" in flags.model:
        flags.model = caller.path(flags.model)
    opened = await conversations.start_background(folder, flags)
    opened.environment = caller.environment
    try:
        await opened.runner.read_project(caller, flags.config)
        await opened.runner.choose(caller, flags)
    except ZerotuiError:
        await conversations.stop(opened)
        raise
    return _status(opened)


@verb("assistant session status", Risk.READS, EVERYONE, section=SECTION, show=_show_status)
async def status(conversations: Conversations, caller: Caller, /, root: Root = None) -> BackgroundStatus:
    """Say what the background conversation is doing."""
    return _status(await _existing(conversations, caller, root))


@request_verb("assistant session wait", Risk.READS, EVERYONE)
@spread("output", Output, verbose=None)
async def wait(
    conversations: Conversations, caller: Caller, progress: Progress, /, root: Root = None, *, output: Output
) -> Answer:
    """Wait for its latest turn, and print that turn's events and answer."""
    running = (await _existing(conversations, caller, root)).running
    if running is None:
        raise ZerotuiError(
            "It has had no turn since the server started. One that was under way then was cut off."
        )
    return await output.follow(running, progress, _LATE)


@verb("assistant session cancel", Risk.WRITES, EVERYONE, section=SECTION)
async def cancel(conversations: Conversations, caller: Caller, /, root: Root = None) -> schema.Cancelled:
    """Stop its turn. What was done stays done."""
    opened = await _existing(conversations, caller, root)
    was_busy = opened.is_busy
    await opened.cancel()
    return {"cancelled": was_busy}


@verb("assistant session stop", Risk.WRITES, EVERYONE, section=SECTION)
async def stop(conversations: Conversations, caller: Caller, /, root: Root = None) -> dict[str, str]:
    """End the background conversation. It can still be resumed."""
    opened = await _existing(conversations, caller, root)
    await conversations.stop(opened)
    return {"session": opened.conversation.id}


@verb("assistant session selftest", Risk.READS, EVERYONE, section=SECTION, show=lambda result: "ok")
async def selftest(conversations: Conversations, caller: Caller, /, root: Root = None) -> dict[str, bool]:
    """Run a turn that lists this folder, with no model, in a conversation that is not kept."""
    flags = Flags(root=root, no_session=True, provider="echo", smart=False)
    async with conversations.using(caller, flags) as opened:
        running = await conversations.begin(opened, caller, json.dumps({"tool": "list_files"}), flags)
        with running.attended():
            result = await Output().follow(running, Progress(), "")
    if not (result["ok"] and result["text"].startswith("<contents")):
        raise ZerotuiError(f"The turn did not list the folder: {result['text']}")
    return {"ok": True}


@verb(schema.LIST_CONVERSATIONS, Risk.READS, PEOPLE, section=SECTION, show=show_sessions)
async def ls(
    conversations: Conversations,
    caller: Caller,
    /,
    root: Root = None,
    everywhere: Annotated[bool, Opt("Of every folder.", flag="--all")] = False,
) -> list[ConversationRow]:
    """List this folder's conversations, the latest first."""
    return await conversations.archive.listing(None if everywhere else conversations.root(caller, root))


async def _stored(conversations: Conversations, session: str) -> str:
    name = checked_name(session)
    if not await conversations.archive.has(name):
        raise ZerotuiError(f"There is no conversation {name}. See `zerotui assistant session ls --all`.")
    return name


def _show_messages(messages: list[MessageRow]) -> str:
    lines = (line for each in messages for line in f"{each['role']}: {each['text']}".split("\n"))
    return "\n".join(map(printable, lines))


def _abridged(message: PromptMessage) -> str:
    if message.role == "tool":
        return abridge(message.text, _RESULT)
    calls = (abridge(f"{call.tool} {call.arguments}", _RESULT) for call in message.calls)
    return "\n".join(filter(None, (message.text, *calls)))


@verb("assistant session show", Risk.READS, PEOPLE, section=SECTION, show=_show_messages, recorded=False)
async def show(conversations: Conversations, /, session: SessionId) -> list[MessageRow]:
    """Print a conversation, with the start and end of each tool's result."""
    messages = await conversations.archive.messages(await _stored(conversations, session))
    return [{"role": each.role, "text": _abridged(each)} for each in messages]


@verb("assistant session rm", Risk.WRITES, PEOPLE, section=SECTION)
async def rm(
    conversations: Conversations,
    memories: MemoryService,
    plans: PlanService,
    store: Store,
    /,
    session: SessionId,
) -> None:
    """Delete a conversation, and every stored copy of it. Its edits can then no longer be undone."""
    name = await _stored(conversations, session)
    if opened := conversations.find(name):
        await conversations.stop(opened)  # first, since memory records a turn as it ends
    await memories.use(partial(turns.forget_conversation, session=name))
    await plans.forget(name, await conversations.archive.plans(name))
    await conversations.archive.remove(name)
    await store.purge()
    await memories.purge()
