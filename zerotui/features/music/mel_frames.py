"""These functions make the classifiers' input: log-mel frames of 25 ms, every 10 ms, from 16 kHz sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from zerotui.audio.samples import RATE, Samples

_FRAME, _HOP, _FFT = 400, 160, 512
_AST_FRAMES, _AST_MEAN, _AST_DEVIATION = 1024, -4.2677393, 4.5689974
_PATCH, _PATCH_HOP = 96, 48
_PRE_EMPHASIS = 0.97


def _mels(hertz: ArrayLike) -> NDArray[np.float64]:
    return 1127 * np.log1p(np.asarray(hertz, np.float64) / 700)


def _filters(bins: int, lowest: float, highest: float) -> NDArray[np.float64]:
    """Return triangular filters on the mel scale, each with a peak of 1."""
    points, step = np.linspace(_mels(lowest), _mels(highest), bins + 2, retstep=True)
    distances = np.abs(_mels(np.fft.rfftfreq(_FFT, 1 / RATE))[:, None] - points[1:-1])
    return np.asarray(np.maximum(1 - distances / step, 0))


def _frames(sound: Samples, at_least: int) -> NDArray[np.float64]:
    lack = max(_FRAME + (at_least - 1) * _HOP - len(sound), 0)
    return sliding_window_view(np.pad(sound, (0, lack)).astype(np.float64), _FRAME)[::_HOP]


def kaldi_filter_bank(sound: Samples) -> Samples:
    """Return log-mel frames like those that AST was trained on.

    That means no dither, the symmetric Hann window and not Povey's, and samples within ±1.
    """
    frames = _frames(sound, 1)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= _PRE_EMPHASIS * np.pad(frames[:, :-1], ((0, 0), (1, 0)), "edge")
    energies = np.abs(np.fft.rfft(frames * np.hanning(_FRAME), _FFT)) ** 2 @ _filters(128, 20, RATE / 2)
    return np.asarray(np.log(np.maximum(energies, np.finfo(np.float32).eps)), np.float32)


def for_ast(sound: Samples) -> Samples:
    """Return AST's input, which is padded to its length first and normalised afterwards."""
    bank = kaldi_filter_bank(sound)[:_AST_FRAMES]
    padded = np.pad(bank, ((0, _AST_FRAMES - len(bank)), (0, 0)))
    return np.asarray((padded - _AST_MEAN) / (2 * _AST_DEVIATION), np.float32)


def for_yamnet(sound: Samples) -> Samples:
    """Return patches of 96 frames by 64 bins, which overlap by half."""
    frames = _frames(sound, _PATCH) * np.hanning(_FRAME + 1)[:-1]
    bank = np.log(np.abs(np.fft.rfft(frames, _FFT)) @ _filters(64, 125, 7500) + 0.001)
    starts = range(0, len(bank) - _PATCH + 1, _PATCH_HOP)
    return np.asarray([bank[start : start + _PATCH] for start in starts], np.float32)
