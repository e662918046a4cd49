"""These functions list, record from and play to sound devices through PortAudio. They are for workers."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from zerotui.audio import pulseaudio
from zerotui.audio.capture_queue import BLOCKS_A_SECOND, CaptureQueue
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.audio.samples import Samples, resampled
from zerotui.audio.schema import AudioDevice
from zerotui.errors import ZerotuiError

DeviceKind = Literal["input", "output"]

_NOUNS = {"input": "microphone", "output": "speaker"}
_LATENCY = 0.1  # of playback
_REPEATED_SECONDS = 0.3  # after a pause
_FRESH_SECONDS = 1.0  # so that sentences follow each other with no search for devices
_closed_at = -math.inf


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise ZerotuiError(
            "PortAudio is not installed. Install it: libportaudio2 on Debian and Ubuntu, portaudio elsewhere."
        ) from None
    if time.monotonic() > _closed_at + _FRESH_SECONDS:
        sounddevice._terminate()  # PortAudio looks for devices only as it starts
        sounddevice._initialize()
    return sounddevice


def list_devices() -> list[AudioDevice]:
    library = _portaudio()
    return [
        {"kind": noun, "name": each["name"], "default": each["index"] == library.default.device[kind]}
        for kind, noun in _NOUNS.items()
        for each in library.query_devices()
        if each[f"max_{kind}_channels"]
    ]


def _find(library: Any, kind: DeviceKind, name: str) -> Any:
    """Return the device with this name, or the default one.

    Windows lists a device once for each of its sound systems, so the first match serves.
    """
    found = [each for each in library.query_devices() if each[f"max_{kind}_channels"]]
    if not found:
        raise ZerotuiError(f"No {_NOUNS[kind]} was found. Plug one in, and check that the sound server runs.")
    if not (wanted := name.strip().casefold()):
        return next((each for each in found if each["index"] == library.default.device[kind]), found[0])
    if matches := [each for each in found if wanted in each["name"].casefold()]:
        return min(matches, key=lambda each: each["name"].casefold() != wanted)
    raise ZerotuiError(
        f"No {_NOUNS[kind]} is called {name!r}. Plug it in, or set audio_{kind} from `zerotui voice devices`."
    )


@contextmanager
def _stream(kind: DeviceKind, name: str, rate: int, **options: Any) -> Iterator[Any]:
    """Open a device in mono at this rate if it can, or else in its own format."""
    global _closed_at
    library = _portaudio()
    device = _find(library, kind, name)
    opener = library.InputStream if kind == "input" else library.OutputStream
    own_rate = int(device["default_samplerate"])
    own_channels = min(device[f"max_{kind}_channels"], 2)
    for each, channels in ((rate, 1), (own_rate, 1), (own_rate, own_channels)):
        try:
            stream = opener(each, each // BLOCKS_A_SECOND, device["index"], channels, **options)
            break
        except library.PortAudioError as error:
            cause = error.args[0]
    else:
        raise ZerotuiError(
            f"Cannot open the {_NOUNS[kind]} {device['name']!r} ({cause}). Close the program that holds it, "
            f"or set audio_{kind} from `zerotui voice devices`."
        )
    try:
        stream.start()
        yield stream
    except library.PortAudioError:
        raise ZerotuiError(DEVICE_LOST[_NOUNS[kind]]) from None
    finally:
        _closed_at = time.monotonic() if kind == "output" and stream.active else -math.inf
        stream.abort()
        stream.close()


def record(name: str, rate: int, size: int) -> Generator[tuple[float, Samples], None, None]:
    capture = CaptureQueue(DEVICE_LOST["microphone"])
    callbacks = {"callback": lambda block, *_: capture.put(block), "finished_callback": capture.end}
    with _stream("input", name, rate, latency=2 / BLOCKS_A_SECOND, **callbacks) as stream:
        try:
            import sounddevice  # only now is it known to load

            if sounddevice.query_devices(stream.device)["name"] in pulseaudio.DEVICES:
                pulseaudio.follow_default_source(capture)
            yield from capture.frames(int(stream.samplerate), rate, size)
        finally:
            capture.end()


def play(
    name: str, samples: Samples, rate: int, gain: Callable[[], float], is_paused: Callable[[], bool]
) -> Generator[None, None, None]:
    """Play sound, and yield after each block. Closing this drops what the device has not yet played."""
    with _stream("output", name, rate, latency=_LATENCY) as stream:
        own_rate = int(stream.samplerate)
        size = stream.blocksize
        # Silence pushes the end out of the device's buffer, which closing would drop.
        sound = np.pad(resampled(samples, rate, own_rate), (0, int((stream.latency + _LATENCY) * own_rate)))
        position = 0
        was_paused = False
        while position < len(sound):
            if (must_pause := is_paused()) and not was_paused:
                stream.abort()
                stream.start()
                position = max(position - int((stream.latency + _REPEATED_SECONDS) * own_rate), 0)
            block = sound[position : position + size] * np.float32(0 if must_pause else gain())
            position += 0 if must_pause else size
            was_paused = must_pause
            stream.write(np.repeat(block[:, None], stream.channels, axis=1))
            yield
