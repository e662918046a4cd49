"""These verbs are the server's side of `assistant chat`, whose prompt runs in the caller."""

from typing import Annotated, Literal

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import schema, slash_commands
from zerotui.features.assistant.coder.cli_output import SECTION
from zerotui.features.assistant.coder.service import Conversations
from zerotui.features.assistant.conversation_flags import Flags, spread
from zerotui.features.assistant.schema import ChatOpening, Closed, CommandResult, TurnResult
from zerotui.features.assistant.slash_commands.declaration import TypedCommand
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Emit, Opt, Risk, verb
from zerotui.text.strings import replace_surrogates, without_controls

GivenFlags = Annotated[Flags, Arg("As `assistant chat` or the last command returned them.")]


@verb(schema.CHAT_OPEN, Risk.RUNS, PEOPLE, section=SECTION, recorded=False, runs="in caller")
@spread("flags", Flags)
async def chat(
    conversations: Conversations,
    caller: Caller,
    /,
    *,
    flags: Flags,
    plain: Annotated[bool, Opt("No colours, line editing or Markdown.")] = False,
) -> ChatOpening:
    """Talk with the coding agent about this folder."""
    opened = await conversations.open(caller, flags)
    await opened.runner.read_project(caller, flags.config)
    try:
        label = (await opened.runner.choose(caller, flags)).label
        notices = opened.runner.new_problems()
    except ZerotuiError as error:
        label = "no model"
        notices = [each for each in opened.runner.new_problems() if each not in str(error)] + [str(error)]
    recap = ""
    if opened.conversation.turn.number:
        recap = opened.conversation.recap()
    elif await conversations.latest(opened.conversation.root):
        recap = "/resume goes on from the last conversation here."
    return {
        "flags": flags.model_dump(),
        "plain": plain,
        "model": label,
        "notices": notices,
        "recap": recap,
        "commands": slash_commands.manual(),
        "history": None if flags.no_session else str(conversations.archive.chat_history),
    }


@verb(schema.CHAT_TURN, Risk.RUNS, PEOPLE, section=None, recorded=False)
async def turn(
    conversations: Conversations,
    caller: Caller,
    emit: Emit,
    /,
    text: Annotated[str, Arg("The request.")],
    flags: GivenFlags,
    attended: Annotated[bool, Arg("Whether the caller will answer `ask` events.")] = False,
) -> TurnResult:
    """Run a turn of the coding agent, and stream its events. Leaving cancels it."""
    opened = await conversations.open(caller, flags)
    running = await conversations.begin(opened, caller, text, flags, is_attended=attended)
    with running.attended():
        return await running.follow(emit.send)


@verb(schema.CHAT_ANSWER, Risk.RUNS, PEOPLE, section=None, recorded=False)
async def answer(
    conversations: Conversations,
    approvals: Approvals,
    /,
    question: Annotated[str, Arg("The id in an `ask` event.")],
    verdict: Annotated[Literal["yes", "no", "always"], Arg("The answer.")],
    words: Annotated[str, Arg("With a no, what to do instead.")] = "",
) -> None:
    """Answer the coding agent's request for an approval."""
    topic = next((each.topic for each in approvals.pending.values() if each.id == question), None)
    reply = conversations.reply_to(question)
    if topic is None or reply is None:
        raise ZerotuiError("That has been answered already.")
    reply.is_lasting = verdict == "always"
    reply.words = replace_surrogates(without_controls(words))
    await approvals.decide(topic, verdict != "no")


@verb(schema.CHAT_COMMAND, Risk.RUNS, PEOPLE.strict, section=None, recorded=False)
async def command(
    conversations: Conversations,
    caller: Caller,
    /,
    text: Annotated[str, Arg("Such as /undo.")],
    flags: GivenFlags,
) -> CommandResult:
    """Run a slash command, and return its text and the flags that hold from now on."""
    asked = TypedCommand(await conversations.open(caller, flags), caller, flags=flags)
    said = await slash_commands.run(asked, replace_surrogates(without_controls(text)))
    return {"text": said, "flags": asked.flags.model_dump()}


@verb(schema.CHAT_CLOSE, Risk.WRITES, PEOPLE, section=None, recorded=False)
async def close(conversations: Conversations, /, session: Annotated[str, Arg("Its id.")]) -> Closed:
    """End a conversation's plugins and MCP servers, and say whether it can be resumed."""
    if opened := conversations.find(session):
        conversations.close(opened)
    return {"kept": await conversations.archive.has(session)}
