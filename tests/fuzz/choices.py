"""A fuzzer's bytes become choices, so that a small change to them is a small change to a test."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """This makes each choice from the next bytes of a fuzzer's input."""

    def __init__(self, data: bytes) -> None:
        self._data, self._place = data, 0

    def __bool__(self) -> bool:
        return self._place < len(self._data)

    def take(self, count: int) -> bytes:
        self._place += count
        return self._data[self._place - count : self._place]

    def below(self, limit: int) -> int:
        return int.from_bytes(self.take(1 + (limit > 256))) % limit

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def piece(self, vocabulary: Sequence[str]) -> bytes:
        """Return a known word, or some bytes as they come."""
        if self.below(5):
            return self.pick(vocabulary).encode(errors="surrogateescape")
        return self.take(self.below(12))

    def pieces(self, vocabulary: Sequence[str], most: int) -> bytes:
        return b"".join(self.piece(vocabulary) for _ in range(1 + self.below(most)))
