"""This module notes which lines of which files a model was sent, so that it replaces nothing unseen."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from zerotui.llm.chat_types import Prompt, PromptMessage

_MAX_PARTS = 200


class SeenPart(NamedTuple):
    """A part is a range of whole lines of one version of a file, which the model has read or written."""

    path: str
    version: str
    first: int
    last: int
    total: int
    digest: str  # of the text in the conversation that holds them


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _texts(messages: Iterable[PromptMessage]) -> Iterable[str]:
    """Yield the results that the model got, and the files that it wrote."""
    for message in messages:
        if message.role == "tool":
            yield message.text
        elif message.role == "assistant":
            given = (call.parsed() or {} for call in message.calls)
            yield from (str(each["content"]) for each in given if "content" in each)


class SeenLines:
    """This record holds the parts of files that the model has seen.

    A part counts only while the request holds it unchanged: not cut, left out or redacted.
    """

    def __init__(self, parts: Iterable[SeenPart] = (), incomplete: Iterable[str] = ()) -> None:
        self.parts = list(parts)
        self.incomplete = set(incomplete)  # files that it has read only in part, or was not let replace
        self.redacted: set[str] = set()  # files that it was given without their secrets
        self.made: dict[str, str] = {}  # the versions of the files that its own commands wrote whole
        self._sent: Sequence[PromptMessage] = ()
        self._in_request: set[str] = set()
        self._reading: str | None = None  # the file that it has been reading, with no other call between
        self._read_through: set[str] = set()

    def note_request(self, prompt: Prompt) -> None:
        self._sent = [PromptMessage("user", prompt.system), *prompt.messages]
        self._in_request = set(map(digest_of, _texts(prompt.messages)))
        self._read_through |= self._in_request

    def note_call(self, path: str | None) -> None:
        """Note a tool's call. ``path`` is that of a read or a whole write, and None for anything else."""
        if path is None or path != self._reading:
            self._reading = path
            self._read_through = set(self._in_request)

    def add(self, part: SeenPart) -> None:
        self.parts = [*(each for each in self.parts if each != part), part][-_MAX_PARTS:]

    def note_read(self, path: str, *, is_redacted: bool) -> None:
        """Note whether a file has now been read whole. Call it after adding the lines that were read."""
        if self._first_missing(path, {part.digest for part in self.parts}) is None and not is_redacted:
            self.note_whole(path)
        else:
            self.incomplete.add(path)
        if is_redacted:
            self.redacted.add(path)

    def note_whole(self, path: str) -> None:
        """Note that a file holds nothing that the model has not seen."""
        self.incomplete.discard(path)
        self.redacted.discard(path)

    def forget(self, path: str) -> None:
        """Forget a file that someone else has changed. The model's own edits leave its parts as good."""
        self.parts = [each for each in self.parts if each.path != path]

    def was_shown(self, text: str) -> bool:
        """Tell whether the last request held this text anywhere."""
        return any(
            text in message.content or any(text in call.arguments for call in message.calls)
            for message in self._sent
        )

    def first_unseen(self, path: str) -> int | None:
        """Return the first line of a file that the last request lacked, or None if it held them all."""
        return self._first_missing(path, self._in_request)

    def has_read_through(self, path: str) -> bool:
        """Tell whether it has just read all of a file, though the start may have made way for the end."""
        return self._first_missing(path, self._read_through) is None

    def _first_missing(self, path: str, digests: Container[str]) -> int | None:
        by_version: dict[str, list[SeenPart]] = defaultdict(list)
        for part in self.parts:
            if part.path == path and part.digest in digests:
                by_version[part.version].append(part)
        line = 1
        for parts in by_version.values():
            line = 1
            for part in sorted(parts):
                if part.first <= line:
                    line = max(line, part.last + 1)
            if line > parts[0].total:
                return None
        return line
