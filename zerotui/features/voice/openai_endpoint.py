"""This module transcribes and speaks through an OpenAI-compatible endpoint. It is slow to import."""

import io
import json
import tempfile
import wave
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2
import trio

from zerotui.errors import ZerotuiError
from zerotui.features.voice.operations import SPLIT, SplitRequest
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.utterance_segmenter import RATE, Utterance
from zerotui.features.voice.whisper_hallucinations import is_hallucination
from zerotui.llm import api_keys, catalog, http_client
from zerotui.llm.model_choice import ModelChoice, checked_address, checked_key
from zerotui.llm.openai_reply import error_in
from zerotui.platform.paths import Paths
from zerotui.runtime.workers import Worker
from zerotui.text.strings import one_line

_READ_SECONDS = 120
_MAX_BODY = 32 << 20


def choose(paths: Paths, setting: str, address: str, model: str, usual_model: str) -> ModelChoice:
    """Check an endpoint's address, and find the key kept for it, which is never AI mode's. This blocks."""
    if not address.strip():
        raise ZerotuiError(f"No endpoint is set. Set {setting} to one, such as https://api.openai.com/v1.")
    address = checked_address(address.strip(), setting).partition("/audio/")[0]
    # A pulled model's name is left over from another engine.
    model = usual_model if model.strip().lower() in ("", *catalog.known()) else model.strip()
    key = checked_key(api_keys.key_for(paths.keys, urlsplit(address).netloc))
    return ModelChoice("openai", model, base_url=address, key=key)


async def _post(choice: ModelChoice, route: str, settings: str, **content: Any) -> bytes:
    url = choice.base_url + route
    headers = {"Authorization": f"Bearer {choice.key}"} if choice.key else {}
    try:
        async with (
            await trio.to_thread.run_sync(http_client.client, url, _READ_SECONDS) as client,
            client.stream("POST", url, headers=headers, **content) as response,
        ):
            body = await http_client.read_body(response, _MAX_BODY)
    except httpx2.HTTPError as error:
        raise ZerotuiError(
            f"Cannot reach {choice.host}: {http_client.cause(error)}. Check that it runs, and its address."
        ) from None
    if len(body) > _MAX_BODY:
        raise ZerotuiError(f"{choice.host} answered with over {_MAX_BODY >> 20} MB. Check {settings}.")
    if (status := response.status_code) == 200:
        return body
    words = choice.redact(error_in(body.decode(errors="replace"))) or response.reason_phrase
    remedy = "Try again later." if status == 429 or status >= 500 else f"Check {settings}."
    if status in (401, 403):
        remedy = f"Run `zerotui models key {choice.host}`."
    raise ZerotuiError(f"{choice.host} answered {status}: {one_line(words, 300).rstrip('.')}. {remedy}")


class EndpointRecognizer:
    """This recogniser posts sound to an endpoint. Its worker only cuts files into pieces."""

    def __init__(self, voice: VoiceSettings, paths: Paths, worker: Worker, names: list[str]) -> None:
        self._choice = choose(paths, "voice_base_url", voice.voice_base_url, voice.voice_model, "whisper-1")
        self._language = voice.voice_language
        self._worker = worker
        self._names = names

    async def load(self) -> None:
        await trio.lowlevel.checkpoint()

    async def follow(self, utterance: Utterance, show: Callable[[str], None]) -> str:
        await utterance.changed.until(lambda: utterance.is_over)
        file = io.BytesIO()
        with wave.open(file, "wb") as wav:
            wav.setparams((1, 2, RATE, 0, "NONE", ""))
            wav.writeframes(utterance.audio)
        return await self._send(file.getvalue())

    async def transcribe(self, path: str, language: str = "") -> str:
        with tempfile.TemporaryDirectory(prefix="zerotui-") as folder:
            pieces = await self._worker.run(SPLIT, SplitRequest(path=path, folder=folder))
            texts = [await self._send(await trio.Path(piece).read_bytes(), language) for piece in pieces]
        return " ".join(filter(None, texts))

    async def _send(self, wav: bytes, language: str = "") -> str:
        language = (language or self._language).removeprefix("auto")
        fields = {"model": self._choice.model, "language": language, "prompt": ", ".join(self._names)}
        data = {"response_format": "json"} | {name: value for name, value in fields.items() if value}
        files = {"file": ("speech.wav", wav, "audio/wav")}
        settings = "voice_base_url and voice_model"
        body = await _post(self._choice, "/audio/transcriptions", settings, data=data, files=files)
        try:
            text = " ".join(json.loads(body)["text"].split())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            host = self._choice.host
            raise ZerotuiError(f"{host} did not answer with a transcript. Check voice_base_url.") from None
        return "" if is_hallucination(text, hot_words=self._names) else text


async def speak(choice: ModelChoice, voice: str, text: str, path: str) -> None:
    request = {"model": choice.model, "input": text, "voice": voice or "alloy", "response_format": "wav"}
    settings = "speech_base_url, speech_model and speech_voice"
    body = await _post(choice, "/audio/speech", settings, json=request)
    if body.lstrip()[:1] in (b"", b"<", b"{"):
        raise ZerotuiError(f"{choice.host} did not answer with sound. Check speech_base_url.")
    await trio.Path(path).write_bytes(body)
