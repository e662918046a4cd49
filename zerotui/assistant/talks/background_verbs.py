"""A workspace's background conversation, whose turns outlive their callers, and which agents may drive."""

import json
from functools import partial
from typing import Annotated, Any

from zerotui.agents.verbs.messaging import Text
from zerotui.assistant import results
from zerotui.assistant.talks import listings
from zerotui.assistant.talks.flags import (
    Flags,
    Root,
    Yes,
    spread_flags,
)
from zerotui.assistant.talks.following import Jsonl, Quiet, Verbose, follow
from zerotui.assistant.talks.service import Talk, Talks, checked_name
from zerotui.assistant.talks.verbs import SECTION
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.text import abridge, printable, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, Timeout, verb
from zerotui.memory import turns

SessionId = Annotated[str, Arg("Its id.", "ID", complete="assistant session ls")]
StandingYes = Annotated[
    bool, Opt("Let it edit and run commands unasked, even when an agent asks.", short="-y")
]

_RESULT = 600
_LATE = "waiting for the answer. The turn goes on: `zerotui assistant session wait` prints it."


async def _existing(talks: Talks, caller: Caller, root: str | None) -> Talk:
    if talk := await talks.background(folder := talks.root(caller, root)):
        return talk
    raise ZerotuiError(
        f"{printable(folder)} has no background conversation. `zerotui assistant ask` starts one."
    )


def _status(talk: Talk) -> dict[str, Any]:
    conversation, running = talk.conversation, talk.running
    flags = Flags.model_validate(conversation.background or {})
    return {
        "session": conversation.id,
        "root": conversation.root,
        "busy": talk.is_busy,
        "doing": f"{running.feed.current.phase} {running.feed.current.detail}".strip()
        if running and talk.is_busy
        else None,
        "asks": next(iter(conversation.leave.replies), None),
        "turns": conversation.turn.number,
        "smart": talk.thinker.is_smart(flags),
        "yes": flags.yes,
        "last": running.result["stopReason"] if running and running.result else None,
    }


def _show_status(status: dict[str, Any]) -> str:
    worded = {
        name: ("no", "yes")[value] if isinstance(value, bool) else value for name, value in status.items()
    }
    return table([row for row in worded.items() if row[1] is not None])


