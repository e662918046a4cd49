"""This module cuts the microphone's frames into utterances."""

from collections import deque
from collections.abc import Callable

from zerotui.runtime.bus import Signal

RATE = 16_000
FRAME_SECONDS = 512 / RATE
MAX_SECONDS = 30  # all that Whisper hears at once
_LONG_SECONDS = 24  # from here on, any rest ends it
_PRE_ROLL, _ONSET, _TAIL, _KEPT_SILENCE = 16, 3, 6, 24  # in frames
_HYSTERESIS = 0.7


def speech_threshold(sensitivity: int) -> float:
    return 0.9 - 0.8 * sensitivity / 100


class Utterance:
    """An utterance is speech that grows while it is spoken. Silence is added only once speech follows it."""

    def __init__(self, audio: bytes) -> None:
        self.audio = bytearray(audio)  # 16-bit mono
        self.is_resting = False  # it may have ended
        self.is_over = False
        self.changed = Signal()

    @property
    def seconds(self) -> float:
        return len(self.audio) / 2 / RATE


class Segmenter:
    """A segmenter begins an utterance at speech, and ends it at a pause or when it grows too long."""

    def __init__(self, begun: Callable[[Utterance], None]) -> None:
        self.current: Utterance | None = None
        self._begun = begun
        self._before: deque[bytes] = deque(maxlen=_PRE_ROLL)
        self._silence: deque[bytes] = deque(maxlen=_KEPT_SILENCE)
        self._voiced = self._quiet = 0  # frames in a row

    def feed(self, frame: bytes, speech: float, *, sensitivity: int, pause: float) -> None:
        """Take the next frame. ``speech`` is the chance that it holds any."""
        threshold = speech_threshold(sensitivity)
        if (utterance := self.current) is None:
            self._before.append(frame)
            self._voiced = self._voiced + 1 if speech >= threshold else 0
            if self._voiced == _ONSET:
                self.current = Utterance(b"".join(self._before))
                self._begun(self.current)
            return
        self._quiet = 0 if speech >= threshold * _HYSTERESIS else self._quiet + 1
        self._silence.append(frame)
        if self._quiet <= _TAIL:
            utterance.audio += b"".join(self._silence)
            self._silence.clear()
        utterance.is_resting = self._quiet >= _TAIL
        limit = _LONG_SECONDS if utterance.is_resting else MAX_SECONDS - FRAME_SECONDS
        if self._quiet * FRAME_SECONDS >= pause or utterance.seconds >= limit:
            self.finish()
        utterance.changed.fire()

    def finish(self) -> None:
        """End what is being said, and forget what came before."""
        if utterance := self.current:
            utterance.is_over = True
            utterance.changed.fire()
        self.current = None
        self._voiced = self._quiet = 0
        self._before.clear()
        self._silence.clear()
