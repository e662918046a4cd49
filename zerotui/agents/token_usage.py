"""These types hold what an agent CLI's records say of its tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self, TypedDict

from zerotui.platform.json_lines import Entry
from zerotui.text.strings import replace_surrogates

MAX_TOKENS = 10**12
_BATCH_BYTES = 64 << 20
_BATCH_REPLIES = 2000
_MAX_TEXT = 1000
_LAST_MOMENT = 2e11
_UNIQUE_LENGTH = 16

ParserState = dict[str, Any]  # what earlier entries of a file have said


class ReplyUsage(NamedTuple):
    """A reply's usage is a row of the table ``usage``.

    ``input`` leaves out what was read from or written to a cache.
    """

    id: str
    time: float
    model: str
    folder: str
    input: int
    cached: int
    cache_write: int
    cache_write_1h: int
    output: int
    usd: float | None = None

    @property
    def prompt(self) -> int:
        """Count all the tokens that the request held."""
        return self.input + self.cached + self.cache_write


def _storable(text: object) -> str:
    return replace_surrogates(str(text or "")[:_MAX_TEXT])


def reply_usage(name: object, when: object, model: object, folder: object, *tokens: int) -> ReplyUsage | None:
    """Build a reply's usage, unless the message cost nothing, as an error that the CLI made up does."""
    moment = datetime.fromisoformat(when).timestamp() if isinstance(when, str) else when
    if not (name and any(tokens) and isinstance(moment, float | int) and 0 <= moment < _LAST_MOMENT):
        return None
    name, model, folder = map(_storable, (name, model, folder))
    fresh, cached, written, for_an_hour, output = (max(number, 0) for number in tokens)
    for_an_hour = min(for_an_hour, written)
    return ReplyUsage(name, moment, model or "unknown", folder, fresh, cached, written, for_an_hour, output)


def unique_name(given: object, *details: object) -> str:
    """Return the id that a server gave a reply, with details added if it is too short to be unique.

    Some gateways give all replies the same word, or a small number. Each copy must have the same details.
    """
    name = str(given or "")
    return name if len(name) >= _UNIQUE_LENGTH else "/".join(map(str, (name, *details)))


def each_once(replies: Iterable[ReplyUsage]) -> list[ReplyUsage]:
    """Merge the copies of each reply, which is written again as it grows. It keeps the time of its first."""
    found: dict[str, ReplyUsage] = {}
    for reply in sorted(replies, key=lambda reply: reply.time):
        known = found.setdefault(reply.id, reply)
        if reply.input + reply.cached + reply.output >= known.input + known.cached + known.output:
            found[reply.id] = reply._replace(time=known.time)
    return list(found.values())


def counts(usage: Entry | None, *names: str) -> list[int]:
    return [min(int((usage or {}).get(name) or 0), MAX_TOKENS) for name in names]


class ContextUsage(NamedTuple):
    """This is how many tokens a session's context holds, and can hold.

    With no tokens, the history has been cut since the last reply, whose count no longer holds.
    """

    tokens: int | None = None
    window: object = None  # as the CLI states it, if it does

    @classmethod
    def after(cls, reply: ReplyUsage | None, window: object = None) -> Self | None:
        """Count the context after a reply, whose request held the whole conversation."""
        return cls(reply.prompt + reply.output, window) if reply else None


class ReadPosition(TypedDict, total=False):
    """A position says how far a file has been read, and is stored."""

    offset: int  # these three are for a file of lines
    context: ParserState
    fingerprint: str
    since: int  # and these for a database
    row: int
    newest: int


@dataclass
class ReplyBatch:
    """A batch gathers replies as rows of the table ``usage``, up to a bound on memory and time."""

    cli: str = ""  # whose file is being read
    rows: list[list[Any]] = field(default_factory=list)
    withdrawn: list[tuple[str, str]] = field(default_factory=list)  # the CLI and id of rows to remove
    bytes_read: int = 0

    def add(self, reply: ReplyUsage | None) -> None:
        if reply:
            self.rows.append([self.cli, *reply])

    def withdraw(self, name: object) -> None:
        """Remove any row that was stored under this id, since it is a copy or now has another id."""
        self.withdrawn.append((self.cli, _storable(name)))

    @property
    def is_full(self) -> bool:
        return self.is_full_after(0)

    def is_full_after(self, more_bytes: int) -> bool:
        changes = len(self.rows) + len(self.withdrawn)
        return self.bytes_read + more_bytes >= _BATCH_BYTES or changes >= _BATCH_REPLIES
