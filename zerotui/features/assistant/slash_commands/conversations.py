"""These slash commands move between conversations."""

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.coder.archive import show_sessions
from zerotui.features.assistant.coder.service import Conversations, checked_name
from zerotui.features.assistant.slash_commands.declaration import TypedCommand, command
from zerotui.runtime.callers import Caller
from zerotui.text.strings import printable

_LISTED = 30


async def _enter(typed: TypedCommand, conversations: Conversations, name: str | None) -> str:
    wanted = typed.flags.model_copy(update={"session": name, "root": None if name else typed.flags.root})
    here = Caller(typed.conversation.root, typed.caller.environment, typed.caller.pid)
    opened = await conversations.open(here, wanted)
    if opened is not typed.opened:
        conversations.close(typed.opened)
    typed.flags = wanted
    typed.opened = opened
    entered = opened.conversation
    said = entered.recap() if entered.turn.number else f"A new conversation: {wanted.session}."
    return said if entered.root == here.folder else f"{said}\nIt works in {printable(entered.root)}."


@command("sessions")
async def _sessions(typed: TypedCommand, conversations: Conversations) -> str:
    """List this workspace's conversations."""
    found = await conversations.archive.listing(typed.conversation.root)
    said = show_sessions(found[:_LISTED], typed.conversation.id) if found else "There is none yet."
    if len(found) > _LISTED:
        said += f"\nand {len(found) - _LISTED:,} more; `zerotui assistant session ls` lists all."
    return said


@command("session", usage="[ID]")
async def _session(typed: TypedCommand, conversations: Conversations) -> str:
    """Switch to a conversation, or start one of that name."""
    if typed.words:
        return await _enter(typed, conversations, checked_name(typed.words))
    return f"This is {typed.conversation.id}."


@command("resume", usage="[ID]")
async def _resume(typed: TypedCommand, conversations: Conversations) -> str:
    """Go back to a conversation: by default, the one before."""
    found = await conversations.archive.listing(None if typed.words else typed.conversation.root)
    others = [each["id"] for each in found if each["id"] != typed.conversation.id and not each["background"]]
    wanted = typed.words.lower() or next(iter(others), "")
    if wanted not in (each["id"] for each in found):
        which = "such" if typed.words else "other"
        raise ZerotuiError(f"There is no {which} conversation. /sessions lists them.")
    return await _enter(typed, conversations, wanted)


@command("new", "reset")
async def _new(typed: TypedCommand, conversations: Conversations) -> str:
    """Start a new conversation."""
    return await _enter(typed, conversations, None)


@command("exit", "quit")
async def _exit(typed: TypedCommand) -> str:
    """Leave, as Ctrl+D does."""
    return ""  # `chat` does it
