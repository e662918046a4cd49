"""This module carries out one step on the files.

A step either takes effect whole, or raises and leaves all as it was.

New content is written under a scratch name and then renamed. What it displaces is checked afterwards, since
only then can nobody else get at it, and is put back unless it is exactly what the plan saw.
"""

import errno
import itertools
import os
import stat
import sys
from contextlib import suppress
from functools import partial

from zerotui.features.plans import safe_rename
from zerotui.features.plans.data_model import ConflictError, FileVersion, Plan
from zerotui.features.plans.file_tree import FileTree, version_at
from zerotui.features.plans.safe_rename import FolderEntry
from zerotui.features.plans.store import PlanStore

CHANGED = "has changed since the plan was made"


class StepExecutor:
    """An executor checks one step of a plan against the files, carries it out, and clears up after it."""

    def __init__(self, store: PlanStore, plan: Plan, number: int, tree: FileTree) -> None:
        self._step = plan.body.steps[number]
        self._tree = tree
        self._scratch = f".zerotui-{plan.digest[:12]}-{number}"
        self._saved_content = partial(store.content, plan.family)

    def check(self) -> FileVersion | None:
        """Return the file that the step is about to move, edit or delete, if it is still as approved."""
        step = self._step
        if step.before is None:
            return None
        found = self._tree.version(step.paths[0], whole=step.before.is_whole)
        if not step.before.matches(found):
            raise ConflictError(step.paths[0], CHANGED if found else "is gone")
        return found

    def execute(self, found: FileVersion | None) -> bool:
        """Carry out the step. Return False if there was no need, as for a folder that was made meanwhile."""
        try:
            with self._tree.place(self._step.path) as place:
                if self._step.kind in ("mkdir", "rmdir"):
                    return self._make_or_remove_folder(self._step.path, place)
                if self._step.kind == "move":
                    self._move(found, place)
                else:
                    self._rewrite(place)
        except FileExistsError:
            raise ConflictError(self._step.path, "has appeared since the plan was made") from None
        return True

    def _make_or_remove_folder(self, path: str, place: FolderEntry) -> bool:
        try:
            (os.mkdir if self._step.kind == "mkdir" else os.rmdir)(place.name, dir_fd=place.folder)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTEMPTY) and self._tree.nature(path) == "folder":
                return False
            raise
        return True

    def _move(self, found: FileVersion | None, target: FolderEntry) -> None:
        with self._tree.place(self._step.source) as source:
            safe_rename.move(source, target)
            facts = target.lstat()
            # Not by inode, which some file systems change with the name.
            if found and facts and (facts.st_size, facts.st_mtime_ns) != (found.size, found.mtime_ns):
                with suppress(OSError):  # if it cannot go back, it has moved, and the receipt must say so
                    safe_rename.move(target, source)
                    raise ConflictError(self._step.source, CHANGED)

    def _rewrite(self, place: FolderEntry) -> None:
        step = self._step
        scratch = place.beside(self._scratch)
        if step.after:
            if (data := self._saved_content(step.after.digest)) is None:
                raise ConflictError(step.path, "cannot be written, as its new content is no longer kept")
            _write(scratch, data, step.after.mtime_ns, place if step.kind == "edit" else None)
        if step.before is None:
            safe_rename.move(scratch, place)
            return
        if step.after:
            safe_rename.swap(scratch, place)
        else:
            safe_rename.move(place, scratch)
        is_in_use = safe_rename.is_being_written(scratch)
        if is_in_use or not step.before.matches(version_at(scratch, whole=True)):
            put_back = safe_rename.swap if step.after else safe_rename.move
            put_back(scratch, place)
            raise ConflictError(step.path, "is being written by another program" if is_in_use else CHANGED)

    def clean_up(self) -> str:
        """Clear up after the step, however far it got. Only what is saved elsewhere is deleted.

        Return a note on anything else, which is kept under a name that shows.
        """
        step = self._step
        kept = []
        with suppress(FileNotFoundError, NotADirectoryError), self._tree.place(step.path) as place:
            if step.kind == "move":
                # A crash amid a move of two calls leaves the file under both names.
                first, second = self._tree.lstat(step.source), place.lstat()
                if first and second and first.st_nlink > 1 and os.path.samestat(first, second):
                    place.unlink()
                return ""
            own = place.beside(self._scratch)
            for leftover in filter(FolderEntry.lstat, (safe_rename.spare_for(own), own)):
                is_ours = self._holds_start_of_new_content(leftover)
                is_saved = bool(step.before and step.before.matches(version_at(leftover, whole=True)))
                # The original has left its place, and nothing was meant to take it away.
                if not place.lstat() and (leftover != own or (step.kind == "delete" and not is_saved)):
                    safe_rename.move(leftover, place)
                elif (is_ours or is_saved) and not safe_rename.is_being_written(leftover):
                    leftover.unlink()
                else:
                    kept.append(_keep_in_sight(leftover, place))
        return " ".join(f"Another program's version is kept as {name}." for name in kept)

    def _holds_start_of_new_content(self, place: FolderEntry) -> bool:
        if self._step.after is None or (whole := self._saved_content(self._step.after.digest)) is None:
            return False
        with open(place.open(), "rb") as file:
            return whole.startswith(file.read(len(whole) + 1))


def _write(scratch: FolderEntry, data: bytes, mtime_ns: int, like: FolderEntry | None) -> None:
    with open(scratch.open(os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like else 0o666), "wb") as file:
        file.write(data)
        file.flush()
        if like:
            _copy_attributes(like, file.fileno())
        if mtime_ns:
            os.utime(file.fileno(), ns=(mtime_ns, mtime_ns))
        os.fsync(file.fileno())


def _copy_attributes(original: FolderEntry, copy: int) -> None:
    with open(original.open(), "rb") as file:
        facts = os.fstat(file.fileno())
        if sys.platform != "win32":
            with suppress(OSError):  # each of these is beyond some users or file systems
                os.fchown(copy, facts.st_uid, facts.st_gid)
            with suppress(PermissionError):
                os.fchmod(copy, stat.S_IMODE(facts.st_mode))
        if sys.platform == "linux":
            with suppress(OSError):
                for name in os.listxattr(file.fileno()):
                    os.setxattr(copy, name, os.getxattr(file.fileno(), name))


def _keep_in_sight(leftover: FolderEntry, place: FolderEntry) -> str:
    stem, ending = os.path.splitext(place.name)
    for number in itertools.count(1):
        mark = f"kept {number}" if number > 1 else "kept"
        name = f"{stem[:50]} ({mark}){ending[:10]}"
        with suppress(FileExistsError):
            safe_rename.move(leftover, place.beside(name))
            break
    return name
