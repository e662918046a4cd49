"""These functions read, convert and write sound as mono floats. They are for workers."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from zerotui.errors import ZerotuiError

Samples = NDArray[np.float32]

RATE = 16_000  # of every model here
MAX_HOURS = 2
_BLOCK = 1 << 16


def to_pcm(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def from_base64(text: str) -> Samples:
    return np.frombuffer(base64.b64decode(text), "<i2").astype(np.float32) / np.float32(32768)


def resampled(samples: Samples, rate: int, wanted: int) -> Samples:
    return samples if rate == wanted else np.asarray(soxr.resample(samples, rate, wanted))


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        with open(path, "rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
            yield file
    except OSError as error:
        raise ZerotuiError(f"Cannot read {path}: {error.strerror}.") from None
    except soundfile.SoundFileError:
        raise ZerotuiError(f"{path} is damaged, or is not WAV, FLAC, MP3 or Ogg. Convert it first.") from None


def rate_of(path: str) -> int:
    with _opened(path) as file:
        return int(file.samplerate)


def read(path: str, rate: int = RATE) -> Samples:
    """Read a sound file a block at a time, so that only the result need fit in memory."""
    parts = []
    length = 0
    with _opened(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, rate, 1)
        while len(block := file.read(_BLOCK, dtype="float32", always_2d=True)):
            parts.append(resampler.resample_chunk(np.nan_to_num(block, posinf=1, neginf=-1).mean(axis=1)))
            length += len(parts[-1])
            if length > MAX_HOURS * 3600 * rate:
                raise ZerotuiError(f"{path} lasts over {MAX_HOURS} hours. Split it first.")
        parts.append(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    return np.concatenate(parts)


def write(path: str, samples: Samples, rate: int) -> None:
    """Write a sound file, in the format that its name's ending gives."""
    kind = path.rpartition(".")[2].upper()
    try:
        with (
            open(path, "wb") as raw,
            soundfile.SoundFile(raw.fileno(), "w", rate, 1, format=kind, closefd=False) as file,
        ):
            for start in range(0, len(samples), _BLOCK):  # libsndfile's Vorbis encoder crashes on more
                file.write(np.clip(samples[start : start + _BLOCK], -1, 1))
    except (OSError, soundfile.SoundFileError) as error:
        cause = str(getattr(error, "strerror", error)).rstrip(".")
        raise ZerotuiError(f"Cannot write {path}: {cause}.") from None
