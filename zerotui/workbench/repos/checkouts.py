"""A repository's worktrees, what each has changed, and where two have changed the same file."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import trio

from zerotui.core.errors import ZerotuiError
from zerotui.core.git import Git

_MAX_REMEMBERED = 256


@dataclass(eq=False)
class Checkout:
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
    pair: tuple[Checkout, Checkout]
    files: list[str]


async def checkouts_of(git: Git) -> list[Checkout]:
    """The main one comes first."""
    found = []
    for number, entry in enumerate((await git.text("worktree", "list", "--porcelain")).split("\n\n")):
        facts = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        if "worktree" in facts:
            head, branch = facts.get("HEAD", ""), facts.get("branch", "").removeprefix("refs/heads/")
            folder, head = os.path.realpath(facts["worktree"]), head if head.strip("0") else ""  # noqa: ASYNC240
            found.append(Checkout(folder, head, branch, not number, "bare" in facts, "locked" in facts))
    main = found[0]
    if main.is_bare:
        main.head = await git.at(main.folder).commit("HEAD") or ""
        if await trio.Path(main.folder).parent.joinpath(".git").is_file():  # a folder of worktrees around it
            main.folder = os.path.dirname(main.folder)
    elif not main.is_there:  # for a submodule, git names the folder of its history and not that of its files
        is_here = all(each.folder != git.folder for each in found)
        main.folder = (
            git.folder
            if is_here
            else await git.at(main.folder).attempt("rev-parse", "--show-toplevel") or main.folder
        )
    return found


def checkout_at(folder: str, checkouts: Sequence[Checkout]) -> Checkout:
    if found := next((each for each in checkouts if each.folder == folder), None):
        return found
    raise ZerotuiError(
        f"git lists no worktree at {folder}. If you have moved it, run `git worktree repair` there."
    )


async def uncommitted(git: Git, *, untracked: bool = True) -> set[str]:
    """Untracked files count one by one. A rename counts as two, since both names have changed."""
    status = ("status", "--porcelain", "-z", "-uall" if untracked else "-uno", "--no-renames")
    return {entry[3:] for entry in await git.fields(*status, "--ignore-submodules=none")}


async def read_changes(git: Git, checkout: Checkout) -> None:
    if checkout.is_there:
        checkout.changed = await uncommitted(git.at(checkout.folder))


class Overlaps:
    """Remembers what commits have changed, which only their ids decide."""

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
        """What one has changed and the other has not got: uncommitted, or committed since they parted."""
        committed = await self._files(git, other.head, "...", one.head)
        if committed and main not in (one, other) and main.head:
            committed &= await self._files(git, main.head, "...", one.head)
        if committed:  # after a squash or a cherry-pick, both have the same file
            committed &= await self._files(git, other.head, "..", one.head)
        return one.changed | committed

    async def _files(self, git: Git, start: str, dots: str, end: str) -> frozenset[str]:
        if not (start and end) or start == end:
            return frozenset()
        if (span := start + dots + end) not in self._known:
            names = await git.attempt("diff", "--name-only", "--no-renames", "-z", span, "--")
            if len(self._known) >= _MAX_REMEMBERED:
                del self._known[next(iter(self._known))]
            self._known[span] = frozenset((names or "").split("\0")[:-1])
        return self._known[span]
