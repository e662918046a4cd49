"""The trash keeps what a removed worktree held and git could not bring back.

It is in the repository's ``.git``, so files get there by a rename. An entry is a folder with the ``files``
as they lay in the worktree, its unsent review comments, and a description.
"""

import itertools
import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.worktrees.schema import TrashRow
from zerotui.features.worktrees.unsaved_work import common_git_folder, stray_commits, untracked_paths
from zerotui.git.checkouts import Checkout
from zerotui.git.commands import Git
from zerotui.platform import expiry_clock
from zerotui.platform.user_files import os_errors_as
from zerotui.text.strings import count, listing, printable

_FOLDER, _ABOUT, _FILES, _COMMENTS = "zerotui-trash", "about.json", "files", "comments.txt"
_CACHE_SECONDS = 24 * 3600
_CACHE_NAMES = ("node_modules", "__pycache__")
_IN_A_VIRTUAL_ENVIRONMENT = {
    *("pyvenv.cfg", "bin", "scripts", "lib", "lib64", "include", "share", "etc"),
    *(".gitignore", ".lock", "cachedir.tag"),
}


@dataclass(frozen=True)
class TrashEntry:
    """An entry is what was kept of one worktree. The fields after its folder are its stored description."""

    folder: Path
    worktree: str  # the folder that it had
    removed: float
    paths: list[str]
    commits: list[str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def paths_left(self) -> list[str]:
        """Return the paths that are still here."""
        return [path for path in self.paths if os.path.lexists(self.folder / _FILES / path)]

    @property
    def has_comments(self) -> bool:
        return (self.folder / _COMMENTS).exists()

    @property
    def is_empty(self) -> bool:
        return not (self.paths_left or self.commits or self.has_comments)

    def ref(self, commit: str) -> str:
        """Return the ref that keeps a commit from git's garbage collection."""
        return f"refs/{_FOLDER}/{self.name}/{commit[:12]}"

    def contents(self) -> str:
        parts = [listing([printable(path) for path in self.paths_left])]
        parts += [f"the commit {commit[:12]}" for commit in self.commits]
        if self.has_comments:
            parts.append(f"review comments in {_COMMENTS}")
        return "; ".join(filter(None, parts))

    def notice(self) -> str:
        """Tell a person what is kept, and the way back."""
        said = f"Kept in {printable(str(self.folder))}: {self.contents()}."
        if self.paths_left:
            said += f" `zerotui worktree restore {self.name} --to DIR` brings the files back."
        if self.commits:
            said += " `git branch NAME COMMIT` brings a commit back."
        return said

    def describe(self) -> TrashRow:
        return {
            "name": self.name,
            "folder": str(self.folder),
            "contents": self.contents(),
            "worktree": self.worktree,
            "removed": self.removed,
            "paths": self.paths_left,
            "commits": self.commits,
        }


async def entries(git: Git) -> list[TrashEntry]:
    """List the entries, the newest first."""
    return await trio.to_thread.run_sync(_entries_in, await common_git_folder(git) / _FOLDER)


def _entries_in(trash: Path) -> list[TrashEntry]:
    found = []
    for folder in trash.glob("*"):
        with suppress(OSError, ValueError, TypeError):
            entry = TrashEntry(folder, **json.loads((folder / _ABOUT).read_bytes()))
            # An unpacked repository can come with a trash, which must not lead to other files.
            files = folder / _FILES
            if _is_direct(files) and all(_leads_into(files, path) for path in entry.paths):
                found.append(entry)
    return sorted(found, key=lambda entry: -entry.removed)


async def keep(git: Git, checkout: Checkout, comments: str) -> TrashEntry | None:
    """Move what git does not track out of a worktree that is about to go: all of it, or none."""
    trash = await common_git_folder(git) / _FOLDER
    entry = None
    for earlier in await entries(git):
        if expiry_clock.now() - earlier.removed > _CACHE_SECONDS:
            await trio.to_thread.run_sync(_drop_caches, earlier)
    try:
        paths = await untracked_paths(git, checkout)
        commits = await stray_commits(git, checkout)
        if not (paths or commits or comments):
            return None
        entry = await trio.to_thread.run_sync(_create, trash, checkout, paths, commits, comments)
        for commit in commits:
            await git.output("update-ref", entry.ref(commit), commit)
        for path in paths:
            await trio.to_thread.run_sync(_move, Path(checkout.folder, path), entry.folder / _FILES / path)
    except (OSError, ZerotuiError) as error:
        cause = f"The worktree stays, since its files cannot be kept in the trash: {str(error).rstrip('.')}."
        raise await undo_keep(git, entry, f"{cause} Move or delete them yourself, and try again.") from None
    return entry


def _create(trash: Path, source: Checkout, paths: list[str], commits: list[str], comments: str) -> TrashEntry:
    trash.mkdir(mode=0o700, exist_ok=True)
    stem = re.sub(r"[^\w-]+", "-", source.label).strip("-")[:60] or "worktree"
    folder = Path(unused_path(str(trash / stem)))
    folder.mkdir(mode=0o700)
    entry = TrashEntry(folder, source.folder, time.time(), paths, commits)
    about = {name: value for name, value in asdict(entry).items() if name != "folder"}
    (folder / _ABOUT).write_text(json.dumps(about))
    if comments:
        (folder / _COMMENTS).write_text(comments + "\n", "utf-8", "replace")
    return entry


def unused_path(wanted: str) -> str:
    """Return a path as it is, or with a number after it if it is taken."""
    numbered = (f"{wanted}-{number}" for number in itertools.count(2))
    return next(itertools.filterfalse(os.path.lexists, itertools.chain([wanted], numbered)))


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


async def undo_keep(git: Git, entry: TrashEntry | None, cause: str) -> ZerotuiError:
    """Undo :func:`keep` for a removal that has failed, and return the error to raise."""
    if entry and await trio.Path(entry.worktree, ".git").exists():
        with suppress(ZerotuiError):
            await restore(entry, entry.worktree)
            if not entry.paths_left:
                await delete(git, entry)
                return ZerotuiError(cause)
    return ZerotuiError(f"{cause} {entry.notice()}" if entry else cause)


async def restore(entry: TrashEntry, folder: str) -> list[str]:
    """Move an entry's files into a folder, and return those that moved. One whose place is taken stays."""
    moved = []
    try:
        for path in entry.paths_left:
            target = Path(folder, path)
            if not os.path.lexists(target) and _leads_into(Path(folder), path):  # noqa: ASYNC240
                await trio.to_thread.run_sync(_move, entry.folder / _FILES / path, target)
                moved.append(path)
    except OSError as error:
        problem = f"After {count(len(moved), 'path')}, cannot restore more: {error}."
        raise ZerotuiError(f"{problem} The rest is in {entry.folder}.") from None
    return moved


def _is_direct(path: Path) -> bool:
    """Say whether no link or ``..`` is on the way to a path."""
    return os.path.realpath(path) == str(path)


def _leads_into(folder: Path, path: str) -> bool:
    whole = folder / path
    return folder in whole.parents and whole.name != ".." and _is_direct(whole.parent)


async def delete(git: Git, entry: TrashEntry) -> None:
    for commit in entry.commits:
        await git.output("update-ref", "-d", entry.ref(commit))
    with os_errors_as(f"Cannot delete all of {entry.folder}", "Delete it yourself."):
        if await trio.Path(entry.folder, _FILES).exists():  # first, so that what cannot go is still listed
            await trio.to_thread.run_sync(shutil.rmtree, entry.folder / _FILES)
        await trio.to_thread.run_sync(shutil.rmtree, entry.folder)


def _drop_caches(entry: TrashEntry) -> None:
    """Delete installed packages and caches, which are large and can be made again."""
    for path in entry.paths_left:
        folder = entry.folder / _FILES / path
        with suppress(OSError):
            if _is_cache(folder):
                shutil.rmtree(folder)
    if entry.is_empty:
        shutil.rmtree(entry.folder, ignore_errors=True)


def _is_cache(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    names = {name.lower() for name in os.listdir(folder)}
    if "pyvenv.cfg" in names:
        is_made = names <= _IN_A_VIRTUAL_ENVIRONMENT
    else:
        is_made = folder.name in _CACHE_NAMES or "cachedir.tag" in names
    # A package that someone works on is a clone.
    return is_made and not any(".git" in (*folders, *files) for _, folders, files in os.walk(folder))
