"""This finds which files a run has changed, from git's status before and after it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TypedDict

import trio

from zerotui.errors import ZerotuiError
from zerotui.git.commands import Git

_MAX_FILES = 2000
_SECONDS = 5  # for one git command
_STATUS = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --ignore-submodules -uall"
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class CheckoutSnapshot(TypedDict):
    """A snapshot is a checkout's commit and its uncommitted files, at one moment."""

    root: str
    head: str
    dirty: dict[str, str]  # with each file's size and time


class GitEvidence(TypedDict, total=False):
    """These are the keys of the contract's ``evidence`` that git can fill in."""

    repo_resolved: bool
    files_changed: list[str]
    preexisting_files: list[str]
    before_source: str


def _stamps(root: str, paths: list[str]) -> dict[str, str]:
    stamps = dict.fromkeys(paths, "")
    for path in paths:
        with suppress(OSError):
            found = os.lstat(os.path.join(root, path))
            stamps[path] = f"{found.st_size} {found.st_mtime_ns}"
    return stamps


async def snapshot(root: str, environment: Mapping[str, str]) -> CheckoutSnapshot | None:
    with trio.move_on_after(_SECONDS), suppress(ZerotuiError):
        entries = await Git(root, environment).fields(*_STATUS.split())
        head = next((each.split()[-1] for each in entries if each.startswith("# branch.oid ")), "")
        changed = (each for each in entries[:_MAX_FILES] if each[0] in _FIELDS_BEFORE_PATH)
        paths = [each.split(" ", _FIELDS_BEFORE_PATH[each[0]])[-1] for each in changed]
        return {"root": root, "head": head, "dirty": await trio.to_thread.run_sync(_stamps, root, paths)}
    return None


async def since(before: CheckoutSnapshot | None, root: str, environment: Mapping[str, str]) -> GitEvidence:
    """Return what has changed since the snapshot, including what someone else changed meanwhile."""
    if not (after := await snapshot(before["root"] if before else root, environment)):
        return {}
    return {
        "repo_resolved": True,
        "files_changed": await _differences(before, after, Git(after["root"], environment)) if before else [],
        "preexisting_files": list((before or after)["dirty"]),
        "before_source": "preflight" if before else "recaptured at postflight",
    }


async def _differences(before: CheckoutSnapshot, after: CheckoutSnapshot, git: Git) -> list[str]:
    paths = {*before["dirty"], *after["dirty"]}
    if before["head"] != after["head"]:
        with trio.move_on_after(_SECONDS), suppress(ZerotuiError):
            committed = await git.fields("diff", "--name-only", "-z", before["head"], after["head"], "--")
            paths.update(committed[:_MAX_FILES])
    stamps = await trio.to_thread.run_sync(_stamps, after["root"], sorted(paths))
    return [path for path, stamp in stamps.items() if before["dirty"].get(path) != stamp]
