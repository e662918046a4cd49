"""A pane's journal holds a checkpoint of its emulator, and all that has happened to it since.

Each read is appended before it is parsed, so a crash loses at most the one in hand. A file is a row of
records, each a tag, a length and a body, and its first record is the checkpoint. A new checkpoint starts
a new file. An older one stays as a spare until that is whole and on the disk, in case the power is cut.

A write that fails deletes nothing. The file stays as far as it got, and an empty one after it says that
output is missing from there on.
"""

import logging
import os
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path

import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.faults import Faults
from zerotui.terminal.emulator import Emulator

log = logging.getLogger(__name__)

MAX_BYTES = 4 << 20  # of records after the checkpoint
_REPLAY_SECONDS = 0.2  # of parsing after the checkpoint, which a new server has to do again
# A large history is written less often, so that it stays a small part of the work.
_BYTES_PER_CHECKPOINT, _SECONDS_PER_CHECKPOINT = 4, 30
_CHUNKS_AT_ONCE = 64
_BINARY = getattr(os, "O_BINARY", 0)  # or Windows would change line ends
_HEADER, _SIZE = struct.Struct("<cI"), struct.Struct("<HH")
_CHECKPOINT, _OUTPUT, _RESIZE, _DRAFT, _UNSENT = _TAGS = b"c", b"o", b"s", b"d", b"u"
_DAMAGE = b"!"  # never written: it stands for the rest of a file that cannot be read to its end


@dataclass
class RecoveredPane:
    """This is what replaying a journal brings back."""

    emulator: Emulator
    has_draft: bool = False  # whether a line had been typed and not entered. The keys themselves are not kept
    unsent: bytes = b""  # what a restart found waiting for the program
    is_behind: bool = False  # the program may have printed more


class PaneJournal:
    """A journal writes one pane's files, and replays them for a later server."""

    def __init__(self, folder: Path, pane: str, faults: Faults) -> None:
        self.failure: OSError | None = None  # why it lacks the latest output, until the next checkpoint
        self._faults = faults
        self._folder = folder
        self._pane = pane
        self._descriptor: int | None = None
        self._path: Path | None = None
        self._spare: Path | None = None
        self._bytes_left = 0
        self._seconds_left = 0.0
        self._has_draft = False

    def _files(self) -> list[Path]:
        """Return the pane's files, the newest first."""
        found = (path for path in self._folder.glob(f"{self._pane}.*") if path.suffix[1:].isdigit())
        return sorted(found, key=lambda path: -int(path.suffix[1:]))

    # Writing

    def is_due(self, parsing_seconds: float) -> bool:
        """Count the time that the last output took, and say whether to take a checkpoint."""
        self._seconds_left -= parsing_seconds
        return self._bytes_left <= 0 or self._seconds_left <= 0

    @property
    def needs_tending(self) -> bool:
        return self.failure is not None or self._spare is not None

    def checkpoint(self, emulator: Emulator) -> None:
        try:
            self._start_file(emulator)
        except OSError as error:
            self._stop_writing(error)

    def hand_over(self, emulator: Emulator, unsent: bytes) -> None:
        """Make the journal ready for the next server."""
        if self._descriptor is None:
            self.checkpoint(emulator)
        else:
            with suppress(OSError):  # the present file has everything, and only takes longer to replay
                self._start_file(emulator)
        self._append(_UNSENT, unsent)

    def _start_file(self, emulator: Emulator) -> None:
        """Start a new file with a checkpoint. If this raises, the files are as they were."""
        started = time.thread_time()
        older = self._files()
        state = emulator.to_bytes()
        self._bytes_left = max(MAX_BYTES, _BYTES_PER_CHECKPOINT * len(state))
        self._seconds_left = max(_REPLAY_SECONDS, _SECONDS_PER_CHECKPOINT * (time.thread_time() - started))
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path = self._name_after(older)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600)
        try:
            _write(descriptor, _CHECKPOINT, state)
            _write(descriptor, _DRAFT, bytes([self._has_draft]))
        except OSError:
            os.close(descriptor)
            _remove([path])
            raise
        self.close()
        self._descriptor, self._path = descriptor, path
        self.failure = None
        self._spare = self._spare or next(filter(_has_checkpoint, older), None)
        _remove([file for file in older if file != self._spare])

    def _name_after(self, files: list[Path]) -> Path:
        return self._folder / f"{self._pane}.{int(files[0].suffix[1:]) + 1 if files else 1}"

    async def drop_spare(self) -> None:
        path = self._path
        if self._spare is None:
            return
        with suppress(OSError):  # it may have been replaced meanwhile
            await trio.to_thread.run_sync(_flush, path, self._folder)
            if path == self._path and self._spare:
                _remove([self._spare])
                self._spare = None

    def add_output(self, data: bytes) -> None:
        self._bytes_left -= _HEADER.size + len(data)
        self._append(_OUTPUT, data)

    def add_resize(self, columns: int, lines: int) -> None:
        self._append(_RESIZE, _SIZE.pack(columns, lines))

    def note_draft(self, has_draft: bool) -> None:
        if has_draft != self._has_draft:
            self._has_draft = has_draft
            self._append(_DRAFT, bytes([has_draft]))

    def _append(self, tag: bytes, body: bytes) -> None:
        try:
            if self._descriptor is not None:
                _write(self._descriptor, tag, body)
        except OSError as error:
            self._stop_writing(error)

    def _stop_writing(self, error: OSError) -> None:
        """Stop until the next checkpoint, since a gap would bring back a screen that was never there."""
        self.close()
        self.failure = error
        with suppress(OSError):
            if (files := self._files()) and files[0].stat().st_size:
                self._name_after(files).touch(mode=0o600)
        self._faults.cannot_write(self._folder.parent, error)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with suppress(OSError):
                os.close(descriptor)

    def remove(self) -> None:
        self.close()
        self._spare = None
        _remove(list(self._folder.glob(f"{self._pane}.*")))

    # Reading

    def recover(self, history: int) -> RecoveredPane | None:
        """Replay the newest file that has a whole checkpoint. Replies, bells and the like are dropped."""
        files = self._files()
        found = None
        unreadable = []
        for path in files:
            try:
                records = _records(path.read_bytes())
                if (first := next(records, None)) and first[0] == _CHECKPOINT:
                    found = _replay(Emulator.from_bytes(first[1], history), records)
                    if found.is_behind:  # it is damaged, so only its start was replayed
                        unreadable.append(path)
                    if path != files[0]:  # a later server has run, and has sent what was waiting
                        found = replace(found, unsent=b"", is_behind=True)
                    break
            except (OSError, ZerotuiError) as error:
                log.warning("Cannot read %s: %s", path, error)
                unreadable.append(path)
        if damaged := unreadable if found else files:
            what = "its latest output is" if found else "its screen and history are"
            self._faults.tell(
                f"The journal of pane {self._pane} is damaged or cannot be read, so {what} missing. "
                f"It is kept as {', '.join(map(str, map(_set_aside, damaged)))} until the pane closes."
            )
        return found


