"""The slash commands that move between conversations."""

from zerotui.assistant.talks.listings import recap, show_sessions
from zerotui.assistant.talks.service import checked_name
from zerotui.assistant.talks.slash.declaring import Asked, command
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import (
    printable,
)

_LISTED = 30


async def _enter(asked: Asked, name: str | None) -> str:
    wanted = asked.flags.model_copy(update={"session": name, "root": None if name else asked.flags.root})
    here = Caller(asked.conversation.root, asked.caller.environment, asked.caller.pid)
    talk = await asked.talks.open(here, wanted)
    if talk is not asked.talk:
        asked.talks.close(asked.talk)
    moved = f"\nIt works in {printable(talk.conversation.root)}." * (talk.conversation.root != here.folder)
    asked.flags, asked.talk = wanted, talk
    return (
        recap(talk.conversation)
        if talk.conversation.turn.number
        else f"A new conversation: {wanted.session}."
    ) + moved


@command("sessions")
async def _sessions(asked: Asked) -> str:
    """List this workspace's conversations."""
    found = await asked.talks.archive.listing(asked.conversation.root)
    more = f"\nand {len(found) - _LISTED:,} more; `zerotui assistant session ls` lists all." * (
        len(found) > _LISTED
    )
    return show_sessions(found[:_LISTED], asked.conversation.id) + more if found else "There is none yet."


@command("session", usage="[ID]")
async def _session(asked: Asked) -> str:
    """Switch to a conversation, or start one of that name."""
    return (
        await _enter(asked, checked_name(asked.words)) if asked.words else f"This is {asked.conversation.id}."
    )


@command("resume", usage="[ID]")
async def _resume(asked: Asked) -> str:
    """Go back to a conversation: by default, the one before."""
    found = await asked.talks.archive.listing(None if asked.words else asked.conversation.root)
    others = [each["id"] for each in found if each["id"] != asked.conversation.id and not each["background"]]
    wanted = asked.words.lower() or next(iter(others), "")
    if wanted not in (each["id"] for each in found):
        raise ZerotuiError(
            f"There is no {'such' if asked.words else 'other'} conversation. /sessions lists them."
        )
    return await _enter(asked, wanted)


@command("new", "reset")
async def _new(asked: Asked) -> str:
    """Start a new conversation."""
    return await _enter(asked, None)


@command("exit", "quit")
async def _exit(asked: Asked) -> str:
    """Leave, as Ctrl+D does."""
    return ""  # `chat` does it
