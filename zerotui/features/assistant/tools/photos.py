"""This module starts the photo workflow, as a tool or from a request too plain to need a model."""

import os
import re
from functools import partial
from typing import Annotated

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.consent import Act, DeclinedError, RiskLevel
from zerotui.features.assistant.history import said_and_answered, tool_exchange
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.file_edit import carry_out
from zerotui.features.plans import formatting
from zerotui.features.plans.operations import PHOTOS, PhotosArguments
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.text.strings import printable

WHICH_FOLDER = "There are no photos at the top of this folder. Which folder holds them?"
_SHOWN_MOVES = 20
_plain = re.compile(
    r"(?:please )?(?:organi[sz]e|sort|tidy(?: up)?) (?:my |the |these )?(?:photos|pictures)"
    r"(?: (?:in|under|at) (?P<folder>.+?))??(?: by month)?"
    r"(?P<deduplicate>,? and (?:deduplicate|dedupe)(?: them)?)?(?:,? please)?[.!]?"
    r"|(?:내 )?사진(?:을|들을?)? ?(?:좀 )?정리해 ?(?:줘|주세요)?[.!]?",
    re.IGNORECASE,
).fullmatch


class NoPhotosError(ZerotuiError):
    """This error says that a folder has no photos at its top."""


def parse(text: str, last_answer: str) -> tuple[str, bool] | None:
    """For a plain request, return the folder, which may be empty, and whether to deduplicate."""
    if found := _plain(text.strip()):
        return (found["folder"] or "").strip("\"'`"), bool(found["deduplicate"])
    is_a_folder = re.fullmatch(r"""\S+|["'`~/.].*""", text.strip())
    return (text.strip().strip("\"'`"), False) if last_answer == WHICH_FOLDER and is_a_folder else None


async def _folder(context: ToolContext, given: str) -> str:
    """Resolve the folder. Outside the workspace, the person must have just written it, letter for letter."""
    as_a_word = rf"""(?<![^\s"'`]){re.escape(given)}/?(?=[.,!?]?(\s|$)|["'`])"""
    if given and not context.request.caller.agent and re.search(as_a_word, context.request.text):
        return context.person.path(given)
    return os.path.join(context.root, (await context.locate(given))["path"]).rstrip("/") or "/"


@verb("organise_photos", Risk.WRITES, EVERYONE, section=None)
async def organise_photos(
    context: ToolContext,
    /,
    path: Annotated[str, Arg("The folder that holds them.")],
    deduplicate: Annotated[bool, Arg("Whether to set identical copies aside.")] = False,
) -> str:
    """Move a folder's photos into a folder for each month."""
    root = await _folder(context, path)
    if not await trio.Path(root).is_dir():
        raise ZerotuiError(f"{printable(root)} is not a folder. Name one that is.")
    arguments = PhotosArguments(root=root, zone=context.environment.get("TZ"), deduplicate=deduplicate)
    acting = context.request.display.acting
    prepare = partial(context.plans.make, PHOTOS, context.person, arguments, lambda doing, *_: acting(doing))
    plan = await prepare()
    if not plan["actions"]:
        await context.plans.cancel(context.person, plan["id"])
        raise NoPhotosError(f"There are no photos at the top of {printable(root)}.")
    preview = "\n".join(formatting.preview(plan, _SHOWN_MOVES))
    act = Act(f"organise the photos in {printable(root)}", RiskLevel.MEDIUM, "", preview)
    await carry_out(context, plan, act, prepare, "the photos")
    return f"Organised the photos in {printable(root)}: {formatting.tally(plan)}. /undo takes it back."


async def without_a_model(context: ToolContext, folder: str, deduplicate: bool) -> None:
    """Serve a plain request. It is remembered as the call that a model would have made."""
    arguments = {"path": folder or ".", "deduplicate": deduplicate}
    try:
        reason, text = StopReason.FINAL, await organise_photos.function(context, **arguments)
    except DeclinedError:
        reason, text = StopReason.REFUSED, "The photos stay as they are."
    except ZerotuiError as error:
        reason, text = StopReason.FAILED, str(error)
        if isinstance(error, NoPhotosError) and not folder:
            reason, text = StopReason.QUESTION, WHICH_FOLDER
    exchange = tool_exchange(organise_photos.name, arguments, text)
    context.conversation.history.add(said_and_answered(context.request.text, text, exchange))
    context.request.outcome = CycleOutcome(reason, text)
