"""This worker turns a sentence into a sound file, with pyttsx3, Piper or Supertonic."""

import os
import re
import tempfile
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from zerotui.audio import native_models, samples
from zerotui.audio.samples import Samples
from zerotui.errors import ZerotuiError
from zerotui.features.voice.operations import JOIN, SYNTHESIZE, JoinRequest, SynthesizeRequest
from zerotui.runtime.worker_main import serve
from zerotui.text.strings import suggestion

_PATIENCE_SECONDS = 10
_GAP_SECONDS = 0.15
_ADVICE = "Check speech_model, or remove the model and pull it again."
_is_korean = re.compile("[가-힣]").search


def _unknown_voice(voice: str, known: list[str]) -> ZerotuiError:
    hint = suggestion(voice, known)
    return ZerotuiError(f"There is no voice {voice!r}. Change speech_voice. {hint}".strip())


class _SystemVoices:
    """pyttsx3 drives espeak-ng on Linux, SAPI on Windows, and macOS's own voices."""

    def __init__(self) -> None:
        import pyttsx3

        remedy = "Install espeak-ng, or choose another speech_engine."
        with native_models.explained_errors("the system's voices", remedy):
            self._engine = pyttsx3.init()
        self._finished = threading.Event()
        self._engine.connect("finished-utterance", lambda **_: self._finished.set())
        self._default = self._engine.getProperty("voice")
        self._voices = self._engine.getProperty("voices")

    def _find(self, wanted: str) -> Any:
        """Find a voice by its id, language or name, or else by a part of one."""
        names = {
            each.id: [str(n).casefold() for n in (each.id, *each.languages, each.name)]
            for each in self._voices
        }
        whole = (voice for voice, known in names.items() if wanted in known)
        word = re.compile(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])").search
        return next(whole, None) or next((v for v, known in names.items() if any(map(word, known))), None)

    def speak(self, text: str, voice: str) -> tuple[Samples, int]:
        chosen = self._find(voice.casefold()) if voice else _is_korean(text) and self._find("ko")
        if voice and not chosen:
            raise _unknown_voice(voice, [each.name for each in self._voices])
        if chosen or self._default:
            self._engine.setProperty("voice", chosen or self._default)
        with tempfile.TemporaryDirectory() as folder:
            self._finished.clear()
            path = os.path.join(folder, "speech.wav")
            self._engine.save_to_file(text, path)
            self._engine.runAndWait()
            self._finished.wait(_PATIENCE_SECONDS)  # that can return before the file is written
            rate = samples.rate_of(path)
            return samples.read(path, rate), rate


class _Piper:
    def __init__(self, path: Path) -> None:
        from piper import PiperVoice

        self._model = PiperVoice.load(next(path.glob("*.onnx"), path) if path.is_dir() else path)

    def speak(self, text: str, voice: str) -> tuple[Samples, int]:
        from piper import SynthesisConfig

        config = self._model.config
        speakers = {name.casefold(): number for name, number in config.speaker_id_map.items()}
        if voice and speakers and voice.casefold() not in speakers:
            raise _unknown_voice(voice, list(config.speaker_id_map))
        chunks = self._model.synthesize(text, SynthesisConfig(speaker_id=speakers.get(voice.casefold())))
        parts = [np.zeros(0, np.float32), *(chunk.audio_float_array for chunk in chunks)]
        return np.concatenate(parts), config.sample_rate


class _Supertonic:
    def __init__(self, path: Path) -> None:
        from supertonic import TTS

        folder = path if path.is_dir() else path.parents[1]
        if not (folder / "onnx" / "tts.json").exists():
            raise ZerotuiError(f"{folder} is no Supertonic model: it lacks onnx/tts.json. {_ADVICE}")
        self._model = TTS(
            "supertonic-3", folder, auto_download=False, intra_op_num_threads=native_models.THREADS
        )

    def speak(self, text: str, voice: str) -> tuple[Samples, int]:
        model = self._model
        name = voice.upper() or "F1"
        if name not in model.voice_style_names:
            raise _unknown_voice(name, model.voice_style_names)
        for character in model.model.text_processor.validate_text(text)[1]:  # it refuses a text with any
            text = text.replace(character, " ")
        language = "en" if text.isascii() else None
        if _is_korean(text):
            language = "ko"
        sound, _ = model.synthesize(text.strip() or ".", model.get_voice_style(name), lang=language)
        return np.asarray(sound[0], np.float32), model.sample_rate


@lru_cache(1)
def _engine(name: str, path: str) -> _SystemVoices | _Piper | _Supertonic:
    if name == "pyttsx3":
        return _SystemVoices()
    return _Piper(Path(path)) if name == "piper" else _Supertonic(Path(path))


def _join(request: JoinRequest) -> None:
    rate = samples.rate_of(request["files"][0])
    gap = (0, int(_GAP_SECONDS * rate))
    clips = [np.pad(samples.read(file, rate), gap) for file in request["files"]]
    samples.write(request["path"], np.concatenate(clips), rate)


def synthesize(request: SynthesizeRequest) -> None:
    name, path = request["model"]
    with native_models.explained_errors(path or name, _ADVICE):
        sound = _engine(name, path).speak(request["text"], request["voice"])
    samples.write(request["path"], *sound)


if __name__ == "__main__":
    native_models.stay_offline()
    serve(SYNTHESIZE.answered_by(synthesize), JOIN.answered_by(_join))
