"""A record format reads the files of one agent CLI. Each is in ``clis/NAME/transcript_format.py``.

The cost worker imports the formats, so they import neither trio nor pydantic.
"""

import glob
import hashlib
import json
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal

from zerotui.agents import cli_folders, token_usage
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.token_usage import ContextUsage, ParserState, ReadPosition, ReplyBatch, ReplyUsage
from zerotui.platform import json_lines
from zerotui.platform.json_lines import Entry

# A format is its CLI's own business, and one odd entry must not cost the rest.
ENTRY_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
CLOCK_SECONDS = 0.05
_OUT_OF_ORDER_SECONDS = 60
_FILE_CLOCK_SECONDS = 2  # some file systems round the time
_CONTEXT_BYTES = 16 << 20
_MAX_CALL = 12_000
_FINGERPRINT_BYTES = 256

# A notice is a prompt that the CLI gives itself. Work is a tool's call, with the words that came before it.
TranscriptStep = tuple[Literal["prompt", "notice", "work", "reply", "interrupted", "error"], str]


class RecordFormat(ABC):
    """A format reads one CLI's transcripts and usage. Its methods block, and may raise ``OSError``."""

    usage_folders: tuple[str, ...]
    usage_glob: str  # inside those

    @abstractmethod
    def read_sessions(self, path: str, since: float) -> Mapping[str, Iterable[TranscriptStep]]:
        """Return the steps of each session in a file, since that time."""

    @abstractmethod
    def read_usage(self, path: str, position: ReadPosition, batch: ReplyBatch) -> tuple[ReadPosition, bool]:
        """Add replies until the batch is full. Return the new position, and whether that is the end."""

    @abstractmethod
    def read_context(self, path: str, session: str) -> ContextUsage | None:
        """Return how full a session is, or None if the file tells nothing of it."""

    @abstractmethod
    def usage_between(self, path: str, session: str, since: float, until: float) -> list[ReplyUsage]:
        """Return each reply of a session and its subagents once, from ``since`` to before ``until``."""

    def stat_usage(self, path: str) -> list[os.stat_result]:
        """Return the status of a usage file and of any that changes with it, or nothing if it is none."""
        return [os.stat(path)]

    def usage_places(self, environment: Mapping[str, str], folder: str) -> list[tuple[str, str]]:
        """Return each folder that the CLI would use if started there, with a glob inside it."""
        places = (os.path.join(folder, expand_path(each, environment)) for each in self.usage_folders)
        return [(place, self.usage_glob) for place in places]

    def session_id(self, session: str) -> str:
        """Return the id that resumes a session, given its key in :meth:`read_sessions`."""
        return Path(session).stem

    def session_glob(self, files: str, session_id: str) -> str:
        """Narrow the glob of all transcripts to those that may hold one session."""
        return files


