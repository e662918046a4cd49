"""These functions make and remove worktrees, and never lose work by accident."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.worktrees import trash
from zerotui.features.worktrees.schema import RemovedWorktree
from zerotui.features.worktrees.unsaved_work import unfinished_work
from zerotui.git.checkouts import Checkout, base_key, base_of, checkout_of, checkouts_of
from zerotui.git.commands import Git, GitError, checkout_around
from zerotui.mux.pane_tree import MAX_NAME, Workspace
from zerotui.mux.service import Mux
from zerotui.protocol.wire import GitState
from zerotui.text.strings import count, one_line, suggestion

# Always the same, so that looking again leaves no more objects.
_FIXED_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "zerotui", "EMAIL": "zerotui", "DATE": "2000-01-01T00:00:00Z"}.items()
}


def find(checkouts: Sequence[Checkout], name: str, path: str) -> Checkout:
    for is_it in (
        lambda each: name == each.branch,
        lambda each: path == each.folder,
        lambda each: name.casefold() in (each.branch.casefold(), os.path.basename(each.folder).casefold()),
    ):
        if found := next((each for each in checkouts if name and is_it(each)), None):
            return found
    known = [each.branch or os.path.basename(each.folder) for each in checkouts if not each.is_main]
    hint = suggestion(name, known) or "See `zerotui worktree ls`."
    raise ZerotuiError(f"No worktree is called {name!r}. {hint}")


def is_branch_name(name: str) -> bool:
    """Say whether `git check-ref-format --branch` would accept a name."""
    return not re.search(
        r"^(@|HEAD|)$|^[-/]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|[./]$", name
    )


def branch_name(words: str) -> str:
    """Return the nearest name that git accepts."""
    return re.sub(r"[^\w-]+", "-", words).strip("-")[:60] or "task"


async def add(git: Git, branch: str, start: str | None, parent: str, path: str | None = None) -> Checkout:
    """Make a worktree. A branch that exists, here or on one remote, is checked out as it is."""
    if not is_branch_name(branch):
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
        await _check_out(git, branch, "--", folder, branch)
    else:
        commit = await git.commit(start or "HEAD")
        if commit is None and start:
            raise ZerotuiError(f"There is no branch or commit {start!r}. See `git branch`.")
        if commit is None:
            raise ZerotuiError("There is no commit to start from. Make a first commit.")
        name = await git.attempt("rev-parse", "--verify", "--abbrev-ref", "--end-of-options", start or "HEAD")
        try:
            await _check_out(git, branch, "-b", branch, "--", folder, commit)
        finally:
            if await git.commit(f"refs/heads/{branch}"):
                await git.output("config", base_key(branch), name if name and name != "HEAD" else commit)
    return next(each for each in await checkouts_of(git) if each.branch == branch)


async def _check_out(git: Git, branch: str, *arguments: str) -> None:
    if git.is_guarded:
        await _check_out_guarded(git, branch, *arguments)
        return
    try:
        await git.output("worktree", "add", *arguments)
    except GitError as error:
        if made := await checkout_of(git, branch):
            remedy = f"Open it with `zerotui workspace add {made.folder}`."
            raise ZerotuiError(f"The worktree is made, but a hook failed: {error} {remedy}") from None
        raise


async def _check_out_guarded(git: Git, branch: str, *arguments: str) -> None:
    """Check out in two steps, since a config can include more filters for the new branch or folder alone."""
    await git.output("worktree", "add", "--no-checkout", *arguments)
    folder = next(each.folder for each in await checkouts_of(git) if each.branch == branch)
    try:
        await Git(folder, git.environment).output("reset", "--hard", "--no-recurse-submodules")
    except GitError:
        await git.attempt("worktree", "remove", "--force", "--", folder)
        raise


async def open_workspace(mux: Mux, git: Git, checkout: Checkout) -> Workspace:
    """Open a worktree as a workspace. Its repository gets one too, for it to stand under."""
    main = (await checkouts_of(git))[0]
    parent = next((each for each in mux.tree.workspaces if checkout_around(each.folder) == main.folder), None)
    parent = parent or (mux.workspace_for(main.folder) if main.is_there else None)
    is_new = mux.tree.workspace_at(checkout.folder) is None
    workspace = mux.workspace_for(checkout.folder)
    if is_new:
        # So that it appears in its place. The git status monitor takes over from here.
        workspace.git = GitState(
            branch=one_line(checkout.label), changed=0, overlaps=0, parent=parent.id if parent else None
        )
        mux.tree.name_workspace(workspace, one_line(checkout.label, MAX_NAME))
        mux.changed.fire()
    return workspace


def _folder_for(main: str, parent: str, branch: str) -> str:
    parent = os.path.expanduser(parent.replace("{repo}", os.path.basename(main).removesuffix(".git")))
    return trash.unused_path(os.path.realpath(os.path.join(main, parent, branch.replace("/", "-"))))


async def unmerged(git: Git, checkout: Checkout, main: Checkout) -> int:
    """Count its commits that have reached no other branch. Pushing the branch itself is no merge."""
    if checkout.is_main or not checkout.head:
        return 0
    own = checkout.branch
    others = (f"--exclude={own}", "--branches", f"--exclude=*/{own}", "--remotes")
    number = int(await git.text("rev-list", "--count", checkout.head, "--not", *others))
    base = await base_of(git, checkout, main) if number else None
    return 0 if base and await _is_merged_in_effect(git, checkout.head, base) else number


async def _is_merged_in_effect(git: Git, head: str, base: str) -> bool:
    """Say whether merging would change nothing, or the base has had all of it as one commit."""
    merged = await git.attempt("merge-tree", "--write-tree", base, head)  # from git 2.38
    if merged and merged == await git.attempt("rev-parse", f"{base}^{{tree}}"):
        return True
    fork = await git.attempt("merge-base", base, head)
    fixed = replace(git, environment={**git.environment, **_FIXED_IDENTITY})
    tree = f"{head}^{{tree}}"
    squashed = fork and await fixed.attempt("commit-tree", "--no-gpg-sign", "-p", fork, "-m", "", tree)
    return bool(squashed and (await git.attempt("cherry", base, squashed) or "").startswith("-"))


async def _check_removal(
    git: Git, checkout: Checkout, checkouts: Sequence[Checkout], busy: Sequence[str], *, keep_branch: bool
) -> None:
    """Refuse, naming all that would be lost."""
    is_kept = keep_branch and checkout.branch
    number = 0 if is_kept else await unmerged(git, checkout, checkouts[0])
    losses = [*busy, *await unfinished_work(git, checkout, checkouts)]
    remedy = "Finish and commit the work"
    if busy:
        remedy = "End what runs there, " + remedy.lower() if losses[len(busy) :] else "End what runs there"
    if number:
        keep = "keep the branch with --keep-branch" if checkout.branch else "put them on a branch"
        remedy = f"{remedy}, and merge it" if losses else f"Merge, or {keep}"
        losses.append(count(number, "unmerged commit"))
    if losses:
        raise RefusedError(
            f"{checkout.label!r} has {'; '.join(losses)}.\n{remedy}, or discard it with --force."
        )


async def remove(
    git: Git,
    checkout: Checkout,
    checkouts: Sequence[Checkout],
    busy: Sequence[str] = (),
    *,
    keep_branch: bool,
    force: bool,
    comments: str = "",
) -> RemovedWorktree:
    """Remove a worktree, and the branch that was made for it.

    ``busy`` describes what runs there. The review ``comments``, and what git does not track, go to the trash.
    """
    if checkout.is_main:
        raise RefusedError(f"{checkout.folder} is the repository itself. Name one of its worktrees.")
    if checkout.is_locked:
        raise RefusedError(
            f"{checkout.label!r} is locked. Run `git worktree unlock {checkout.folder}` first."
        )
    if not force:
        await _check_removal(git, checkout, checkouts, busy, keep_branch=keep_branch)
    git = git.at(checkouts[0].folder)
    entry = await trash.keep(git, checkout, comments)
    try:
        # git's own check is weaker than ours, and would take what is now in the trash for a change.
        await git.output("worktree", "remove", "--force", "--", checkout.folder)
    except ZerotuiError as error:
        raise await trash.undo_keep(git, entry, str(error)) from None
    parent = os.path.dirname(checkout.folder)
    if parent.endswith(".worktrees"):
        with suppress(OSError):
            os.rmdir(parent)
    return {
        "folder": checkout.folder,
        "branch": checkout.branch or None,
        "head": checkout.head,
        "branch_deleted": not keep_branch and await _delete_branch(git, checkout),
        "trash": {**entry.describe(), "text": entry.notice()} if entry else None,
    }


async def _delete_branch(git: Git, checkout: Checkout) -> bool:
    branch = checkout.branch
    if not branch or await git.attempt("config", base_key(branch)) is None:
        return False
    # Only if it still is where it was judged.
    if await git.attempt("update-ref", "-d", f"refs/heads/{branch}", checkout.head) is None:
        return False
    await git.attempt("config", "--remove-section", f"branch.{branch}")
    return True
