"""This module hears and speaks for the watch, with voice's recogniser and engine, and no sound device."""

import os
import re
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import trio

from zerotui.config.config_file import Config
from zerotui.errors import ZerotuiError
from zerotui.features.voice.service import Voice
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.spoken_sentences import sentences
from zerotui.features.wearable import protocol
from zerotui.features.wearable.protocol import WatchRequest
from zerotui.features.wearable.watch_link import WatchLink

_MAX_SPOKEN = 20 * protocol.SPEECH_SECONDS  # characters, which is more than any voice gets through
_LATE_SECONDS = 5
_is_language = re.compile("[a-z]{2,3}").fullmatch
_is_supertonics = re.compile("[FM][1-5]").fullmatch  # the watch offers only these voices


@contextmanager
def _scratch() -> Iterator[str]:
    try:
        with tempfile.TemporaryDirectory(prefix="zerotui-", ignore_cleanup_errors=True) as folder:
            yield folder
    except OSError as error:
        raise ZerotuiError(f"Cannot keep sound in a temporary folder: {error}. Make room there.") from None


async def _obstacle(choice: Awaitable[object]) -> str | None:
    try:
        await choice
    except ZerotuiError as error:
        return str(error)
    return None


@dataclass(eq=False)
class WatchSpeech:
    """Watch speech turns a question's sound into text, and an answer's text into sound."""

    _voice: Voice
    _config: Config

    async def why_cannot_hear(self) -> str | None:
        return await _obstacle(self._voice.file_recognizer())

    async def why_cannot_speak(self) -> str | None:
        return await _obstacle(self._voice.speaker.synthesizer())

    async def hear(self, link: WatchLink, asked: WatchRequest, ended: trio.Event) -> str:
        """Return a spoken question's text.

        The model loads while the person speaks. An end that is lost holds it up for only a minute.
        """
        recognizer = await self._voice.file_recognizer()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(recognizer.load)
            await link.write(protocol.stage(asked.id, "rec"))
            with trio.move_on_after(protocol.CAPTURE_SECONDS + _LATE_SECONDS):
                await ended.wait()
            await link.write(protocol.stage(asked.id, "stt"))
        with _scratch() as folder:
            path = os.path.join(folder, "question.wav")
            await link.save_capture(asked.id, path)
            text = await recognizer.transcribe(path, asked.lang if _is_language(asked.lang) else "")
        if not text.strip():
            raise ZerotuiError("I heard no words. Hold the button, and speak again.")
        await link.write(protocol.stage(asked.id, "stt", text))
        return text

    async def say(self, link: WatchLink, question: int, text: str, voice: str = "") -> None:
        """Speak a text's first sentences on the watch, if it has any."""
        is_known = self._config.of(VoiceSettings).speech_engine == "supertonic" and _is_supertonics(voice)
        found = await trio.to_thread.run_sync(sentences, protocol.shown(text))
        count = sum(length <= _MAX_SPOKEN for length in accumulate(map(len, found)))
        with _scratch() as folder:
            files = [
                await self._voice.speaker.make(sentence, folder, number, voice if is_known else "")
                for number, sentence in enumerate(found[:count])
            ]
            if files:
                await link.speak(question, files)
