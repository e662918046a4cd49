"""These are the speech recognisers, as the server sees them."""

import base64
from collections.abc import Callable
from typing import Protocol

import trio

from zerotui.audio import engine_requirements
from zerotui.config.settings import Settings
from zerotui.features.voice import operations
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.utterance_segmenter import RATE, Utterance
from zerotui.platform.paths import Paths
from zerotui.runtime.workers import Worker

WORKER = "zerotui.features.voice.workers.recognition"
ShowPartial = Callable[[str], None]

_MAX_FEED = RATE  # bytes, so that text keeps coming while vosk catches up
_WORTH_GUESSING_SECONDS = 2.0


class Recognizer(Protocol):
    """A recogniser turns an utterance or a sound file into text."""

    async def load(self) -> None: ...

    async def follow(self, utterance: Utterance, show: ShowPartial) -> str:
        """Show the text so far while it is spoken, and return the whole."""

    async def transcribe(self, path: str, language: str = "") -> str:
        """Return the text of a sound file. ``language`` stands in for the setting."""


def pause_seconds(voice: VoiceSettings) -> float:
    """Return the pause that ends an utterance. Whisper works through it, so a longer one delays it little."""
    return (voice.voice_pause_ms or (500 if voice.voice_recognizer == "vosk" else 900)) / 1000


def choose(settings: Settings, paths: Paths, worker: Worker, names: list[str]) -> Recognizer:
    """Return the recogniser that the settings name. ``names`` are words to expect. This call blocks."""
    voice = settings.of(VoiceSettings)
    engine = voice.voice_recognizer
    engine_requirements.require_engine(engine)
    if engine == "openai":
        from zerotui.features.voice import openai_endpoint  # slow to import

        return openai_endpoint.EndpointRecognizer(voice, paths, worker, names)
    model = [engine, str(engine_requirements.find_model(engine, settings, paths)), voice.voice_compute]
    kind = _Whisper if engine == "whisper" else _Vosk
    return kind(worker, {"model": model, "language": voice.voice_language, "names": names})


class _LocalRecognizer:
    def __init__(self, worker: Worker, choice: operations.RecognizerChoice) -> None:
        self._worker = worker
        self._choice = choice

    async def _hear(self, audio: bytearray, *, is_first: bool = True, is_last: bool = True) -> str:
        pcm = base64.b64encode(audio).decode()
        request = operations.HearRequest(**self._choice, pcm=pcm, is_first=is_first, is_last=is_last)
        return await self._worker.run(operations.HEAR, request)

    async def load(self) -> None:
        await self._worker.run(operations.LOAD, self._choice)

    async def transcribe(self, path: str, language: str = "") -> str:
        request = operations.TranscribeRequest(**self._choice, path=path)
        request["language"] = language or request["language"]
        return await self._worker.run(operations.TRANSCRIBE, request)


class _Whisper(_LocalRecognizer):
    _is_quick = True  # as the last pass was, on this machine

    async def follow(self, utterance: Utterance, show: ShowPartial) -> str:
        """Transcribe at each rest, in case that is the end.

        A slow machine does not, since its pass would hold up the one that counts.
        """
        heard = 0
        text = ""
        while True:
            is_due = utterance.is_over or (utterance.is_resting and _Whisper._is_quick)
            if is_due and heard < len(utterance.audio):
                heard = len(utterance.audio)
                started = trio.current_time()
                text = await self._hear(utterance.audio)
                show(text)
                _Whisper._is_quick = trio.current_time() - started < _WORTH_GUESSING_SECONDS
            elif utterance.is_over:
                return text
            else:
                await utterance.changed.wait()


class _Vosk(_LocalRecognizer):
    async def follow(self, utterance: Utterance, show: ShowPartial) -> str:
        heard = 0
        while True:
            while heard == len(utterance.audio) and not utterance.is_over:
                await utterance.changed.wait()
            piece = utterance.audio[heard : heard + _MAX_FEED]
            is_first = not heard
            heard += len(piece)
            is_last = utterance.is_over and heard == len(utterance.audio)
            text = await self._hear(piece, is_first=is_first, is_last=is_last)
            if is_last:
                return text
            show(text)
