"""These slash commands show and change what the model is sent."""

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant import request_snapshot
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.history import tokens_in
from zerotui.features.assistant.slash_commands.declaration import TypedCommand, command
from zerotui.platform.paths import Paths
from zerotui.text.strings import count, one_line, table

MAX_PINS, MAX_PIN = 20, 500


def _pins(conversation: Conversation) -> str:
    lines = (f"{number}. {one_line(pin)}" for number, pin in enumerate(conversation.pins, start=1))
    return "\n".join(lines) or "Nothing is pinned. /pin TEXT keeps a text in every request."


@command("pin", usage="[TEXT]", in_dock=True)
async def _pin(typed: TypedCommand) -> str:
    """Keep a text in every request, or list those that are."""
    if len(typed.words) > MAX_PIN or (typed.words and len(typed.conversation.pins) >= MAX_PINS):
        raise UsageError(f"{MAX_PINS} texts of {MAX_PIN} characters can be pinned. Put more in AGENTS.md.")
    if typed.words and typed.words not in typed.conversation.pins:
        typed.conversation.pins.append(typed.words)
        await typed.conversation.save()
    return _pins(typed.conversation)


@command("unpin", usage="N|all", in_dock=True)
async def _unpin(typed: TypedCommand) -> str:
    """Take a pinned text out."""
    pins = typed.conversation.pins
    if typed.words.lower() not in ("all", *map(str, range(1, len(pins) + 1))):
        raise UsageError("Give a number that /pin lists, or all.")
    if typed.words.lower() == "all":
        pins.clear()
    else:
        del pins[int(typed.words) - 1]
    await typed.conversation.save()
    return _pins(typed.conversation)


@command("context", in_dock=True)
async def show_context(typed: TypedCommand, paths: Paths) -> str:
    """Say what the model is sent."""
    conversation = typed.conversation
    history = conversation.history
    messages = history.messages()
    rows = [
        ("history", f"{count(len(messages), 'message')}, about {tokens_in(messages):,} tokens"),
        ("compressed", count(history.digest.turns if history.digest else 0, "turn")),
        ("pinned", count(len(conversation.pins), "text")),
    ]
    if conversation.is_kept and conversation.turn.number:
        rows.append(("last request", str(request_snapshot.path_for(paths.sessions, conversation))))
    return table(rows)


@command("status")
async def _status(typed: TypedCommand) -> str:
    """Show the conversation, the workspace and the model."""
    conversation = typed.conversation
    await typed.read_project()
    try:
        model = (await typed.runner.choose(typed.caller, typed.flags)).label
    except ZerotuiError as error:
        model = str(error)
    turns = f"{conversation.id}, {count(conversation.turn.number, 'turn')}"
    rows = {
        "conversation": turns if conversation.is_kept else f"{turns}, not kept",
        "workspace": conversation.root + (" (trusted)" if conversation.project.is_trusted else ""),
        "config": conversation.project.path,
        "model": model,
        "decision step": "on" if typed.runner.is_smart(typed.flags) else "off",
        "runs unasked": f"{typed.runner.unasked(typed.caller, yes=typed.flags.yes).word} risk",
        "always allowed": ", ".join(sorted(conversation.grants.kinds)),
        "to undo": count(len(conversation.changes), "turn"),
    }
    return table([row for row in rows.items() if row[1]])
