"""Making and removing worktrees, without ever losing work by accident."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from zerotui.core.errors import RefusedError, UsageError, ZerotuiError
from zerotui.core.text import count, listing, suggestion
from zerotui.workbench.repos.checkouts import Checkout, checkouts_of, read_changes
from zerotui.workbench.repos.git import Git


def _base_key(branch: str) -> str:
    """In the repository's config. Only a branch that has it was made here, and may be deleted here."""
    return f"branch.{branch}.zerotuiBase"


async def base_of(git: Git, checkout: Checkout, main: Checkout) -> str | None:
    """What a worktree's work is to be merged into."""
    if checkout.is_main:
        return None
    made_from = await git.attempt("config", _base_key(checkout.branch)) if checkout.branch else None
    return made_from if made_from and await git.commit(made_from) else main.branch or main.head or None


def find(checkouts: Sequence[Checkout], name: str, path: str) -> Checkout:
    for is_it in (
        lambda each: name == each.branch,
        lambda each: path == each.folder,
        lambda each: name.casefold() in (each.branch.casefold(), os.path.basename(each.folder).casefold()),
    ):
        if found := next((each for each in checkouts if name and is_it(each)), None):
            return found
    known = [each.branch or os.path.basename(each.folder) for each in checkouts if not each.is_main]
    raise ZerotuiError(
        f"No worktree is called {name!r}. {suggestion(name, known) or 'See `zerotui worktree ls`.'}"
    )


def branch_name(words: str) -> str:
    """The nearest thing that git accepts."""
    return re.sub(r"[^\w-]+", "-", words).strip("-")[:60] or "task"


async def add(git: Git, branch: str, start: str | None, parent: str, path: str | None = None) -> Checkout:
    """A branch that exists, here or on one remote, is checked out as it is."""
    if branch.startswith("-") or await git.attempt("check-ref-format", f"refs/heads/{branch}") is None:
        raise UsageError(f"{branch!r} cannot be a branch's name. Try {branch_name(branch)!r}.")
    checkouts = await checkouts_of(git)
    if taken := next((each for each in checkouts if each.branch == branch), None):
        raise RefusedError(f"{branch!r} is already checked out in {taken.folder}. Choose another name.")
    folder = path or _folder_for(checkouts[0].folder, parent, branch)
    is_local = await git.commit(f"refs/heads/{branch}") is not None
    remotes = await git.text("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")
    if is_local and start:
        raise RefusedError(
            f"The branch {branch!r} exists. Leave out --from to use it, or choose another name."
        )
    if is_local or (len(remotes.split()) == 1 and not start):
        await git.output("worktree", "add", "--", folder, branch)
    else:
        if (commit := await git.commit(start or "HEAD")) is None:
            problem = (
                f"There is no branch or commit {start!r}." if start else "There is no commit to start from."
            )
            raise ZerotuiError(f"{problem} {'See `git branch`.' if start else 'Make a first commit.'}")
        name = await git.attempt("rev-parse", "--verify", "--abbrev-ref", "--end-of-options", start or "HEAD")
        await git.output("worktree", "add", "-b", branch, "--", folder, commit)
        await git.output("config", _base_key(branch), name if name and name != "HEAD" else commit)
    return next(each for each in await checkouts_of(git) if each.branch == branch)


def _folder_for(main: str, parent: str, branch: str) -> str:
    parent = os.path.expanduser(parent.replace("{repo}", os.path.basename(main).removesuffix(".git")))
    folder = wanted = os.path.realpath(os.path.join(main, parent, branch.replace("/", "-")))
    number = 1
    while os.path.lexists(folder):
        number += 1
        folder = f"{wanted}-{number}"
    return folder


async def unmerged(git: Git, checkout: Checkout, main: Checkout) -> int:
    """How many of its commits have reached no other branch. Pushing the branch itself is no merge."""
    if checkout.is_main or not checkout.head:
        return 0
    own = checkout.branch
    others = (f"--exclude={own}", "--branches", f"--exclude=*/{own}", "--remotes")
    number = int(await git.text("rev-list", "--count", checkout.head, "--not", *others))
    if number and (base := await base_of(git, checkout, main)):
        # After a squash or a rebase, merging it would change nothing. git before 2.38 cannot tell.
        merged = await git.attempt("merge-tree", "--write-tree", base, checkout.head)
        if merged and merged == await git.attempt("rev-parse", f"{base}^{{tree}}"):
            return 0
    return number


async def check_removal(git: Git, checkout: Checkout, main: Checkout, *, keep_branch: bool) -> None:
    name = checkout.label
    await read_changes(git, checkout)
    if files := sorted(checkout.changed):
        raise RefusedError(
            f"{name!r} has uncommitted changes in {listing(files)}. Commit, or discard them with --force."
        )
    if not (keep_branch and checkout.branch) and (number := await unmerged(git, checkout, main)):
        keep = "keep the branch with --keep-branch" if checkout.branch else "put them on a branch"
        raise RefusedError(
            f"{name!r} has {count(number, 'unmerged commit')}. Merge, {keep}, or discard it with --force."
        )


async def remove(git: Git, checkout: Checkout, main: Checkout, *, keep_branch: bool, force: bool) -> bool:
    """Return whether its branch has gone too."""
    if checkout.is_main:
        raise RefusedError(f"{checkout.folder} is the repository itself. Name one of its worktrees.")
    if checkout.is_locked:
        raise RefusedError(
            f"{checkout.label!r} is locked. Run `git worktree unlock {checkout.folder}` first."
        )
    if not force:
        await check_removal(git, checkout, main, keep_branch=keep_branch)
    git, branch = git.at(main.folder), checkout.branch
    await git.output("worktree", "remove", *["--force"] * force, "--", checkout.folder)
    with suppress(OSError):
        if (parent := os.path.dirname(checkout.folder)).endswith(".worktrees"):
            os.rmdir(parent)
    if keep_branch or not branch or await git.attempt("config", _base_key(branch)) is None:
        return False
    # Only if it still is where it was judged.
    if await git.attempt("update-ref", "-d", f"refs/heads/{branch}", checkout.head) is None:
        return False
    await git.attempt("config", "--remove-section", f"branch.{branch}")
    return True
