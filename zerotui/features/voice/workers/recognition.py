"""This worker turns speech into text, with faster-whisper or vosk."""

import base64
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from zerotui.audio import native_models, samples
from zerotui.audio.samples import RATE, Samples
from zerotui.errors import ZerotuiError
from zerotui.features.voice import operations
from zerotui.features.voice.operations import HearRequest, RecognizerChoice, SplitRequest, TranscribeRequest
from zerotui.features.voice.whisper_hallucinations import is_hallucination
from zerotui.llm import catalog
from zerotui.runtime.worker_main import serve

Steps = Generator[None, None, str]

_PIECE_SECONDS = 600  # as WAV, 19 MB. OpenAI takes 25
_TOKENS_A_SECOND, _MAX_TOKENS = 20, 220  # so that a loop ends soon, and hot words still fit
_ADVICE = "Check voice_model, or remove the model and pull it again."


def _unpack(file: Path, fill: Callable[[Path, Path], None]) -> Path:
    """Return the folder that ``fill`` makes from a file. It is made once, and whole or not at all."""
    if not (target := catalog.unpacked(file)).exists():
        with tempfile.TemporaryDirectory(prefix=".", dir=file.parent) as scratch:
            (made := Path(scratch, "model")).mkdir()
            fill(file, made)
            with suppress(OSError):  # another worker was quicker
                made.rename(target)
    return target


