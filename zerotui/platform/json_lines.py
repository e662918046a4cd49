"""These functions read a file of JSON objects, one to a line, that another program writes. They block.

Such a file can have gigabytes, and any line may be broken or half written. With ``words``, only a line that
holds one of them is worth parsing.
"""

import codecs
import json
import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

Entry = dict[str, Any]  # as its program wrote it, so any value may be missing or of any type

_MAX_LINE = 16 << 20
_BLOCK_BYTES = 256 << 10


def _parse(line: bytes, words: Sequence[bytes]) -> Entry | None:
    if words and not any(word in line for word in words):
        return None
    try:
        entry = json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """Open a file to read onward. One named ``.zst`` is unpacked as it is read."""
    if not path.endswith(".zst"):
        with open(path, "rb") as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(path) as packed:
            yield cast(BinaryIO, packed)
    except (zstd.ZstdError, EOFError):
        raise OSError("its compressed data is damaged or cut short") from None


def read_onward(file: BinaryIO, words: Sequence[bytes] = ()) -> Iterator[tuple[Entry | None, bool]]:
    """Yield each line's entry, and whether the line has ended. A line that is too long has no entry."""
    while line := file.readline(_MAX_LINE):
        last = line
        while len(last) == _MAX_LINE and not last.endswith(b"\n"):
            line = b""
            last = file.readline(_MAX_LINE)
        yield _parse(line, words), last.endswith(b"\n")


def first_entry(path: str) -> Entry:
    """Return the entry on a file's first line, which is empty if that line is broken."""
    with open(path, "rb") as file:
        entry, _ = next(read_onward(file), (None, False))
    return entry or {}


def read_backward(path: str, words: Sequence[bytes] = (), most_bytes: float = math.inf) -> Iterator[Entry]:
    """Yield the entries in the end of a file, the last first."""
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END)
        limit = int(max(end - most_bytes, 0))
        pieces: list[bytes] = []  # of a line that begins in an earlier block
        while end > limit:
            start = file.seek(max(end - _BLOCK_BYTES, limit))
            first, *lines = file.read(end - start).split(b"\n")
            if lines:
                lines[-1] += b"".join(pieces)
                pieces.clear()
            pieces.insert(0, first)
            if start == limit:
                lines.insert(0, b"".join(pieces))
            yield from filter(None, (_parse(line, words) for line in reversed(lines)))
            end = start
