"""Long work is a generator, which can be cancelled wherever it yields and tells how far it is."""

import time
from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

from zerotui.features.plans.operations import Tick

T = TypeVar("T")
Work = Generator[Tick | None, None, T]

_TELL_SECONDS = 0.1


def counted(doing: str, items: Sequence[T]) -> Iterator[tuple[Tick | None, T]]:
    """Yield each item, with the tick to yield before working on it."""
    told_at = -_TELL_SECONDS
    for done, item in enumerate(items):
        tick = None
        if time.monotonic() > told_at + _TELL_SECONDS:
            told_at = time.monotonic()
            tick = Tick(doing=doing, done=done, total=len(items))
        yield tick, item
