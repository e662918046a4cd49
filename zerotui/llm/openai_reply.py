"""This module puts an OpenAI-style reply together from its chunks, with the liberties that servers take."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt

from zerotui.llm import chat_types
from zerotui.llm.chat_types import Completion, FunctionCall, Prompt, ReplyListener, TokenUsage, TransientError
from zerotui.text.strings import letters

_MAX_CHARACTERS_A_TOKEN = 12  # past this, the server is not heeding max_tokens
_THOUGHT = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class _CallPart(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()
    extra_content: Any = None


class _Delta(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    tool_calls: list[_CallPart] | None = None


class _Token(BaseModel):
    token: str = ""
    logprob: float | None = None
    top_logprobs: list["_Token"] | None = None


class _Tokens(BaseModel):
    content: list[_Token] | None = None


class _Alternative(BaseModel):
    logprobs: _Tokens | None = None
    delta: _Delta | None = None
    message: _Delta | None = None  # from a server that does not stream
    finish_reason: str | None = None


class _InputDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens_details: _InputDetails | None = None
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class _Chunk(BaseModel):
    choices: list[_Alternative] | None = None
    usage: _Usage | None = None
    error: Any = None


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra: Any = None


def error_in(body: str) -> str:
    """Return the words of an error, in any of the usual shapes."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return "" if body.lstrip().startswith("<") else body.strip()
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        else:
            found = found.get("error") or found.get("message") or found.get("detail") or found.get("msg")
    return str(found or "")


class ReplyBuilder:
    """A reply builder collects the chunks of one reply, and tells a listener as they come."""

    def __init__(self, prompt: Prompt, listener: ReplyListener) -> None:
        self.is_finished = False
        self._prompt = prompt
        self._listener = listener
        self._text = self._thought = ""
        self._calls: list[_PartialCall] = []
        self._usage = _Usage()
        self._tokens: list[_Token] = []
        self._size = 0
        self._is_cut = False

    def add(self, data: str) -> bool:
        """Take a chunk, and return whether to read on. Raise ``ValueError`` for what is no chunk."""
        chunk = _Chunk.model_validate_json(data)
        if chunk.error:
            raise TransientError(error_in(data))
        if not chunk.model_fields_set and '"object"' not in data and '"type"' not in data:
            raise ValueError(data)
        self._usage = chunk.usage or self._usage
        for alternative in (chunk.choices or ())[:1]:
            self._take(alternative.delta or alternative.message or _Delta())
            self._tokens += (alternative.logprobs or _Tokens()).content or ()
            self.is_finished |= bool(alternative.finish_reason)
            self._is_cut |= alternative.finish_reason == "length"
        if self._size > self._prompt.max_tokens * _MAX_CHARACTERS_A_TOKEN:
            self.is_finished = self._is_cut = True
            return False
        return True

    def _take(self, delta: _Delta) -> None:
        parts = delta.content or ""
        piece = parts if isinstance(parts, str) else "".join(str(part.get("text", "")) for part in parts)
        thought = str(delta.reasoning_content or delta.reasoning or "")
        self._text += piece
        self._thought += thought
        self._size += len(piece) + len(thought) + sum(map(self._take_call, delta.tool_calls or ()))
        if self._calls:  # in the form that llama.cpp's grammar gives a call
            call = self._calls[-1]
            self._listener.generating(f'{{"tool":{json.dumps(call.name)},"args":{call.arguments}')
        elif so_far := _THOUGHT.sub("", self._text):
            self._listener.generating(so_far)
        elif thought or piece:
            self._listener.thinking("reasoning")

    def _take_call(self, part: _CallPart) -> int:
        """Take a part of a tool call, and return its size.

        Some servers number every call 0, or not at all, so a new id starts a new call too.
        """
        same = (d for d in reversed(self._calls) if d.index == part.index and (part.id or d.id) == d.id)
        if (call := next(same, None)) is None:
            call = _PartialCall(part.index, part.id or "")
            self._calls.append(call)
        piece = "" if part.function.arguments is None else part.function.arguments
        if not isinstance(piece, str):
            piece = json.dumps(piece)
        call.name = call.name or part.function.name or ""
        call.extra = call.extra or part.extra_content
        call.arguments += piece
        return len(piece) + 1

    def completion(self) -> Completion:
        guess = chat_types.guess_usage(self._prompt, "." * self._size)
        told = self._usage
        cached = (told.prompt_tokens_details or _InputDetails()).cached_tokens or 0
        usage = TokenUsage(
            told.prompt_tokens or guess.input, told.completion_tokens or guess.output, cached, told.cost
        )
        calls = tuple(FunctionCall(d.name, d.arguments.strip() or "{}", d.id, d.extra) for d in self._calls)
        text = _THOUGHT.sub("", self._text).strip()
        return Completion(text, calls, usage, self._is_cut, self._weighed(), self._thought)

    def _weighed(self) -> dict[str, float] | None:
        """Return the choices' probabilities, from the rivals of the first token that has a letter.

        That token must begin a choice.
        """
        first = next((each for each in self._tokens if letters(each.token)), None)
        if not (self._prompt.weighs and first and first.top_logprobs):
            return None

        def begins(token: _Token, choice: str) -> bool:
            start = letters(token.token).lower()
            return bool(start) and letters(choice).startswith(start)

        if not any(begins(first, choice) for choice in self._prompt.choices):
            return None
        rivals = [(each, each.logprob) for each in first.top_logprobs if each.logprob is not None]
        choices = self._prompt.choices
        return chat_types.choice_probabilities(
            {choice: [log for token, log in rivals if begins(token, choice)] for choice in choices}
        )
