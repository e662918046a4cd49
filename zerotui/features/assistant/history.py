"""A history is what a conversation remembers, fitted into a model's context. It needs no model."""

import json
import math
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace

from zerotui.features.assistant.history_digest import HistoryDigest
from zerotui.llm.chat_types import FunctionCall, PromptMessage, guess_tokens
from zerotui.llm.grammar import to_json
from zerotui.text.strings import abridge

# One request and all that followed from it. Old ones go whole, so calls keep their results.
Cycle = list[PromptMessage]

LEFT_OUT = "[Left out to save room. Make the call again if you need it.]"
_MAX_CYCLES = 100
_REFILL = 0.6  # Room is made in large steps, since a model must read again whatever follows a change.
_DIGEST_SHARE = 0.25
_MESSAGE_TOKENS, _CALL_TOKENS = 8, 24  # of the markup around each
_BRIEF, _LEAST_TOKENS = 200, 400


def call_id() -> str:
    return secrets.token_hex(5)[:9]  # Mistral takes no other length


def tool_exchange(tool: str, arguments: Mapping[str, object], result: str) -> list[PromptMessage]:
    """Return the messages of a call that was made without a model, as if a model had made it."""
    calls = (FunctionCall(tool, to_json(arguments), call_id()),)
    return [PromptMessage("assistant", calls=calls), PromptMessage("tool", result, calls=calls)]


def said_and_answered(said: str, answer: str, between: Iterable[PromptMessage] = ()) -> Cycle:
    """Return a cycle that no model took part in."""
    return [PromptMessage("user", said), *between, PromptMessage("assistant", answer)]


def tokens_in(messages: Iterable[PromptMessage]) -> int:
    return sum(
        _MESSAGE_TOKENS
        + guess_tokens(message.content + message.thought)
        + sum(_CALL_TOKENS + guess_tokens(call.arguments) for call in message.calls if message.role != "tool")
        for message in messages
    )


class ChatHistory:
    """A history holds a conversation's past cycles, and drops the oldest to make room.

    With a digest, the cycles that go leave a summary. ``keep_recent`` messages are the last to go.
    """

    def __init__(self, digest: HistoryDigest | None = None, keep_recent: int = 1) -> None:
        self.digest = digest
        self.keep_recent = keep_recent
        self.unsaved: list[PromptMessage] = []
        self.facts: dict[str, object] = {}  # of the last view
        self._cycles: list[Cycle] = []
        self._ceiling = math.inf
        self._last_size = 0

    def messages(self) -> list[PromptMessage]:
        return [message for cycle in self._cycles for message in cycle]

    def restore(self, cycle: Cycle) -> None:
        self._cycles.append(cycle)
        self._ceiling = math.inf
        if len(self._cycles) > _MAX_CYCLES:
            self._drop(_MAX_CYCLES // 2)

    def add(self, cycle: Cycle) -> None:
        cycle = [replace(message, thought="") for message in cycle]
        self.restore(cycle)
        self.unsaved += cycle

    def _drop(self, number: int = 1) -> None:
        if self.digest:
            for cycle in self._cycles[:number]:
                self.digest.take(cycle)
        del self._cycles[:number]

    def shrink(self) -> bool:
        """Make room, since the context has turned out smaller. Return whether a view can be shorter."""
        if self._cycles:
            self._drop((len(self._cycles) + 1) // 2)
            return True
        before = self._ceiling
        self._ceiling = self._last_size * _REFILL
        return _LEAST_TOKENS < self._last_size <= before

    def _make_room(self, room: float) -> None:
        sizes = list(map(tokens_in, self._cycles))
        if sum(sizes) > room:
            while sum(sizes) > room * _REFILL and sum(map(len, self._cycles[1:])) >= self.keep_recent:
                self._drop()
                del sizes[0]

    def view(self, cycle: Cycle, budget: int, for_past: float = math.inf) -> list[PromptMessage]:
        """Return the past and the cycle under way, in ``budget`` tokens unless the request is longer."""
        budget = int(min(budget, self._ceiling))
        for_digest = int(budget * _DIGEST_SHARE) if self.digest else 0
        self._make_room(min(budget - for_digest - tokens_in(cycle), for_past))
        while True:
            summary = self.digest.text(for_digest) if self.digest else ""
            room = budget - guess_tokens(summary)
            past = self.messages()
            messages = _thinned([*past, *cycle], room, up_to=len(past))
            if tokens_in(messages) <= room or not self._cycles:
                break
            self._drop()
        first, *rest = _squeezed(messages, room)
        messages = [replace(first, context="\n\n".join(filter(None, (summary, first.context)))), *rest]
        self._last_size = tokens_in(messages)
        self.facts = {
            "history_budget": budget,
            "history_tokens": self._last_size,
            "messages": len(messages),
            "compressed_turns": self.digest.turns if self.digest else 0,
            "results_left_out": sum(message.text == LEFT_OUT for message in messages),
        }
        return messages


def _thinned(messages: list[PromptMessage], room: int, up_to: int) -> list[PromptMessage]:
    """Leave out long results and arguments, the oldest first."""
    excess = tokens_in(messages) - room
    messages = list(messages)
    for index, message in enumerate(messages[:up_to]):
        if excess <= 0:
            break
        if message.role == "tool" and len(message.text) > _BRIEF:
            messages[index] = replace(message, text=LEFT_OUT)
        elif message.role == "assistant":
            messages[index] = replace(message, calls=tuple(map(_brief, message.calls)), thought="")
        excess -= tokens_in([message]) - tokens_in([messages[index]])
    return messages


def _brief(call: FunctionCall) -> FunctionCall:
    if len(call.arguments) > 2 * _BRIEF and (given := call.parsed()) is not None:
        short = {name: value if len(str(value)) <= _BRIEF else "[left out]" for name, value in given.items()}
        return replace(call, arguments=json.dumps(short, ensure_ascii=False))
    return call


def _squeezed(messages: list[PromptMessage], room: int) -> list[PromptMessage]:
    """Shorten a cycle that is too long by itself. Its request stays whole, and its last exchange stays."""

    def exchanges() -> list[int]:
        return [index for index, message in enumerate(messages) if index and message.role != "tool"]

    if tokens_in(messages) <= room or not exchanges():
        return messages
    messages = _thinned(messages, room, up_to=exchanges()[-1])
    while tokens_in(messages) > room and len(exchanges()) > 1:
        del messages[1 : exchanges()[1]]
    messages = _thinned(messages, room, up_to=2)
    length = max(len(message.text) for message in messages)
    whole = messages
    while tokens_in(messages) > room and (length := length * 3 // 4) > _BRIEF // 2:
        messages = [whole[0], *(replace(each, text=abridge(each.text, length)) for each in whole[1:])]
    return messages
