"""This module passes recorded sound from a device's thread to a worker."""

import threading
import time
from collections import deque
from collections.abc import Iterator

import numpy as np
import soxr

from zerotui.audio.samples import Samples
from zerotui.errors import ZerotuiError

BLOCKS_A_SECOND = 50
_KEPT = 2 * BLOCKS_A_SECOND
_STALL_SECONDS = 4.0  # a Bluetooth headset takes a while to change its profile


class CaptureQueue:
    """A capture queue holds recorded sound until the worker reads it.

    The device never waits: when the reader is two seconds behind, the oldest sound goes.
    """

    def __init__(self, when_lost: str) -> None:
        self.is_over = False
        self._when_lost = when_lost
        self._blocks: deque[tuple[float, Samples]] = deque(maxlen=_KEPT)
        self._arrived = threading.Condition()

    def put(self, channels: Samples) -> None:
        with self._arrived:
            self._blocks.append((time.monotonic(), channels.mean(axis=1, dtype=np.float32)))
            self._arrived.notify()

    def end(self) -> None:
        with self._arrived:
            self.is_over = True
            self._arrived.notify()

    def frames(self, rate: int, wanted: int, size: int) -> Iterator[tuple[float, Samples]]:
        """Yield frames of one size at the wanted rate, each with the time at which it was heard."""
        resampler = soxr.ResampleStream(rate, wanted, 1, quality="MQ") if rate != wanted else None
        rest = np.zeros(0, np.float32)
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._blocks or self.is_over, _STALL_SECONDS)
                if self.is_over or not self._blocks:
                    raise ZerotuiError(self._when_lost)
                at, block = self._blocks.popleft()
            rest = np.concatenate([rest, resampler.resample_chunk(block) if resampler else block])
            while len(rest) >= size:
                yield at, rest[:size]
                rest = rest[size:]
