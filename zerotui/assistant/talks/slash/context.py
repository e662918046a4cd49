"""The slash commands for what the model is sent."""

from zerotui.assistant.history import tokens_in
from zerotui.assistant.talks import snapshot
from zerotui.assistant.talks.conversation import Conversation
from zerotui.assistant.talks.slash.declaring import Asked, command
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import (
    count,
    one_line,
    table,
)

MAX_PINS, MAX_PIN = 20, 500


def _pins(conversation: Conversation) -> str:
    lines = (f"{number}. {one_line(pin)}" for number, pin in enumerate(conversation.pins, start=1))
    return "\n".join(lines) or "Nothing is pinned. /pin TEXT keeps a text in every request."


@command("pin", usage="[TEXT]", in_dock=True)
async def _pin(asked: Asked) -> str:
    """Keep a text in every request, or list those that are."""
    if len(asked.words) > MAX_PIN or (asked.words and len(asked.conversation.pins) >= MAX_PINS):
        raise UsageError(f"{MAX_PINS} texts of {MAX_PIN} characters can be pinned. Put more in AGENTS.md.")
    if asked.words and asked.words not in asked.conversation.pins:
        asked.conversation.pins.append(asked.words)
        await asked.conversation.save()
    return _pins(asked.conversation)


@command("unpin", usage="N|all", in_dock=True)
async def _unpin(asked: Asked) -> str:
    """Take a pinned text out."""
    pins = asked.conversation.pins
    if asked.words.lower() not in ("all", *map(str, range(1, len(pins) + 1))):
        raise UsageError("Give a number that /pin lists, or all.")
    pins[:] = [
        pin for number, pin in enumerate(pins, start=1) if asked.words.lower() not in ("all", str(number))
    ]
    await asked.conversation.save()
    return _pins(asked.conversation)


@command("context", in_dock=True)
async def show_context(asked: Asked) -> str:
    """Say what the model is sent."""
    conversation, history = asked.conversation, asked.conversation.history
    messages = history.messages()
    rows = [
        ("history", f"{count(len(messages), 'message')}, about {tokens_in(messages):,} tokens"),
        ("compressed", count(history.digest.turns if history.digest else 0, "turn")),
        ("pinned", count(len(conversation.pins), "text")),
    ]
    if conversation.is_kept and conversation.turn.number:
        rows.append(("last request", str(snapshot.place(asked.talks.archive.folder, conversation))))
    return table(rows)


@command("status")
async def _status(asked: Asked) -> str:
    """Show the conversation, the workspace and the model."""
    conversation = asked.conversation
    await asked.read_project()
    try:
        model = (await asked.choose()).label
    except ZerotuiError as error:
        model = str(error)
    rows = {
        "conversation": f"{conversation.id}, {count(conversation.turn.number, 'turn')}"
        + ", not kept" * (not conversation.is_kept),
        "workspace": conversation.root + " (trusted)" * conversation.project.is_trusted,
        "config": conversation.project.path,
        "model": model,
        "decision step": "on" if asked.thinker.is_smart(asked.flags) else "off",
        "runs unasked": f"{asked.thinker.unasked(asked.caller, yes=asked.flags.yes).word} risk",
        "always allowed": ", ".join(sorted(conversation.leave.kinds)),
        "to undo": count(len(conversation.changes), "turn"),
    }
    return table([row for row in rows.items() if row[1]])
