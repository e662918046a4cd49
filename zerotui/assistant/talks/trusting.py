"""Changing which folders the person trusts."""

import json

from zerotui.assistant.talks.project import folders_in
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.text import printable
from zerotui.mux.tree import is_within


async def trust(config: Config, person: Caller, folder: str, *, remove: bool = False) -> str:
    await config.reload()
    given = config.settings.trusted_folders
    resolved = folders_in(given, config.path.parent, person.environment)
    others = [spelling for spelling, each in zip(given, resolved, strict=True) if each != folder]
    for outer in (each for each in resolved if remove and each != folder and is_within(folder, each)):
        raise ZerotuiError(f"It is inside {printable(outer)}, which is trusted. Remove that.")
    await config.change("trusted_folders", json.dumps(others + [folder] * (not remove), ensure_ascii=False))
    if remove:
        return f"{printable(folder)} is not trusted."
    return f"{printable(folder)} is trusted: its Python tools run, and its config.yaml is obeyed."
