"""The recognisers, as the server sees them."""

import base64
import io
import tempfile
import wave
from collections.abc import Callable
from typing import Any, Protocol

import trio

from zerotui.audio import setup
from zerotui.core.options import Settings
from zerotui.core.paths import Paths
from zerotui.core.workers import Worker
from zerotui.llm.choosing import Choice
from zerotui.voice import choosing
from zerotui.voice.hallucinations import is_hallucination
from zerotui.voice.segmenter import RATE, Utterance

WORKER = "zerotui.voice.workers.recognition"
Show = Callable[[str], None]

_MAX_FEED = RATE  # bytes, so that text keeps coming while vosk catches up
_WORTH_GUESSING_SECONDS = 2.0


class Recognizer(Protocol):
    async def load(self) -> None: ...

    async def follow(self, utterance: Utterance, show: Show) -> str:
        """Show the text so far while it is spoken, and return the whole."""

    async def transcribe(self, path: str, language: str = "") -> str:
        """``language`` stands in for the setting."""


def pause_seconds(settings: Settings) -> float:
    """Whisper works through the pause, so a longer one delays it little."""
    return (settings.voice_pause_ms or (500 if settings.voice_recognizer == "vosk" else 900)) / 1000


def choose(settings: Settings, paths: Paths, worker: Worker, names: list[str]) -> Recognizer:
    """``names`` are words to expect. Blocks."""
    engine, language = settings.voice_recognizer, settings.voice_language
    setup.require_engine(engine)
    if engine == "openai":
        choice = choosing.endpoint(
            paths, "voice_base_url", settings.voice_base_url, settings.voice_model, "whisper-1"
        )
        return _Endpoint(worker, choice, language, names)
    model = [engine, str(setup.find_model(engine, settings, paths)), settings.voice_compute]
    kind = _Whisper if engine == "whisper" else _Vosk
    return kind(worker, {"model": model, "language": language, "names": names})


class _Local:
    def __init__(self, worker: Worker, request: dict[str, Any]) -> None:
        self._worker = worker
        self._request = request

    async def _call(self, do: str, **fields: object) -> str:
        return str(await self._worker.call({**self._request, "do": do, **fields}))

    async def _hear(self, audio: bytearray, **fields: object) -> str:
        return await self._call("hear", pcm=base64.b64encode(audio).decode(), **fields)

    async def load(self) -> None:
        await self._call("load")

    async def transcribe(self, path: str, language: str = "") -> str:
        return await self._call("transcribe", path=path, language=language or self._request["language"])


class _Whisper(_Local):
    _is_quick = True  # as the last pass was, on this machine

    async def follow(self, utterance: Utterance, show: Show) -> str:
        """It starts at each rest, in case that is the end. A slow pass would hold up the one that counts."""
        heard, text = 0, ""
        while True:
            is_due = utterance.is_over or (utterance.is_resting and _Whisper._is_quick)
            if is_due and heard < len(utterance.audio):
                heard, started = len(utterance.audio), trio.current_time()
                show(text := await self._hear(utterance.audio))
                _Whisper._is_quick = trio.current_time() - started < _WORTH_GUESSING_SECONDS
            elif utterance.is_over:
                return text
            else:
                await utterance.changed.wait()


class _Vosk(_Local):
    async def follow(self, utterance: Utterance, show: Show) -> str:
        heard = 0
        while True:
            while heard == len(utterance.audio) and not utterance.is_over:
                await utterance.changed.wait()
            is_first, piece = not heard, utterance.audio[heard : heard + _MAX_FEED]
            heard += len(piece)
            is_last = utterance.is_over and heard == len(utterance.audio)
            text = await self._hear(piece, is_first=is_first, is_last=is_last)
            if is_last:
                return text
            show(text)


class _Endpoint:
    def __init__(self, worker: Worker, choice: Choice, language: str, names: list[str]) -> None:
        self._worker = worker
        self._choice = choice
        self._language = language
        self._names = names

    async def load(self) -> None:
        await trio.lowlevel.checkpoint()

    async def _send(self, wav: bytes, language: str = "") -> str:
        from zerotui.voice import endpoints

        text = await endpoints.transcribe(self._choice, wav, language or self._language, self._names)
        return "" if is_hallucination(text, hot_words=self._names) else text

    async def follow(self, utterance: Utterance, show: Show) -> str:
        while not utterance.is_over:
            await utterance.changed.wait()
        with wave.open(file := io.BytesIO(), "wb") as wav:
            wav.setparams((1, 2, RATE, 0, "NONE", ""))
            wav.writeframes(utterance.audio)
        return await self._send(file.getvalue())

    async def transcribe(self, path: str, language: str = "") -> str:
        with tempfile.TemporaryDirectory(prefix="zerotui-") as folder:
            pieces = await self._worker.call({"do": "split", "path": path, "folder": folder})
            texts = [await self._send(await trio.Path(piece).read_bytes(), language) for piece in pieces]
        return " ".join(filter(None, texts))
