"""This module checks what a plugin's folder may hold, and finds a file in it."""

import os
import re
import unicodedata
from pathlib import Path
from typing import IO

from zerotui.errors import ZerotuiError

MAX_FILES, MAX_FILE_BYTES, MAX_BYTES = 2000, 25 << 20, 200 << 20
_MAX_DEPTH, _MAX_NAME_BYTES = 20, 255
_LITTER = {".git", ".hg", ".svn", "__macosx", ".ds_store", "thumbs.db"}
# What some system forbids in a name, or takes for another name or a device.
_is_unportable = re.compile(
    r'[\x00-\x1f\x7f<>:"|?*\\\ud800-\udfff]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
).search


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def is_litter(path: str) -> bool:
    return not _LITTER.isdisjoint(path.lower().split("/"))


def not_plain(path: str, kind: str) -> ZerotuiError:
    return ZerotuiError(f"{path!r} is {kind}. A plugin holds only plain files: put a copy there instead.")


def find(root: Path, path: str) -> Path | None:
    """Find a file in any case, for pages written on Windows. This follows only listed names, and no link."""
    try:
        for part in map(folded, filter(None, path.split("/"))):
            with os.scandir(root) as entries:
                found = next((each for each in entries if folded(each.name) == part), None)
            if found is None or found.is_symlink():
                return None
            root = Path(found.path)
    except OSError:
        return None
    return root


class StagingFolder:
    """A staging folder takes only files that are safe and within the limits, whatever their source."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sizes: dict[str, int] = {}
        self._spellings: dict[str, str] = {}  # of files and folders, by their folded paths
        folder.mkdir()

    def admit(self, path: str, size: int) -> None:
        """Check a file's name and size, before anything is unpacked or fetched."""
        parts = path.split("/")
        if {"", ".", ".."} & set(parts):
            raise ZerotuiError(f"{path!r} is no path inside the plugin's folder. Take it out.")
        if any(_is_unportable(part) or len(part.encode()) > _MAX_NAME_BYTES for part in parts):
            raise ZerotuiError(f"{path!r} is not a valid file name on every system. Rename it.")
        if len(parts) > _MAX_DEPTH:
            raise ZerotuiError(f"{path!r} is more than {_MAX_DEPTH} folders deep. Move it up.")
        for place in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
            known = self._spellings.get(folded(place))
            if known and (known != place or place == path or known in self._sizes):
                raise ZerotuiError(f"{path!r} and {known!r} would take the same place. Rename one.")
            self._spellings[folded(place)] = place
        self._sizes[path] = size
        if size > MAX_FILE_BYTES:
            raise ZerotuiError(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MB, the limit. Shrink it.")
        if len(self._sizes) > MAX_FILES or sum(self._sizes.values()) > MAX_BYTES:
            raise ZerotuiError(
                f"A plugin may have {MAX_FILES:,} files, of {MAX_BYTES >> 20} MB in all, and this has more. "
                "Leave out what its pages do not load."
            )

    def write(self, path: str, source: IO[bytes]) -> None:
        """Copy a file that has been admitted. This reads only one byte more than it was listed with."""
        data = source.read(self._sizes[path] + 1)
        if len(data) != self._sizes[path]:
            raise ZerotuiError(f"{path!r} does not have the size that it was listed with. Try again.")
        target = self.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(data)