class _Whisper:
    def __init__(self, path: Path, compute: str) -> None:
        import ctranslate2

        from zerotui.features.voice.workers.whisper_converter import convert

        folder = path if path.is_dir() else path.parent
        for needed in (["tokenizer.json"], ["model.bin", "model.safetensors"]):
            if not any((folder / name).exists() for name in needed):
                raise ZerotuiError(f"{folder} is no Whisper model: it lacks {needed[0]}. {_ADVICE}")
        if not (folder / "model.bin").exists():
            folder = _unpack(folder / "model.safetensors", convert)
        if compute == "cuda":
            remedy = "It needs cuBLAS and cuDNN for CUDA 12. Or set voice_compute to cpu."
            with native_models.explained_errors("CUDA", remedy):
                self._load(folder, "cuda")
            return
        if compute == "auto" and ctranslate2.get_cuda_device_count():
            with suppress(RuntimeError, ValueError):
                self._load(folder, "cuda")
                return
        self._load(folder, "cpu")

    def _load(self, folder: Path, device: str) -> None:
        from faster_whisper import WhisperModel

        kind = "int8" if device == "cpu" else "auto"
        self._model = WhisperModel(str(folder), device, compute_type=kind, cpu_threads=native_models.THREADS)
        if device == "cuda":  # its libraries are first missed here
            list(self._model.transcribe(np.zeros(RATE, np.float32), language="en", max_new_tokens=1)[0])

    def check(self, language: str) -> None:
        if language != "auto" and language not in self._model.supported_languages:
            raise ZerotuiError(f"This Whisper model does not know {language!r}. Change voice_language.")

    def _decode(self, sound: Samples, request: RecognizerChoice, **options: object) -> Steps:
        language, names = request["language"], request["names"]
        self.check(language)
        segments, _ = self._model.transcribe(
            sound,
            # With a language to start from, finding the real one takes no pass of its own.
            language="en" if language == "auto" else language,
            multilingual=language == "auto",
            hotwords=f"{', '.join(names)}." if names else None,
            condition_on_previous_text=False,
            **options,
        )
        kept = []
        for segment in segments:
            if not is_hallucination(segment.text, segment.no_speech_prob, names):
                kept.append(segment.text)
            yield
        return " ".join("".join(kept).split())

    def hear(self, request: HearRequest) -> Steps:
        sound = samples.from_base64(request["pcm"])
        tokens = min(_TOKENS_A_SECOND * (1 + len(sound) // RATE), _MAX_TOKENS)
        return self._decode(
            sound, request, beam_size=1, temperature=0, without_timestamps=True, max_new_tokens=tokens
        )

    def transcribe(self, sound: Samples, request: RecognizerChoice) -> Steps:
        return self._decode(sound, request, vad_filter=True)


class _Vosk:
    def __init__(self, path: Path) -> None:
        import vosk

        if path.suffix.lower() == ".zip":
            path = _unpack(path, lambda file, folder: shutil.unpack_archive(file, folder, "zip"))
        vosk.SetLogLevel(-1)
        self._recognizer = vosk.KaldiRecognizer(vosk.Model(str(_vosk_root(path))), RATE)
        self._said: list[str] = []

    def _feed(self, pcm: bytes, *, is_first: bool, is_last: bool) -> str:
        """Return all the text so far."""
        recognizer = self._recognizer
        guess = ""
        if is_first:
            recognizer.Reset()
            self._said.clear()
        if pcm and recognizer.AcceptWaveform(pcm):
            self._said.append(json.loads(recognizer.Result())["text"])
        elif not is_last:
            guess = json.loads(recognizer.PartialResult())["partial"]
        if is_last:
            self._said.append(json.loads(recognizer.FinalResult())["text"])
        return " ".join(re.sub(r"\[\w+]|<\w+>", "", " ".join([*self._said, guess])).split())  # such as [unk]

    def hear(self, request: HearRequest) -> Steps:
        yield
        pcm = base64.b64decode(request["pcm"])
        return self._feed(pcm, is_first=request["is_first"], is_last=request["is_last"])

    def transcribe(self, sound: Samples, request: RecognizerChoice) -> Steps:
        for start in range(0, len(sound) + 1, RATE // 4):
            self._feed(samples.to_pcm(sound[start : start + RATE // 4]), is_first=not start, is_last=False)
            yield
        return self._feed(b"", is_first=False, is_last=True)


def _vosk_root(path: Path) -> Path:
    """Find the model. An archive holds one folder, which people name as often as the folder around it."""
    for folder in (path, *path.glob("*/")):
        if (folder / "am" / "final.mdl").exists() or (folder / "final.mdl").exists():
            return folder
    raise ZerotuiError(f"{path} is no vosk model: it lacks am/final.mdl. {_ADVICE}")


@lru_cache(1)
def _engine(name: str, path: str, compute: str) -> _Whisper | _Vosk:
    with native_models.explained_errors(path, _ADVICE):
        return _Whisper(Path(path), compute) if name == "whisper" else _Vosk(Path(path))


def _split(request: SplitRequest) -> Generator[None, None, list[str]]:
    """Cut a file for an endpoint, each time at the quietest tenth of a second near the limit."""
    sound = samples.read(request["path"])
    pieces: list[str] = []
    limit, near = _PIECE_SECONDS * RATE, 10 * RATE
    while len(sound):
        cut = len(sound)
        if cut > limit:
            tenths = np.abs(sound[limit - near : limit]).reshape(-1, RATE // 10).mean(axis=1)
            cut = limit - near + int(tenths.argmin()) * RATE // 10
        pieces.append(os.path.join(request["folder"], f"{len(pieces)}.wav"))
        samples.write(pieces[-1], sound[:cut], RATE)
        sound = sound[cut:]
        yield
    return pieces


def _load(request: RecognizerChoice) -> None:
    if isinstance(engine := _engine(*request["model"]), _Whisper):
        engine.check(request["language"])


def _transcribe(request: TranscribeRequest) -> Steps:
    sound = samples.read(request["path"])
    return _engine(*request["model"]).transcribe(sound, request)


if __name__ == "__main__":
    native_models.stay_offline()
    serve(
        operations.LOAD.answered_by(_load),
        operations.HEAR.streamed_by(lambda request: _engine(*request["model"]).hear(request)),
        operations.TRANSCRIBE.streamed_by(_transcribe),
        operations.SPLIT.streamed_by(_split),
    )
