"""Transcription and speech by an OpenAI-compatible endpoint. It is slow to import."""

import json
from collections.abc import Sequence
from typing import Any

import httpx2
import trio

from zerotui.core.errors import ZerotuiError
from zerotui.core.text import one_line
from zerotui.llm import web
from zerotui.llm.choosing import Choice
from zerotui.llm.chunks import error_in

_READ_SECONDS = 120
_MAX_BODY = 32 << 20


async def _post(choice: Choice, route: str, settings: str, **content: Any) -> bytes:
    url = choice.base_url + route
    headers = {"Authorization": f"Bearer {choice.key}"} if choice.key else {}
    try:
        async with (
            await trio.to_thread.run_sync(web.client, url, _READ_SECONDS) as client,
            client.stream("POST", url, headers=headers, **content) as response,
        ):
            body = await web.read_body(response, _MAX_BODY)
    except httpx2.HTTPError as error:
        raise ZerotuiError(
            f"Cannot reach {choice.host}: {web.cause(error)}. Check that it runs, and its address."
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


async def transcribe(choice: Choice, wav: bytes, language: str, names: Sequence[str]) -> str:
    fields = {"model": choice.model, "language": language.removeprefix("auto"), "prompt": ", ".join(names)}
    body = await _post(
        choice,
        "/audio/transcriptions",
        "voice_base_url and voice_model",
        data={"response_format": "json"} | {name: value for name, value in fields.items() if value},
        files={"file": ("speech.wav", wav, "audio/wav")},
    )
    try:
        return " ".join(json.loads(body)["text"].split())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ZerotuiError(f"{choice.host} did not answer with a transcript. Check voice_base_url.") from None


async def speak(choice: Choice, text: str, voice: str) -> bytes:
    request = {"model": choice.model, "input": text, "voice": voice or "alloy", "response_format": "wav"}
    body = await _post(
        choice, "/audio/speech", "speech_base_url, speech_model and speech_voice", json=request
    )
    if body.lstrip()[:1] in (b"", b"<", b"{"):
        raise ZerotuiError(f"{choice.host} did not answer with sound. Check speech_base_url.")
    return body
