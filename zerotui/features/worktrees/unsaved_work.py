"""These functions find what a worktree holds that git could not bring back once it is removed."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import trio

from zerotui.git.checkouts import Checkout, read_changes, uncommitted
from zerotui.git.commands import Git, worktree_of
from zerotui.platform.paths import is_within
from zerotui.text.strings import listing

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "series of commits",
    "BISECT_LOG": "bisection",
}
_SUBMODULE = "160000"
_detached_heads_in = re.compile(r"^checkout: moving from ([0-9a-f]{40,}) to ", re.MULTILINE).findall


async def common_git_folder(git: Git) -> Path:
    """Return the repository's ``.git``, which all its worktrees share."""
    return Path(await trio.Path(git.folder, await git.text("rev-parse", "--git-common-dir")).resolve())


async def _admin_folder_of(git: Git, checkout: Checkout) -> Path | None:
    """Return the folder in which git keeps a worktree's own state. It outlasts the worktree's files."""
    records = await trio.Path(await common_git_folder(git)).glob("worktrees/*")
    return next((Path(each) for each in records if worktree_of(Path(each)) == checkout.folder), None)


async def _index_of(git: Git) -> list[tuple[str, str, str]]:
    """Return each tracked path, after the letter that `git ls-files -v` gives it, and its mode."""
    entries = await git.fields("ls-files", "-z", "-v", "--stage")
    return [(entry[0], entry[2:8], entry.partition("\t")[2]) for entry in entries]


async def unfinished_work(git: Git, checkout: Checkout, others: Sequence[Checkout]) -> list[str]:
    """Describe the work that a person must finish or give up before the worktree can go."""
    record = await _admin_folder_of(git, checkout)
    state = {path.name for path in await trio.Path(record).iterdir()} if record else set()
    has_submodules = "modules" in state
    losses = []
    if checkout.is_there:
        git = git.at(checkout.folder)
        index = await _index_of(git)
        submodules = (Path(git.folder, path, ".git") for _, mode, path in index if mode == _SUBMODULE)
        has_submodules = has_submodules or any(map(os.path.exists, submodules))
        hidden = await _hidden_edits(git, [path for letter, _, path in index if letter not in "HM"])
        await read_changes(git, checkout)
        if checkout.changed:
            losses.append(f"uncommitted changes in {listing(sorted(checkout.changed))}")
        if paths := sorted(hidden - checkout.changed):
            losses.append(f"changes that skip-worktree or assume-unchanged hides in {listing(paths)}")
    losses += [f"an unfinished {what}" for name, what in _UNFINISHED.items() if name in state]
    present = (each for each in others if each is not checkout and each.is_there)
    if inside := [each.label for each in present if is_within(each.folder, checkout.folder)]:
        losses.append(f"the worktree {listing(inside)} inside it")
    if has_submodules:
        losses.append("submodules, which may hold commits of their own")
    return losses


async def _hidden_edits(git: Git, marked: list[str]) -> set[str]:
    """Return the changed files among those that git was told to overlook. A sparse checkout lacks some."""
    present = await trio.to_thread.run_sync(
        lambda: {path for path in marked if os.path.lexists(os.path.join(git.folder, path))}
    )
    if not present:
        return set()
    with tempfile.TemporaryDirectory(prefix="zerotui-") as scratch:
        unmarked = replace(git, index=os.path.join(scratch, "index"))
        await unmarked.output("-c", "core.splitIndex=false", "-c", "index.sparse=false", "read-tree", "HEAD")
        return present & await uncommitted(unmarked, untracked=False)


async def untracked_paths(git: Git, checkout: Checkout) -> list[str]:
    """List all that is in its folder and not in its index. A folder with nothing tracked is one path.

    git is not asked, since it never lists a ``.git`` in a tracked folder, nor what is in a submodule's.
    """
    if not checkout.is_there:
        return []
    files = {path for _, mode, path in await _index_of(git.at(checkout.folder)) if mode != _SUBMODULE}
    return await trio.to_thread.run_sync(_all_but, checkout.folder, files)


def _all_but(root: str, files: set[str]) -> list[str]:
    tracked_folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    found = []
    waiting = [""]
    for prefix in waiting:
        with os.scandir(os.path.join(root, prefix)) as entries:
            for entry in entries:
                path = prefix + entry.name
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and path in tracked_folders:
                    waiting.append(path + "/")
                elif os.listdir(entry) if is_folder else path not in files and path != ".git":
                    found.append(path)
    return sorted(found)


async def stray_commits(git: Git, checkout: Checkout) -> list[str]:
    """List the commits that only this worktree knows: on its own refs, or on a detached HEAD, now or past."""
    tips = [] if checkout.branch or not checkout.head else [checkout.head]
    if record := await _admin_folder_of(git, checkout):
        reflog = ("log", "--walk-reflogs", "--no-show-signature", "--format=%gs")
        tips += _detached_heads_in(await git.attempt(*reflog, f"worktrees/{record.name}/HEAD", "--") or "")
    if checkout.is_there:
        own_refs = ("for-each-ref", "--format=%(objectname)", "refs/worktree")
        tips += (await git.at(checkout.folder).text(*own_refs)).split()
    shared = ("--not", "--branches", "--remotes", "--tags")
    return [tip for tip in dict.fromkeys(tips) if await git.attempt("rev-list", "-1", tip, *shared)]
