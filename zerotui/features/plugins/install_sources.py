"""This module turns the source that a person names into a plugin that is staged and checked."""

import importlib
import re
from pathlib import Path

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.plugins import local_sources, manifest, staging_folder
from zerotui.features.plugins.schema import PluginManifest
from zerotui.features.plugins.staging_folder import StagingFolder
from zerotui.platform.paths import shipped
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Progress

_EXAMPLE = "example:"
_OTHER_SOURCES = "a GitHub address, or voice-note"
_is_address = re.compile(r"(?i)[a-z]+://|git@|(www\.)?github\.com/").match


async def stage_plugin(staging: StagingFolder, given: str, caller: Caller, progress: Progress) -> str:
    """Stage a plugin's files, and return its source in one spelling, by which it can be fetched again."""
    if not (given := given.strip()):  # as a path, it would be the caller's folder
        raise UsageError(f"The source is empty. Name a folder or zip file, {_OTHER_SOURCES}.")
    if not _is_address(given):
        return await trio.to_thread.run_sync(_fill_locally, staging, given, caller)
    await trio.to_thread.run_sync(importlib.import_module, "zerotui.features.plugins.github_source")
    from zerotui.features.plugins import github_source

    return await github_source.fetch(given, caller.environment, staging, progress)


def _fill_locally(staging: StagingFolder, given: str, caller: Caller) -> str:
    name = given.removeprefix(_EXAMPLE)
    example = shipped("examples") / name
    # Before a folder of that name, which may be anyone's. That one is ./NAME.
    if manifest.is_id(name) and (example / manifest.NAME).exists():
        local_sources.copy_folder(example, staging)
        return _EXAMPLE + name
    path = Path(caller.path(given))
    if path.name == manifest.NAME:
        path = path.parent
    if path.is_dir():
        local_sources.copy_folder(path, staging)
    elif path.is_file():
        local_sources.unzip(path, staging)
    else:
        raise ZerotuiError(f"There is no folder or zip file at {path}. Name one, {_OTHER_SOURCES}.")
    return str(path)


def check(staging: StagingFolder) -> PluginManifest:
    """Return the staged plugin's manifest, or raise if that or its first page is missing. This blocks."""
    if (path := staging_folder.find(staging.folder, manifest.NAME)) is None:
        raise ZerotuiError(f"It has no {manifest.NAME} at its top, or in one folder that holds all. Add one.")
    found = manifest.read(path)
    entry = found["entry"]
    if not ((page := staging_folder.find(staging.folder, entry)) and page.is_file()):
        raise ZerotuiError(f'Its first page, {entry}, is missing. Add it, or correct "entry".')
    return found
