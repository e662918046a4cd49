"""These types are what every back end takes and gives."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from zerotui.errors import ZerotuiError


class TransientError(ZerotuiError):
    """The same request may work a little later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TooLongError(ZerotuiError):
    """The prompt does not fit in the model's context."""


@dataclass(frozen=True)
class ToolSpec:
    """A tool spec describes a tool to a model."""

    name: str
    description: str
    schema: Mapping[str, Any]

    @property
    def is_possible(self) -> bool:
        """Tell whether it can be called. It cannot if it needs a pane and there is none."""
        return all(self.schema["properties"][name].get("enum") != [] for name in self.schema["required"])


@dataclass(frozen=True)
class FunctionCall:
    """A function call is a model's request to run one tool."""

    tool: str
    arguments: str  # as the model wrote them, which need not be JSON
    id: str = ""
    extra: Any = None  # what an endpoint wants to see again, such as Gemini's signature

    def parsed(self) -> dict[str, Any] | None:
        """Return the arguments, unless they are not a JSON object."""
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(self.arguments), dict):
                return found
        return None


@dataclass(frozen=True)
class PromptMessage:
    """A message is one entry of a conversation with a model."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    context: str = ""  # what the model must know just now. It stands here so that the prompt's start is fixed
    calls: tuple[FunctionCall, ...] = ()  # that an assistant makes, or the one that a tool answers
    thought: str = ""  # the reasoning that led to the calls, for as long as their cycle lasts

    @property
    def content(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text


@dataclass(frozen=True)
class Prompt:
    """A prompt asks a model for a call of one of ``tools``, or for one of ``choices``, or else for prose."""

    lane: str  # prompts in one lane start alike, so a back end can keep that start
    system: str
    messages: Sequence[PromptMessage]
    max_tokens: int
    examples: Sequence[PromptMessage] = ()  # for models with no native tool calls
    tools: Sequence[ToolSpec] = ()
    # These three need a grammar, so they too are for models with no native tool calls.
    only: Sequence[str] = ()  # the tools that may be called just now, if not all
    choices: Sequence[str] = ()
    opening: str = ""  # the start of the reply, for the model to continue
    weighs: bool = False  # it asks for the probability of each choice. Their first letters must differ
    temperature: float = 0
    streams: bool = True


@dataclass(frozen=True)
class TokenUsage:
    """Usage counts the tokens of one request."""

    input: int
    output: int
    cached: int = 0  # of the input
    usd: float | None = None  # if the endpoint says


@dataclass(frozen=True)
class Completion:
    """A completion is a model's whole reply."""

    text: str
    calls: tuple[FunctionCall, ...]
    usage: TokenUsage
    is_cut: bool = False  # it ran out of tokens
    probabilities: Mapping[str, float] | None = None  # of the choices, if asked for and known
    thought: str = ""


class ReplyListener(Protocol):
    """A listener hears how a reply is coming along."""

    def thinking(self, detail: str) -> None: ...

    def generating(self, so_far: str) -> None: ...


class Backend(Protocol):
    """A back end is one way of running a model."""

    has_native_calls: bool
    room: int  # the characters that one tool result may take
    context: int | None  # in tokens, if it is known

    def payload(self, prompt: Prompt) -> Mapping[str, object]:
        """Return the request, as the model gets it."""

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion: ...


def guess_tokens(text: str) -> int:
    """Estimate a text's tokens. Three bytes to a token errs on the high side."""
    return len(text.encode(errors="replace")) // 3 + 1


def choice_probabilities(logarithms: Mapping[str, Sequence[float]]) -> dict[str, float] | None:
    """Return each choice's probability, given that it is one of them, from the logits of its spellings."""
    top = max((each for spellings in logarithms.values() for each in spellings), default=-math.inf)
    if not math.isfinite(top):
        return None
    weights = {choice: sum(math.exp(each - top) for each in own) for choice, own in logarithms.items()}
    return {choice: weight / sum(weights.values()) for choice, weight in weights.items()}


def guess_usage(prompt: Prompt, output: str) -> TokenUsage:
    """Estimate a request's usage, for an endpoint that does not count."""
    sent = [prompt.system, *map(repr, prompt.tools), *(m.content + repr(m.calls) for m in prompt.messages)]
    return TokenUsage(guess_tokens("".join(sent)), guess_tokens(output))
