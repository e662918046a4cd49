"""A file tree looks at what is under a plan's root, without ever following a link."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader

from zerotui.errors import ZerotuiError
from zerotui.features.plans.data_model import ConflictError, FileVersion, hash_of
from zerotui.features.plans.safe_rename import NO_LINK, ONLY_FOLDER, FolderEntry
from zerotui.features.plans.schema import FileKind
from zerotui.text.strings import printable

_END_BYTES = 64 << 10
_FOLDER = os.O_RDONLY | ONLY_FOLDER


def nature_of(facts: os.stat_result | None) -> FileKind:
    if facts is None:
        return "nothing"
    if stat.S_ISREG(facts.st_mode):
        return "file"
    return "folder" if stat.S_ISDIR(facts.st_mode) else "other"


def version_at(place: FolderEntry, *, whole: bool) -> FileVersion | None:
    """Return a file's version, or None unless it is a plain file."""
    if nature_of(place.lstat()) != "file":
        return None
    with open(place.open(), "rb") as file:
        facts = os.fstat(file.fileno())
        if whole := whole or facts.st_size <= 2 * _END_BYTES:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        else:
            start = file.read(_END_BYTES)
            file.seek(max(facts.st_size - _END_BYTES, 0))
            digest = hash_of(start + file.read(_END_BYTES))
    return FileVersion(facts.st_size, digest, whole, facts.st_mtime_ns, facts.st_ino)


class FileTree:
    """A file tree holds a root folder open. Its paths start there, with / between their parts."""

    def __init__(self, root: str) -> None:
        if os.open not in os.supports_dir_fd:
            raise ZerotuiError("Plans and the coding agent's file tools do not run on Windows. Use WSL.")
        self.root = root
        try:
            # The root was resolved when its plan was made, so a link there now is a new one.
            if os.path.realpath(root) != root:
                raise OSError(errno.ELOOP, "It has become a link")
            self._descriptor = os.open(root, _FOLDER)
        except OSError as error:
            raise ConflictError(root, f"cannot be opened as a folder: {error.strerror}") from None

    def close(self) -> None:
        os.close(self._descriptor)

    @contextmanager
    def folder(self, path: str) -> Iterator[int]:
        descriptor = os.dup(self._descriptor)
        try:
            for name in filter(None, path.split("/")):
                try:
                    inner = os.open(name, _FOLDER | NO_LINK, dir_fd=descriptor)
                except OSError as error:
                    if error.errno == errno.ELOOP:  # as some systems say of a link
                        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)) from None
                    raise
                os.close(descriptor)
                descriptor = inner
            yield descriptor
        finally:
            os.close(descriptor)

    @contextmanager
    def place(self, path: str) -> Iterator[FolderEntry]:
        parent, _, name = path.rpartition("/")
        with self.folder(parent) as descriptor:
            yield FolderEntry(descriptor, name or ".")

    def lstat(self, path: str) -> os.stat_result | None:
        """Return a path's ``lstat``, or None if nothing is there."""
        with suppress(FileNotFoundError, NotADirectoryError), self.place(path) as place:
            return place.lstat()
        return None

    def nature(self, path: str) -> FileKind:
        return nature_of(self.lstat(path))

    def stamp(self, path: str) -> str | None:
        """Return a text that differs after any change to a file, even one that puts its time back."""
        if (facts := self.lstat(path)) is None:
            return None
        if stat.S_ISDIR(facts.st_mode):
            return f"folder {facts.st_ino}"
        return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"

    def version(self, path: str, *, whole: bool) -> FileVersion | None:
        with suppress(FileNotFoundError, NotADirectoryError), self.place(path) as place:
            return version_at(place, whole=whole)
        return None

    def has(self, path: str, version: FileVersion | None) -> bool:
        return version is not None and version.matches(self.version(path, whole=version.is_whole))

    def matches(self, path: str, wanted: FileVersion | str) -> bool:
        """Return whether a path is as a plan's goal wants it."""
        if wanted == "no empty folder":
            return self.nature(path) != "folder" or bool(self.names(path))
        if isinstance(wanted, str):
            return self.nature(path) == wanted
        return self.has(path, FileVersion(*wanted))  # JSON has made a list of it

    def open(self, path: str) -> BufferedReader:
        with self.place(path) as place:
            return open(place.open(), "rb")

    def read(self, path: str, limit: int) -> bytes:
        with self.open(path) as file:
            if len(data := file.read(limit + 1)) > limit:
                raise ConflictError(path, f"is larger than {limit >> 20} MB, the most that can be edited")
            return data

    def names(self, path: str) -> list[str]:
        with self.folder(path) as descriptor:
            return sorted(os.listdir(descriptor))

    def listing(self, path: str) -> str:
        """Return a digest of the names in a folder."""
        return hash_of(os.fsencode("/".join(self.names(path))))

    def inside(self, given: str) -> str:
        """Return a path as a step has it, or refuse one that is outside the root."""
        try:
            path = os.path.relpath(os.path.join(self.root, given), self.root)
            is_valid = bool(os.fsencode(path)) and "\0" not in path
        except ValueError:
            is_valid = False
        if not is_valid or path.split("/")[0] in (".", "..", "~"):
            raise ZerotuiError(f"'{printable(given)}' is not a path inside {printable(self.root)}")
        return path
