"""These renames lose nothing, whatever another program does at the same moment."""

import ctypes
import errno
import os
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

_CALL, _NO_REPLACE, _EXCHANGE = ("renameatx_np", 4, 2) if sys.platform == "darwin" else ("renameat2", 1, 2)
if sys.platform == "win32":  # where a `FileTree` refuses to open
    _rename, NO_LINK, ONLY_FOLDER = None, 0, 0
else:
    _rename = getattr(ctypes.CDLL(None, use_errno=True), _CALL, None)
    NO_LINK, ONLY_FOLDER = os.O_NOFOLLOW | os.O_NONBLOCK, os.O_DIRECTORY
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class FolderEntry(NamedTuple):
    """An entry is a name in a folder that is held open, so that no link can be slipped into its path."""

    folder: int
    name: str

    def beside(self, name: str) -> "FolderEntry":
        return FolderEntry(self.folder, name)

    def lstat(self) -> os.stat_result | None:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def open(self, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        return os.open(self.name, flags | NO_LINK, mode, dir_fd=self.folder)

    def unlink(self) -> None:
        os.unlink(self.name, dir_fd=self.folder)


def _by_system(first: FolderEntry, second: FolderEntry, flags: int) -> bool:
    """Rename in one system call. Return False if this system or file system cannot."""
    if _rename is None:
        return False
    if _rename(first.folder, os.fsencode(first.name), second.folder, os.fsencode(second.name), flags) == 0:
        return True
    if (number := ctypes.get_errno()) in _UNSUPPORTED:
        return False
    raise OSError(number, os.strerror(number))


def move(source: FolderEntry, target: FolderEntry) -> None:
    """Move a file, or raise ``FileExistsError`` if something is at the target."""
    if not _by_system(source, target, _NO_REPLACE):
        folders = {"src_dir_fd": source.folder, "dst_dir_fd": target.folder}
        os.link(source.name, target.name, follow_symlinks=False, **folders)
        try:
            source.unlink()
        except OSError:
            target.unlink()
            raise


def spare_for(scratch: FolderEntry) -> FolderEntry:
    return scratch.beside(scratch.name + "~")


def swap(scratch: FolderEntry, target: FolderEntry) -> None:
    """Exchange two files.

    Where it takes three moves, the target is missing for an instant, and its file is the spare.
    """
    if not _by_system(scratch, target, _EXCHANGE):
        spare = spare_for(scratch)
        move(target, spare)
        move(scratch, target)
        move(spare, scratch)


def is_being_written(place: FolderEntry) -> bool:
    """Return whether a program has it open to write. Only Linux tells, and only of the user's own files."""
    if sys.platform == "linux":
        import fcntl

        with suppress(PermissionError), open(place.open(), "rb") as file:
            try:
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # which is ignored, as SIGIO is not
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except OSError as error:
                return error.errno == errno.EAGAIN
    return False
