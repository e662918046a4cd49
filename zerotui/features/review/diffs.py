"""This module lists a checkout's changes, untracked files included, and leaves its real index alone."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.review.schema import ChangedFile
from zerotui.git.checkouts import base_of, checkout_at, checkouts_of
from zerotui.git.commands import Git

MAX_FILE_MB = 16  # git treats a larger one as binary
_DIFF = (
    "--literal-pathspecs",
    *("-c", f"core.bigFileThreshold={MAX_FILE_MB}m", "-c", "diff.suppressBlankEmpty=false", "diff"),
    *("--find-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--no-relative"),
)
_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class Comparison:
    """A comparison sets a checkout's files against the commit at which it parted from its base."""

    git: Git
    base: str  # as a person would call it
    start: str  # the commit or tree
    untracked: frozenset[str]
    conflicted: frozenset[str]

    async def changes(self) -> list[ChangedFile]:
        fields = await self.git.fields(*_DIFF, "--raw", "--numstat", "-z", self.start, "--")
        changes = await trio.to_thread.run_sync(_changes, fields, self.untracked)
        for path in self.conflicted:  # which may be no different from the start
            same = ChangedFile(path=path, old_path=None, status="", binary=False, added=0, removed=0)
            changes.setdefault(path, same)["status"] = "conflicted"
        return [changes[path] for path in sorted(changes)]

    async def patch(self, *paths: str) -> str:
        options = ("--unified=3", "--src-prefix=a/", "--dst-prefix=b/")
        return (await self.git.output(*_DIFF, *options, self.start, "--", *paths)).decode(errors="replace")


@asynccontextmanager
async def compare(git: Git, base: str | None) -> AsyncIterator[Comparison]:
    """Compare with where the checkout parted from ``base``: by default a worktree's base, or else HEAD."""
    if base is None:
        checkouts = await checkouts_of(git)
        own = checkout_at(git.folder, checkouts)
        base = await base_of(git, own, checkouts[0]) or "HEAD"
    if commit := await git.commit(base):
        start = await git.attempt("merge-base", commit, "HEAD") or commit
    elif base == "HEAD":  # before the first commit
        start = await git.text("hash-object", "-t", "tree", os.devnull)
    else:
        raise ZerotuiError(f"There is no branch or commit {base!r}. See `git branch`.")
    untracked = frozenset(await git.fields("ls-files", "-z", "--others", "--exclude-standard"))
    unmerged = await git.fields("ls-files", "-z", "--unmerged")
    conflicted = frozenset(each.partition("\t")[2] for each in unmerged)
    with tempfile.TemporaryDirectory(prefix="zerotui-") as scratch:
        if untracked:  # git diffs them, and finds their renames, once an index says that they will be added
            real = os.path.join(git.folder, await git.text("rev-parse", "--git-path", "index"))
            git = replace(git, index=os.path.join(scratch, "index"))
            with suppress(FileNotFoundError):
                await trio.to_thread.run_sync(shutil.copy2, real, git.index)
            await _intend_to_add(git, untracked, os.path.join(scratch, "paths"))
        yield Comparison(git, base, start, untracked, conflicted)


async def _intend_to_add(git: Git, paths: frozenset[str], scratch: str) -> None:
    # Naming each path takes quadratic time, but one repository with no commit inside fails the lot.
    options = ("--literal-pathspecs", "-c", "core.splitIndex=false")
    add = (*options, "add", "--intent-to-add", "--ignore-removal", "--ignore-errors")
    if await git.attempt(*add, ".") is None:
        await trio.Path(scratch).write_bytes(os.fsencode("\0".join(p for p in paths if not p.endswith("/"))))
        named = f"--pathspec-from-file={scratch}", "--pathspec-file-nul"
        if await git.attempt(*add, "--sparse", *named) is None:  # from git 2.34
            await git.attempt(*add, *named)


def _changes(fields: list[str], untracked: frozenset[str]) -> dict[str, ChangedFile]:
    """Parse git's output, which lists each file's status and then each file's counts."""
    rest = iter(fields)
    letters = {}
    changes: dict[str, ChangedFile] = {}
    for field in rest:
        if field.startswith(":"):
            letter = field.split()[-1][0]
            if letter in "RC":
                next(rest)  # its old path
            letters[next(rest)] = letter
            continue
        added, removed, path = field.split("\t", 2)
        old_path, path = (None, path) if path else (next(rest), next(rest))
        status = _STATUSES.get(letters.get(path, ""), "modified")
        status = "untracked" if status == "added" and path in untracked else status
        is_binary = added == "-"
        plus, minus = (0, 0) if is_binary else (int(added), int(removed))
        changes[path] = ChangedFile(
            path=path, old_path=old_path, status=status, binary=is_binary, added=plus, removed=minus
        )
    return changes
