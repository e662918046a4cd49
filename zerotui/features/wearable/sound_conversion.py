"""This module converts sound from the watch's microphone, and for its speaker. It is for the worker."""

import math
import struct
import wave
from array import array
from collections.abc import Sequence
from operator import mul

from zerotui.errors import ZerotuiError
from zerotui.features.wearable import adpcm_codec
from zerotui.features.wearable.packets import FRAME_HEADER, SoundFrame
from zerotui.features.wearable.protocol import CAPTURE_SECONDS, RATE, SPEECH_SECONDS, WatchRequest
from zerotui.text.strings import one_line

_GATE_DECIBELS = -45
_LONGEST_BLOCK = 960  # samples
_SPEECH_ROOM = SPEECH_SECONDS * RATE  # samples
_PAUSE = array("h", [0]) * (RATE // 7)  # between sentences


def _from_pcm(block: bytes) -> Sequence[int]:
    return struct.unpack_from(f"<{len(block) // 2}h", block)


_DECODERS = {"adpcm": adpcm_codec.decode, "pcm16": _from_pcm}


class WatchRecording:
    """A watch recording collects the frames of one spoken question."""

    def __init__(self, start: WatchRequest) -> None:
        if start.fmt not in _DECODERS or start.ch != 1 or not 8000 <= start.rate <= 48_000:
            kind = one_line(f"{start.fmt}, {start.rate} Hz, {start.ch} ch", 30)
            raise ZerotuiError(f"Cannot use this sound ({kind}). Send mono adpcm or pcm16.")
        self.question = start.id
        self._decode = _DECODERS[start.fmt]
        self._rate = start.rate
        self._room = CAPTURE_SECONDS * start.rate
        self._blocks: dict[int, array[int]] = {}  # by number. No minute has enough for those to wrap

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def add(self, frame: SoundFrame) -> None:
        if frame.question == self.question and frame.number not in self._blocks and not self.is_full:
            self._blocks[frame.number] = block = array("h", self._decode(frame.block))
            self._room -= len(block)

    def samples(self) -> "array[int]":
        """Return the sound in order. Silence takes the place of lost frames, up to half a second of it."""
        joined = array("h")
        expected = 0
        most = CAPTURE_SECONDS * self._rate
        for number, block in sorted(self._blocks.items()):
            if len(joined) < most:
                joined += array("h", [0]) * min((number - expected) * len(block), self._rate // 2) + block
            expected = number + 1
        return joined[:most]

    def save(self, path: str) -> None:
        samples = self.samples()
        if not samples:
            raise ZerotuiError("No sound arrived. Hold the button while you speak.")
        if _loudest(samples, self._rate // 10) < _GATE_DECIBELS:
            raise ZerotuiError("I heard only silence. Speak closer, or raise the microphone's gain.")
        try:
            with open(path, "wb") as raw, wave.open(raw, "wb") as file:
                file.setparams((1, 2, self._rate, 0, "NONE", ""))
                file.writeframes(samples.tobytes())
        except OSError as error:
            raise ZerotuiError(f"Cannot write {path}: {error.strerror}. Make room there.") from None


def _loudest(samples: Sequence[int], window: int) -> float:
    """Return the loudest window's level in dBFS. The mean of all would lose a short word in a long hold."""
    parts = (samples[start : start + window] for start in range(0, len(samples), window))
    return 10 * math.log10(max(sum(map(mul, part, part)) for part in parts) / window / 32768**2 + 1e-12)


def samples_per_frame(packet_size: int) -> int:
    return min(2 * (packet_size - FRAME_HEADER.size - adpcm_codec.HEADER.size), _LONGEST_BLOCK)


def speech_in(files: list[str]) -> "array[int]":
    """Join as many sentences as the watch has room for. Only a first one is ever cut."""
    from zerotui.audio import samples  # text needs none of the voice extra

    speech = array("h")
    for file in files:
        sentence = array("h", _from_pcm(samples.to_pcm(samples.read(file, RATE))))
        if speech and len(speech) + len(sentence) > _SPEECH_ROOM:
            break
        speech += sentence + _PAUSE
    return speech[: min(len(speech) // 2 * 2, _SPEECH_ROOM)]
