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


def reply_usage(name: object, when: object, model: object, folder: object, *tokens: int) -> ReplyUsage | None:
    """Build a reply's usage, unless the message cost nothing, as an error that the CLI made up does."""
    moment = datetime.fromisoformat(when).timestamp() if isinstance(when, str) else when
    if not (name and any(tokens) and isinstance(moment, float | int) and 0 <= moment < _LAST_MOMENT):
        return None
    name, model, folder = (replace_surrogates(str(each or "")[:_MAX_TEXT]) for each in (name, model, folder))
    fresh, cached, written, for_an_hour, output = (max(number, 0) for number in tokens)
    for_an_hour = min(for_an_hour, written)
    return ReplyUsage(name, moment, model or "unknown", folder, fresh, cached, written, for_an_hour, output)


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
        return cls(reply.input + reply.cached + reply.cache_write + reply.output, window) if reply else None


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
    bytes_read: int = 0

    def add(self, reply: ReplyUsage | None) -> None:
        if reply:
            self.rows.append([self.cli, *reply])

    @property
    def is_full(self) -> bool:
        return self.is_full_after(0)

    def is_full_after(self, more_bytes: int) -> bool:
        return self.bytes_read + more_bytes >= _BATCH_BYTES or len(self.rows) >= _BATCH_REPLIES