def _set_aside(path: Path) -> Path:
    with suppress(OSError):
        return path.rename(path.with_suffix(f".damaged-{time.strftime('%Y%m%d-%H%M%S')}-{path.suffix[1:]}"))
    return path


def _has_checkpoint(path: Path) -> bool:
    with suppress(OSError, struct.error), path.open("rb") as file:
        tag, length = _HEADER.unpack(file.read(_HEADER.size))
        return bool(tag == _CHECKPOINT and _HEADER.size + length <= path.stat().st_size)
    return False


def _write(descriptor: int, tag: bytes, body: bytes) -> None:
    record = _HEADER.pack(tag, len(body)) + body
    while record:
        record = record[os.write(descriptor, record) :]


def panes_in(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob("z*.*") if path.stem[1:].isdecimal()}


def _flush(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if sys.platform == "win32" and path.is_dir():
            continue  # it flushes only files, and only those open for writing
        descriptor = os.open(path, os.O_WRONLY if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _records(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each whole record's tag and body. The last may be half written, and is left out."""
    end = 0
    while end + _HEADER.size <= len(data):
        tag, length = _HEADER.unpack_from(data, end)
        end += _HEADER.size + length
        if tag not in _TAGS:
            if data[end - length - _HEADER.size :].strip(b"\0"):
                yield _DAMAGE, b""  # it is more than the zeros that a power cut leaves
            return
        if end <= len(data):
            yield tag, data[end - length : end]


def _replay(emulator: Emulator, records: Iterator[tuple[bytes, bytes]]) -> RecoveredPane:
    found = RecoveredPane(emulator)
    for tag, group in groupby(records, key=itemgetter(0)):
        bodies = map(itemgetter(1), group)
        for body in bodies:
            if tag == _OUTPUT:
                with suppress(Exception):  # go on as when it was first read, or no server could ever start
                    emulator.feed_all(chain([body], islice(bodies, _CHUNKS_AT_ONCE)))
            elif tag == _RESIZE and len(body) == _SIZE.size and min(_SIZE.unpack(body)) > 0:
                emulator.resize(*_SIZE.unpack(body))
            elif tag == _DRAFT:
                found.has_draft = any(body)
            elif tag == _UNSENT:
                found.unsent = body
            elif tag == _DAMAGE:
                found.is_behind = True
    return found
