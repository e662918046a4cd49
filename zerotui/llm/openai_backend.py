"""This back end serves any OpenAI-compatible endpoint, by streamed completions with native tool calls."""

import email.utils
import json
import math
import re
import time
from contextlib import suppress
from typing import Any

import httpx2
import trio

from zerotui.errors import ZerotuiError
from zerotui.llm import http_client, openai_request
from zerotui.llm.chat_types import Completion, Prompt, ReplyListener, TooLongError, TransientError
from zerotui.llm.model_choice import ModelChoice
from zerotui.llm.openai_reply import ReplyBuilder, error_in
from zerotui.text.strings import one_line

_TRANSIENT = (408, 429, 500, 502, 503, 504, 529)
_READ_SECONDS = 180  # a local server may load its model first
_MAX_BODY = 4 << 20
_TOP_TOKENS = 10
_is_too_long = re.compile(r"context.(length|size|window)|too (long|many tokens)|maximum context", re.I).search
_is_out_of_credit = re.compile(r"insufficient.quota|billing|credit", re.I).search
# Fields that some endpoints refuse, and what to send in their place.
_OPTIONAL = {
    "max_tokens": "max_completion_tokens",
    "temperature": None,
    "stream_options": None,
    "logprobs": None,
}


class OpenAiBackend:
    """This back end sends prompts to one model at an OpenAI-compatible address."""

    has_native_calls = True
    room = 16_000
    context: int | None = None

    def __init__(self, choice: ModelChoice, complained_of: set[str]) -> None:
        """``complained_of`` collects the fields that the endpoint's errors have named, for this model."""
        self._choice = choice
        self._complained_of = complained_of
        self._name = choice.host
        self._headers = {"Authorization": f"Bearer {choice.key}"} if choice.key else {}

    async def names(self) -> list[str]:
        listed = await http_client.fetch_json(self._choice.base_url + "/models", self._headers)
        try:
            entries = listed["data"] if isinstance(listed, dict) else listed
            return sorted(str(each["id"]) for each in entries)
        except (KeyError, TypeError):
            raise ZerotuiError(f"{self._name} does not list its models as OpenAI's API does.") from None

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion:
        url = self._choice.base_url + "/chat/completions"
        headers = self._headers | {"Content-Type": "application/json"}
        try:
            async with await trio.to_thread.run_sync(http_client.client, url, _READ_SECONDS) as client:
                while True:
                    body = json.dumps(self.payload(prompt), ensure_ascii=False).encode(errors="replace")
                    async with client.stream("POST", url, content=body, headers=headers) as response:
                        if response.status_code == 200:
                            return await self._read(response, ReplyBuilder(prompt, listener))
                        if failure := self._failure(response, await _whole(response)):
                            raise failure
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise ZerotuiError(
                f"Cannot reach {self._name}: {http_client.cause(error)}. Check that it runs, and its address."
            ) from None
        except httpx2.HTTPError as error:
            cause = http_client.cause(error)
            raise TransientError(f"The answer from {self._name} broke off: {cause}.") from None

    def payload(self, prompt: Prompt) -> dict[str, Any]:
        # DeepSeek refuses messages without thoughts, and others refuse those with them.
        wants_thoughts = openai_request.THOUGHTS in self._complained_of
        body: dict[str, Any] = {
            "messages": openai_request.messages_of(prompt, with_thoughts=wants_thoughts),
            "stream": prompt.streams,
            "temperature": prompt.temperature,
            "max_tokens": prompt.max_tokens,
        }
        if prompt.streams:
            body["stream_options"] = {"include_usage": True}
        if prompt.weighs and "logprobs" not in self._complained_of:
            body |= {"logprobs": True, "top_logprobs": _TOP_TOKENS}
        if self._choice.model:
            body["model"] = self._choice.model
        if tools := openai_request.tools_of(prompt):
            body["tools"] = tools
        for name in self._complained_of & body.keys():
            value = body.pop(name)
            if substitute := _OPTIONAL[name]:
                body[substitute] = value
        return body

    async def _read(self, response: httpx2.Response, reply: ReplyBuilder) -> Completion:
        try:
            if "text/event-stream" not in response.headers.get("content-type", "").lower():
                reply.add(await _whole(response))
                return reply.completion()
            async for event in httpx2.EventSource(response):
                if event.data.strip() == "[DONE]":
                    return reply.completion()
                if event.data and not reply.add(event.data):
                    break
        except ValueError:
            raise ZerotuiError(
                f"{self._name} did not answer as an OpenAI-compatible endpoint. Does the address need /v1?"
            ) from None
        except TransientError as error:
            raise TransientError(f"{self._name} failed as it answered: {self._quoted(str(error))}") from None
        if not reply.is_finished:
            raise TransientError(f"The answer from {self._name} broke off.")
        return reply.completion()

    def _quoted(self, words: str) -> str:
        return one_line(" ".join(self._choice.redact(words).split()), 300).rstrip(".") + "."

    def _failure(self, response: httpx2.Response, body: str) -> Exception | None:
        """Return the error, or None if the endpoint has complained of a field that can be changed."""
        status = response.status_code
        words = error_in(body) or response.reason_phrase or "no reason given"
        said = f"{self._name} answered {status}: {self._quoted(words)}"
        if status in (400, 413, 422, 500) and _is_too_long(words):
            return TooLongError(f"{said} Shorten the request, or give the model more context.")
        # A mere rate limit may point to the page for billing too, but it says when to come back.
        pause = _retry_after(response.headers)
        if status in _TRANSIENT and (pause is not None or not _is_out_of_credit(body)):
            return TransientError(said, pause)
        named = {name for name in (*_OPTIONAL, openai_request.THOUGHTS) if name in body}
        if status in (400, 403, 422) and named - self._complained_of:
            self._complained_of |= named
            return None
        if status in (401, 403):
            remedy = "Check the key" if self._choice.key else "It needs a key"
            remedy += f": set LLM_API_KEY, or run `zerotui models key {self._name}`."
        elif not self._choice.model and "model" in words.lower():
            remedy = "Name a model with LLM_MODEL_NAME or the setting llm_model."
        elif status == 404 or response.is_redirect:
            remedy = "Check the model's name, and the address, which often ends in /v1."
        else:
            remedy = "Use a model that supports tool calls." if "tool" in words.lower() else ""
        return ZerotuiError(f"{said} {remedy}".strip())


async def _whole(response: httpx2.Response) -> str:
    return (await http_client.read_body(response, _MAX_BODY)).decode(response.encoding or "utf-8", "replace")


def _retry_after(headers: httpx2.Headers) -> float | None:
    """Return the seconds that Retry-After asks for. It is given in seconds or as a date."""
    given = headers.get("retry-after", "")
    for read in (float, lambda date: email.utils.parsedate_to_datetime(date).timestamp() - time.time()):
        with suppress(ValueError, OverflowError):
            if math.isfinite(seconds := read(given)):
                return max(seconds, 0)
    return None
