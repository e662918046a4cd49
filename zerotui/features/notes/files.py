"""These functions find, read and save notes. They block."""

import hashlib
import itertools
import os
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from zerotui.errors import ZerotuiError
from zerotui.platform.user_files import decode, encoding_of, read_bytes, replace_file, usual_ending, walk

MAX_BYTES = 4 << 20
MAX_NOTES = 2000
_ENDINGS = (".md", ".markdown", ".pen")
_WALK_SECONDS = 1.0
_MAX_MATCHED = 20_000  # lines


def is_note(name: str) -> bool:
    return name.lower().endswith(_ENDINGS)


def list_notes(root: str, names: list[str] | None) -> list[str]:
    """Return the notes among these files, or else under the folder. At its top, even ignored ones count."""
    top = []
    with suppress(OSError):
        top = os.listdir(root)
    candidates = walk(root, _WALK_SECONDS) if names is None else [*top, *names]
    found = set(filter(is_note, candidates))
    in_order = sorted(found, key=lambda name: (os.sep in name, name.lower() != "readme.md", name.casefold()))
    return [name for name in in_order[:MAX_NOTES] if os.path.isfile(os.path.join(root, name))]


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def read(path: Path) -> tuple[str, str]:
    """Return a note's text with LF line ends, and its version."""
    data = read_bytes(path, MAX_BYTES)
    return decode(data, path).replace("\r\n", "\n").replace("\r", "\n"), _version(data)


def _with_ends_of(before: str, text: str) -> str:
    """Give an edited text the line ends that its file had.

    The editor makes LF of every kind of line end, form feeds too. An untouched line keeps its own.
    """
    usual = usual_ending(before)
    old = before.splitlines(keepends=True)
    new = text.replace("\r\n", "\n").splitlines(keepends=True)
    pairs = zip(before.splitlines(), old, strict=True)
    plain = [bare if bare == line else bare + "\n" for bare, line in pairs]
    result = [line.replace("\n", usual) for line in new]
    if "".join(plain).replace("\n", usual) != before and len(old) < _MAX_MATCHED:
        for start, place, size in SequenceMatcher(None, plain, new).get_matching_blocks():
            result[place : place + size] = old[start : start + size]
    return "".join(result)


def save(path: Path, text: str, version: str | None) -> Path:
    """Save a text with the file's encoding and line ends, and return where it went.

    If the file has changed since that version, the text goes beside it.
    """
    before = read_bytes(path, MAX_BYTES) if path.exists() else None
    if before is not None and not os.access(path, os.W_OK):
        raise ZerotuiError(f"{path} is read-only. Change its permissions.")
    mark, encoding = encoding_of(before or b"")
    data = mark + _with_ends_of(decode(before or b"", path), text).encode(encoding, "replace")
    if len(data) > MAX_BYTES:
        raise ZerotuiError(f"A note may have {MAX_BYTES >> 20} MB. Split it up.")
    if before not in (None, data) and _version(before or b"") != version:
        path = _unused_beside(path)
    replace_file(path, data, mode=0o644)
    return path


def _unused_beside(path: Path) -> Path:
    marks = itertools.chain(["mine"], (f"mine {number}" for number in itertools.count(2)))
    names = (path.with_stem(f"{path.stem} ({mark})") for mark in marks)
    return next(name for name in names if not os.path.lexists(name))


def save_or_rescue(path: Path, text: str, version: str | None, folder: Path) -> Path:
    """Save a text. If that fails, keep it in a new private file in the folder, and raise."""
    try:
        return save(path, text, version)
    except ZerotuiError as error:
        copy = _unused_beside(folder / path.name)
        try:
            replace_file(copy, text.encode(errors="replace"))
        except ZerotuiError:
            raise error from None
        raise ZerotuiError(f"{error} A copy of your text is in {copy}.") from None
