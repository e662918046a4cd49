"""These checks keep a command from destroying the part of a file that the model has not seen."""

import os
from contextlib import suppress

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.tools import file_edit
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.operations import Located
from zerotui.features.assistant.tools.risky_commands import FileEffects
from zerotui.platform.paths import is_within
from zerotui.text.strings import listing, printable


def _has_foreign_text(context: ToolContext, found: Located) -> bool:
    """Tell whether a file holds text that none of the model's own commands put there."""
    return not found["is_empty"] and context.conversation.seen.made.get(found["path"]) != found["version"]


async def _located(context: ToolContext, paths: list[str]) -> list[Located]:
    found = []
    for path in (each for each in paths if is_within(each, context.root)):
        with suppress(ZerotuiError):
            found.append(await context.locate(path))
    return found


async def refuse_replacing_unseen(context: ToolContext, effects: FileEffects) -> None:
    """Refuse to replace an unseen file. A model that `write_file` has refused would turn to `cat > FILE`."""
    conversation = context.conversation
    for path in (each for each in effects.replaced if is_within(each, context.root)):
        found = await context.locate(path)
        if conversation.versions.get(found["path"]) != found["version"]:
            conversation.seen.forget(found["path"])
        if _has_foreign_text(context, found) and conversation.seen.first_unseen(found["path"]):
            raise file_edit.unseen_error(context, found["path"])


async def warning(context: ToolContext, effects: FileEffects) -> str:
    """Return a warning if a command removes or overwrites a file that the model has seen only in part."""
    paths = [os.path.join(context.root, path) for path in sorted(context.conversation.seen.incomplete)]
    at_risk = list(filter(effects.destroys, paths))
    lost = [each["path"] for each in await _located(context, at_risk) if _has_foreign_text(context, each)]
    if not lost:
        return ""
    return f"It removes or replaces {printable(listing(lost))}, of which the model has not seen all."


async def files_to_make(context: ToolContext, effects: FileEffects) -> list[str]:
    """Return the files that will hold nothing but what the model's commands wrote."""
    found = await _located(context, effects.written)
    return [each["path"] for each in found if not _has_foreign_text(context, each)]


async def note_made(context: ToolContext, paths: list[str]) -> None:
    for found in await _located(context, [os.path.join(context.root, path) for path in paths]):
        if found["version"]:
            context.conversation.seen.made[found["path"]] = found["version"]
