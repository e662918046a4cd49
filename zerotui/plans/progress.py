"""Long work is a generator. It can be cancelled wherever it yields, and says now and then how far it is."""

import time
from collections.abc import Generator, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Tick = dict[str, Any] | None
Work = Generator[Tick, None, T]

_TELL_SECONDS = 0.1


def counted(doing: str, items: Sequence[T]) -> Iterator[tuple[Tick, T]]:
    """Each item, with what to yield before it."""
    told_at = -_TELL_SECONDS
    for done, item in enumerate(items):
        is_due = time.monotonic() > told_at + _TELL_SECONDS
        told_at = time.monotonic() if is_due else told_at
        yield {"doing": doing, "done": done, "total": len(items)} if is_due else None, item
