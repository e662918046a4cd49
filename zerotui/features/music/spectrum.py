"""This module computes the spectrum, in 64 bands of equal musical width."""

import numpy as np

from zerotui.audio.samples import Samples
from zerotui.protocol.wire import BANDS, CEILING_DBFS, FLOOR_DBFS, HIGHEST_HERTZ, LOWEST_HERTZ

RATE = 48_000
SIZE = 4096

_EDGES = np.geomspace(LOWEST_HERTZ, HIGHEST_HERTZ, BANDS + 1)
_WINDOW = np.hanning(SIZE)
_PADDED = 4 * SIZE  # so that even the lowest band has a bin of its own
_STARTS = np.ceil(_EDGES * _PADDED / RATE).astype(int)


def bands(latest: Samples) -> list[int]:
    """Return each band's peak in dBFS, between the floor and the ceiling. A full-scale sine is 0."""
    amplitudes = np.abs(np.fft.rfft(latest[-SIZE:] * _WINDOW, _PADDED)) * 2 / _WINDOW.sum()
    peaks = np.maximum.reduceat(amplitudes[: _STARTS[-1]], _STARTS[:-1])
    decibels = np.clip(20 * np.log10(peaks + 1e-9), FLOOR_DBFS, CEILING_DBFS)
    return [round(float(each)) for each in decibels]
