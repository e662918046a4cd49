"""This module lists a repository's checkouts, what each has changed, and where two overlap."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import trio

from zerotui.errors import ZerotuiError
from zerotui.git.commands import Git

_MAX_REMEMBERED = 256


@dataclass(eq=False)
class Checkout:
    """A checkout is a repository's main folder or one of its worktrees."""

    folder: str
    head: str = ""  # empty before the first commit
    branch: str = ""  # empty if it is detached
    is_main: bool = False
    is_bare: bool = False
    is_locked: bool = False
    changed: set[str] = field(default_factory=set)  # uncommitted, once :func:`read_changes` has looked

    @property
    def label(self) -> str:
        return self.branch or self.head[:7]

    @property
    def is_there(self) -> bool:
        return not self.is_bare and os.path.exists(os.path.join(self.folder, ".git"))


@dataclass(frozen=True)
class Overlap:
    """An overlap is the files that two checkouts have both changed."""

    pair: tuple[Checkout, Checkout]
    files: list[str]


async def checkouts_of(git: Git) -> list[Checkout]:
    """List a repository's checkouts, the main one first."""
    found = []
    for number, entry in enumerate((await git.text("worktree", "list", "--porcelain")).split("\n\n")):
        facts = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        if "worktree" in facts:
            folder = os.path.realpath(facts["worktree"])  # noqa: ASYNC240
            head = facts["HEAD"] if facts.get("HEAD", "").strip("0") else ""
            branch = facts.get("branch", "").removeprefix("refs/heads/")
            found.append(Checkout(folder, head, branch, not number, "bare" in facts, "locked" in facts))
    main = found[0]
    if main.is_bare:
        main.head = await git.at(main.folder).commit("HEAD") or ""
        if await trio.Path(main.folder).parent.joinpath(".git").is_file():  # a folder of worktrees around it
            main.folder = os.path.dirname(main.folder)
    elif not main.is_there:  # for a submodule, git names the folder of its history and not that of its files
        if all(each.folder != git.folder for each in found):
            main.folder = git.folder
        else:
            main.folder = await git.at(main.folder).attempt("rev-parse", "--show-toplevel") or main.folder
    return found


async def checkout_of(git: Git, branch: str) -> Checkout | None:
    return next((each for each in await checkouts_of(git) if each.branch == branch), None)


def checkout_at(folder: str, checkouts: Sequence[Checkout]) -> Checkout:
    if found := next((each for each in checkouts if each.folder == folder), None):
        return found
    raise ZerotuiError(
        f"git lists no worktree at {folder}. If you have moved it, run `git worktree repair` there."
    )


def base_key(branch: str) -> str:
    """Return the key in the repository's config that holds a branch's base.

    Only a branch that has it was made by zerotui, and may be deleted by it.
    """
    return f"branch.{branch}.zerotuiBase"


async def base_of(git: Git, checkout: Checkout, main: Checkout) -> str | None:
    """Return what a worktree's work is to be merged into."""
    if checkout.is_main:
        return None
    branch = main.branch
    if main.is_bare:
        branch = await git.at(main.folder).attempt("symbolic-ref", "--short", "HEAD") or ""
    made_from = await git.attempt("config", base_key(checkout.branch)) if checkout.branch else None
    return made_from if made_from and await git.commit(made_from) else branch or main.head or None


async def uncommitted(git: Git, *, untracked: bool = True) -> set[str]:
    """Return the paths with uncommitted changes.

    Untracked files count one by one. A rename counts as two, since both names have changed.
    """
    status = ("status", "--porcelain", "-z", "-uall" if untracked else "-uno", "--no-renames")
    return {entry[3:] for entry in await git.fields(*status, "--ignore-submodules=none")}


async def read_changes(git: Git, checkout: Checkout) -> None:
    if checkout.is_there:
        checkout.changed = await uncommitted(git.at(checkout.folder))


class OverlapFinder:
    """This finds overlaps, and remembers what commits have changed, which only their ids decide."""

    def __init__(self) -> None:
        self._known: dict[str, frozenset[str]] = {}

    async def among(self, git: Git, checkouts: Sequence[Checkout], main: Checkout) -> list[Overlap]:
        found = []
        for first, second in itertools.combinations(checkouts, 2):
            files = await self._own(git, first, main, main) & await self._own(git, second, main, main)
            if files or main in (first, second):
                files = await self._own(git, first, second, main) & await self._own(git, second, first, main)
            if files:
                found.append(Overlap((first, second), sorted(files)))
        return found

    async def _own(self, git: Git, one: Checkout, other: Checkout, main: Checkout) -> set[str]:
        """Return what one has changed and the other lacks: uncommitted, or committed since they parted."""
        committed = await self._files(git, other.head, "...", one.head)
        if committed and main not in (one, other) and main.head:
            committed &= await self._files(git, main.head, "...", one.head)
        if committed:  # after a squash or a cherry-pick, both have the same file
            committed &= await self._files(git, other.head, "..", one.head)
        return one.changed | committed

    async def _files(self, git: Git, start: str, dots: str, end: str) -> frozenset[str]:
        if not (start and end) or start == end:
            return frozenset()
        span = start + dots + end
        if span not in self._known:
            names = await git.attempt("diff", "--name-only", "--no-renames", "-z", span, "--")
            if len(self._known) >= _MAX_REMEMBERED:
                del self._known[next(iter(self._known))]
            self._known[span] = frozenset((names or "").split("\0")[:-1])
        return self._known[span]
