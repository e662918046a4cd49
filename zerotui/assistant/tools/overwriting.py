"""Keeping a command from destroying the part of a file that the model has not seen."""

import os
from contextlib import suppress
from typing import Any

from zerotui.assistant.tools import changing
from zerotui.assistant.tools.bench import Bench
from zerotui.assistant.tools.risky import Effects
from zerotui.core.errors import ZerotuiError
from zerotui.core.paths import is_within
from zerotui.core.text import listing, printable


def _has_foreign_text(bench: Bench, found: dict[str, Any]) -> bool:
    """Whether a file holds text that none of the model's own commands put there."""
    return not found["is_empty"] and bench.conversation.sight.made.get(found["path"]) != found["version"]


async def _located(bench: Bench, paths: list[str]) -> list[dict[str, Any]]:
    found = []
    for path in (each for each in paths if is_within(each, bench.root)):
        with suppress(ZerotuiError):
            found.append(await bench.look("locate", path=path))
    return found


async def refuse_replacing_unseen(bench: Bench, effects: Effects) -> None:
    """A model that `write_file` has refused would otherwise turn to `cat > FILE`."""
    conversation = bench.conversation
    for path in (each for each in effects.replaced if is_within(each, bench.root)):
        found = await bench.look("locate", path=path)
        if conversation.versions.get(found["path"]) != found["version"]:
            conversation.sight.forget(found["path"])
        if _has_foreign_text(bench, found) and conversation.sight.first_unseen(found["path"]):
            raise changing.unseen(bench, found["path"])


async def warning(bench: Bench, effects: Effects) -> str:
    """For a command that removes or overwrites a file that the model has seen only in part."""
    paths = [os.path.join(bench.root, path) for path in sorted(bench.conversation.sight.incomplete)]
    at_risk = list(filter(effects.destroys, paths))
    lost = [each["path"] for each in await _located(bench, at_risk) if _has_foreign_text(bench, each)]
    if not lost:
        return ""
    return f"It removes or replaces {printable(listing(lost))}, of which the model has not seen all."


async def files_to_make(bench: Bench, effects: Effects) -> list[str]:
    """The files that will hold nothing but what the model's commands wrote."""
    found = await _located(bench, effects.written)
    return [os.path.join(bench.root, each["path"]) for each in found if not _has_foreign_text(bench, each)]


async def note_made(bench: Bench, paths: list[str]) -> None:
    for found in await _located(bench, paths):
        if found["version"]:
            bench.conversation.sight.made[found["path"]] = found["version"]