class JsonLinesFormat(RecordFormat):
    """This is the base of the formats that have a file for each session, with an entry on each line."""

    usage_glob = "**/*.jsonl"
    usage_words: tuple[bytes, ...]  # only a line that holds one of these is worth parsing
    context_words: tuple[bytes, ...]
    id_in_name = slice(None)  # the part of a session's id that its file's name ends with

    @abstractmethod
    def steps(self, entries: list[Entry]) -> Iterator[TranscriptStep]: ...

    @abstractmethod
    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None: ...

    @abstractmethod
    def context(self, entry: Entry) -> ContextUsage | None: ...

    def add_usage(self, entry: Entry, state: ParserState, batch: ReplyBatch) -> None:
        batch.add(self.usage(entry, state))

    def first_state(self, path: str) -> ParserState:
        return {}

    def state_after(self, path: str, earlier: Iterator[Entry]) -> ParserState:
        """Return the state in the middle of a file, given the entries before that point, the last first."""
        return self.first_state(path)

    def subagent_files(self, path: str, since: float) -> Iterable[str]:
        """Return the files of a session's subagents that have changed since that time."""
        return ()

    def read_sessions(self, path: str, since: float) -> Mapping[str, Iterable[TranscriptStep]]:
        entries = []
        for entry in json_lines.read_backward(path):
            with suppress(*ENTRY_ERRORS):
                written = datetime.fromisoformat(entry["timestamp"]).timestamp()
                if written < since - _OUT_OF_ORDER_SECONDS:
                    break
                if written >= since - CLOCK_SECONDS:
                    entries.append(entry)
        return {path: self.steps(entries[::-1])}

    def read_usage(self, path: str, position: ReadPosition, batch: ReplyBatch) -> tuple[ReadPosition, bool]:
        with json_lines.opened(path) as file:
            offset = position.get("offset", 0)
            state = dict(position.get("context", {}))  # the old position must still hold if this fails
            if not offset or _fingerprint(file, offset) != position["fingerprint"]:
                offset = 0
                state = self.first_state(path)
            start = file.seek(offset)
            is_over = True
            for entry, has_ended in json_lines.read_onward(file, self.usage_words):
                if entry:
                    with suppress(*ENTRY_ERRORS):
                        self.add_usage(entry, state, batch)
                if has_ended:  # or else it is read again later
                    offset = file.tell()
                    if batch.is_full_after(offset - start):
                        is_over = False
                        break
            batch.bytes_read += file.tell() - start
            return {"offset": offset, "context": state, "fingerprint": _fingerprint(file, offset)}, is_over

    def usage_between(self, path: str, session: str, since: float, until: float) -> list[ReplyUsage]:
        batch = ReplyBatch()
        self._add_recent_usage(path, since, batch)
        with suppress(*ENTRY_ERRORS):
            for file in self.subagent_files(path, since):
                with suppress(OSError):
                    self._add_recent_usage(file, since, batch)
        withdrawn = {name for _, name in batch.withdrawn}
        replies = (ReplyUsage(name, *rest) for _, name, *rest in batch.rows if name not in withdrawn)
        return [reply for reply in token_usage.each_once(replies) if since <= reply.time < until]

    def _add_recent_usage(self, path: str, since: float, batch: ReplyBatch) -> None:
        """Add the usage in the end of a file, from a little before that time."""
        entries = []
        earlier = json_lines.read_backward(path, self.usage_words)
        for entry in earlier:
            entries.append(entry)
            with suppress(*ENTRY_ERRORS):
                if datetime.fromisoformat(entry["timestamp"]).timestamp() < since - _OUT_OF_ORDER_SECONDS:
                    break
        state = self.state_after(path, earlier)
        for entry in reversed(entries):
            with suppress(*ENTRY_ERRORS):
                self.add_usage(entry, state, batch)

    def read_context(self, path: str, session: str) -> ContextUsage | None:
        for entry in json_lines.read_backward(path, self.context_words, _CONTEXT_BYTES):
            with suppress(*ENTRY_ERRORS):
                if found := self.context(entry):
                    return found
        return None

    def session_glob(self, files: str, session_id: str) -> str:
        head, star, tail = files.rpartition("*")
        return f"{head}*{glob.escape(session_id[self.id_in_name])}{tail}" if star else files


def _fingerprint(file: BinaryIO, offset: int) -> str:
    """Hash what comes just before the offset, to tell a file that has grown from one that was rewritten."""
    start = file.seek(max(offset - _FINGERPRINT_BYTES, 0))
    return hashlib.sha256(file.read(offset - start)).hexdigest()[:16]


def changed_files(folder: Path, pattern: str, since: float) -> Iterator[str]:
    """Yield the plain files that match a glob inside a folder, and have changed since that time."""
    for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):
        with suppress(OSError):
            facts = (folder / name).stat()
            if stat.S_ISREG(facts.st_mode) and facts.st_mtime >= since - _FILE_CLOCK_SECONDS:
                yield str(folder / name)


def text_of(content: Any) -> str:
    """Return the text of a message, which may be a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if "text" in part and not part.get("thought"))


def call_step(tool: object, arguments: object, words: str = "") -> TranscriptStep:
    """Return the step for a tool's call."""
    given = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return "work", f"{words}\n[calls {tool}: {given[:_MAX_CALL]}]".strip()


def format_names() -> list[str]:
    return list(cli_folders.files_called("transcript_format.py"))


def format_of(cli: str) -> RecordFormat:
    found: RecordFormat = cli_folders.module_of(cli, "transcript_format").FORMAT
    return found
