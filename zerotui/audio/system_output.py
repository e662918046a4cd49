"""This module records what the machine plays, with soundcard since PortAudio cannot. It is for workers."""

import sys
import threading
from collections.abc import Generator
from typing import Any

from zerotui.audio.capture_queue import BLOCKS_A_SECOND, CaptureQueue
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.audio.samples import Samples
from zerotui.errors import ZerotuiError

_INSTEAD = "set music_source to microphone."


def _source() -> Any:
    """Return the default speaker's monitor source on Linux, or its WASAPI loopback on Windows."""
    if sys.platform == "darwin":
        raise ZerotuiError(
            f"macOS does not offer its output. Name a loopback device, such as BlackHole, in audio_input, "
            f"and {_INSTEAD}"
        )
    try:
        import soundcard

        speaker = soundcard.default_speaker().id
        wanted = speaker if sys.platform == "win32" else f"{speaker}.monitor"
        return next(each for each in soundcard.all_microphones(include_loopback=True) if each.id == wanted)
    except Exception:  # it reports by assertions, among much else
        needs = "a speaker" if sys.platform == "win32" else "PulseAudio, or PipeWire with pipewire-pulse"
        raise ZerotuiError(f"The system's output cannot be heard. It needs {needs}; or {_INSTEAD}") from None


def record(rate: int, size: int) -> Generator[tuple[float, Samples], None, None]:
    capture = CaptureQueue(DEVICE_LOST["system"])
    block = rate // BLOCKS_A_SECOND

    def copy(recorder: Any) -> None:
        try:
            while not capture.is_over:
                capture.put(recorder.record(block))
        finally:
            capture.end()

    # All of its channels, since WASAPI garbles a single one.
    recorder = _source().recorder(rate, blocksize=block).__enter__()
    threading.Thread(target=copy, args=(recorder,), daemon=True).start()
    try:
        yield from capture.frames(rate, rate, size)
    finally:
        capture.end()  # the worker ends with its call. Closing under a blocked reader could crash it
