"""The server's side of `assistant chat`. The prompt itself is ``zerotui.cli.chat``."""

from typing import Annotated, Any, Literal

from zerotui.assistant.talks import listings, slash
from zerotui.assistant.talks.flags import (
    Flags,
    spread_flags,
)
from zerotui.assistant.talks.service import Talks
from zerotui.assistant.talks.slash.declaring import Asked
from zerotui.assistant.talks.verbs import SECTION
from zerotui.core.approvals import Approvals
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import whole, without_controls
from zerotui.core.verbs import PEOPLE, Arg, Emit, Opt, Risk, verb

GivenFlags = Annotated[Flags, Arg("As `assistant chat` or the last command returned them.")]


@verb("assistant chat", Risk.RUNS, PEOPLE, section=SECTION, recorded=False)
@spread_flags()
async def chat(
    talks: Talks,
    caller: Caller,
    /,
    *,
    flags: Flags,
    plain: Annotated[bool, Opt("No colours, line editing or Markdown.")] = False,
) -> dict[str, Any]:
    """Talk with the coding agent about this folder."""
    talk = await talks.open(caller, flags)
    await talk.thinker.read_project(caller, flags.config)
    label, failure = "no model", ""
    try:
        label = (await talks.choose(talk, caller, flags)).label
    except ZerotuiError as error:
        failure = str(error)
    notices = [each for each in talk.thinker.new_problems() if each not in failure]
    notices += [failure] if failure else []
    recap = ""
    if talk.conversation.turn.number:
        recap = listings.recap(talk.conversation)
    elif await talks.latest(talk.conversation.root):
        recap = "/resume goes on from the last conversation here."
    return {
        "flags": flags.model_dump(),
        "plain": plain,
        "model": label,
        "notices": notices,
        "recap": recap,
        "commands": slash.manual(),
        "history": None if flags.no_session else str(talks.office.mux.paths.chat_history),
    }


@verb("assistant-turn", Risk.RUNS, PEOPLE, section=None, recorded=False)
async def turn(
    talks: Talks,
    caller: Caller,
    emit: Emit,
    /,
    text: Annotated[str, Arg("The request.")],
    flags: GivenFlags,
    attended: Annotated[bool, Arg("Whether the caller will answer `ask` events.")] = False,
) -> dict[str, Any]:
    """Run a turn of the coding agent, and stream its events. Leaving cancels it."""
    talk = await talks.open(caller, flags)
    running = await talks.begin(talk, caller, text, flags, is_attended=attended)
    with running.attended():
        return await running.follow(emit.send)


@verb("assistant-answer", Risk.RUNS, PEOPLE, section=None, recorded=False)
async def answer(
    talks: Talks,
    approvals: Approvals,
    /,
    question: Annotated[str, Arg("The id in an `ask` event.")],
    verdict: Annotated[Literal["yes", "no", "always"], Arg("The answer.")],
    words: Annotated[str, Arg("With a no, what to do instead.")] = "",
) -> None:
    """Answer the coding agent's request for an approval."""
    topic = next((each.topic for each in approvals.pending.values() if each.id == question), None)
    if topic is None or (reply := talks.reply_to(question)) is None:
        raise ZerotuiError("That has been answered already.")
    reply.is_lasting, reply.words = verdict == "always", whole(without_controls(words))
    await approvals.decide(topic, verdict != "no")


@verb("assistant-command", Risk.RUNS, PEOPLE, section=None, recorded=False)
async def command(
    talks: Talks, caller: Caller, /, text: Annotated[str, Arg("Such as /undo.")], flags: GivenFlags
) -> dict[str, Any]:
    """Run a slash command, and return its text and the flags that hold from now on."""
    asked = Asked(talks, await talks.open(caller, flags), caller, flags=flags)
    said = await slash.run(asked, whole(without_controls(text)))
    return {"text": said, "flags": asked.flags.model_dump()}


@verb("assistant-close", Risk.WRITES, PEOPLE, section=None, recorded=False)
async def close(talks: Talks, /, session: Annotated[str, Arg("Its id.")]) -> dict[str, bool]:
    """End a conversation's plugins and MCP servers, and say whether it can be resumed."""
    if talk := talks.find(session):
        talks.close(talk)
    return {"kept": any(each["id"] == session for each in await talks.archive.listing())}