@verb(
    "assistant ask",
    Risk.RUNS,
    EVERYONE,
    section=SECTION,
    show=results.show,
    shortfall=results.failure,
    recorded=False,
)
async def ask(
    talks: Talks,
    caller: Caller,
    progress: Progress,
    /,
    text: Text,
    root: Root = None,
    yes: Yes = False,
    resume: Annotated[bool, Opt("If there is none, go on from the workspace's latest conversation.")] = False,
    detach: Annotated[bool, Opt("Return at once. `session wait` prints the answer.")] = False,
    timeout: Timeout = None,
    jsonl: Jsonl = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> dict[str, Any]:
    """Put a request to this folder's background conversation, and print the answer. The first starts it."""
    if caller.agent and (yes or resume):
        raise RefusedError(
            "Agents may not give --yes or --resume. The person you work with can give them to "
            "`zerotui assistant session start`, or approve each act in the inbox."
        )
    talk = await talks.background(talks.root(caller, root), Flags(resume=resume))
    assert talk
    flags = Flags.model_validate(talk.conversation.background)
    flags.yes |= yes
    running = await talks.begin(talk, caller, text, flags)
    if detach:
        return {"ok": True, "stopReason": None, "text": talk.conversation.id, "session": talk.conversation.id}
    return await follow(running, progress, timeout, _LATE, jsonl=jsonl, quiet=quiet, verbose=verbose)


@verb("assistant session start", Risk.RUNS, PEOPLE, section=SECTION, show=_show_status)
@spread_flags(yes=StandingYes, no_session=None)
async def start(talks: Talks, caller: Caller, /, *, flags: Flags) -> dict[str, Any]:
    """Start this folder's background conversation, with options that all its turns get."""
    folder = talks.root(caller, flags.root)
    if await talks.background(folder):
        raise RefusedError(f"{printable(folder)} has one already. `zerotui assistant session stop` ends it.")
    flags.config = flags.config and caller.path(flags.config)
    if flags.model and flags.model.lower().endswith(".gguf") and "/" in flags.model:
        flags.model = caller.path(flags.model)
    talk = await talks.background(folder, flags)
    assert talk
    talk.environment = caller.environment
    try:
        await talk.thinker.read_project(caller, flags.config)
        await talks.choose(talk, caller, flags)
    except ZerotuiError:
        await talks.stop(talk)
        raise
    return _status(talk)


@verb("assistant session status", Risk.READS, EVERYONE, section=SECTION, show=_show_status)
async def status(talks: Talks, caller: Caller, /, root: Root = None) -> dict[str, Any]:
    """Say what the background conversation is doing."""
    return _status(await _existing(talks, caller, root))


@verb(
    "assistant session wait",
    Risk.READS,
    EVERYONE,
    section=SECTION,
    show=results.show,
    shortfall=results.failure,
    recorded=False,
)
async def wait(
    talks: Talks,
    caller: Caller,
    progress: Progress,
    /,
    root: Root = None,
    timeout: Timeout = None,
    jsonl: Jsonl = False,
    quiet: Quiet = False,
) -> dict[str, Any]:
    """Wait for its latest turn, and print that turn's events and answer."""
    if (running := (await _existing(talks, caller, root)).running) is None:
        raise ZerotuiError(
            "It has had no turn since the server started. One that was under way then was cut off."
        )
    return await follow(running, progress, timeout, _LATE, jsonl=jsonl, quiet=quiet)


@verb("assistant session cancel", Risk.WRITES, EVERYONE, section=SECTION)
async def cancel(talks: Talks, caller: Caller, /, root: Root = None) -> dict[str, bool]:
    """Stop its turn. What was done stays done."""
    talk = await _existing(talks, caller, root)
    was_busy = talk.is_busy
    await talk.cancel()
    return {"cancelled": was_busy}


@verb("assistant session stop", Risk.WRITES, EVERYONE, section=SECTION)
async def stop(talks: Talks, caller: Caller, /, root: Root = None) -> dict[str, str]:
    """End the background conversation. It can still be resumed."""
    await talks.stop(talk := await _existing(talks, caller, root))
    return {"session": talk.conversation.id}


@verb("assistant session selftest", Risk.READS, EVERYONE, section=SECTION, show=lambda result: "ok")
async def selftest(talks: Talks, caller: Caller, /, root: Root = None) -> dict[str, bool]:
    """Run a turn that lists this folder, with no model, in a conversation that is not kept."""
    talk = await talks.open(caller, flags := Flags(root=root, no_session=True, provider="echo", smart=False))
    try:
        running = await talks.begin(talk, caller, json.dumps({"tool": "list_files"}), flags)
        with running.attended():
            result = await follow(running, Progress(), None, "")
    finally:
        talks.close(talk)
    if not (result["ok"] and result["text"].startswith("<contents")):
        raise ZerotuiError(f"The turn did not list the folder: {result['text']}")
    return {"ok": True}


@verb("assistant session ls", Risk.READS, PEOPLE, section=SECTION, show=listings.show_sessions)
async def ls(
    talks: Talks,
    caller: Caller,
    /,
    root: Root = None,
    everywhere: Annotated[bool, Opt("Of every folder.", flag="--all")] = False,
) -> list[dict[str, Any]]:
    """List this folder's conversations, the latest first."""
    return await talks.archive.listing(None if everywhere else talks.root(caller, root))


async def _stored(talks: Talks, session: str) -> str:
    if (name := checked_name(session)) not in (each["id"] for each in await talks.archive.listing()):
        raise ZerotuiError(f"There is no conversation {name}. See `zerotui assistant session ls --all`.")
    return name


def _show_messages(messages: list[dict[str, str]]) -> str:
    return "\n".join(
        printable(line) for each in messages for line in f"{each['role']}: {each['text']}".split("\n")
    )


@verb("assistant session show", Risk.READS, PEOPLE, section=SECTION, show=_show_messages, recorded=False)
async def show(talks: Talks, /, session: SessionId) -> list[dict[str, str]]:
    """Print a conversation, with the start and end of each tool's result."""
    return [
        {
            "role": each.role,
            "text": abridge(each.text, _RESULT)
            if each.role == "tool"
            else "\n".join(
                filter(None, (each.text, *(abridge(f"{c.tool} {c.arguments}", _RESULT) for c in each.calls)))
            ),
        }
        for each in await talks.archive.messages(await _stored(talks, session))
    ]


@verb("assistant session rm", Risk.WRITES, PEOPLE, section=SECTION)
async def rm(talks: Talks, /, session: SessionId) -> None:
    """Delete a conversation, and every stored copy of it. Its edits can then no longer be undone."""
    name = await _stored(talks, session)
    if talk := talks.find(name):
        await talks.stop(talk)  # first, since memory records a turn as it ends
    memories = talks.office.memory.memories
    await memories.use(partial(turns.forget_conversation, session=name))
    await talks.office.plans.forget(name, await talks.archive.plans(name))
    await talks.archive.remove(name)
    await talks.office.store.purge()
    await memories.purge()
