"""Guards stop a model that repeats itself, writes broken calls or never finishes.

They need no clock or model.
"""

import math
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from zerotui.config.settings import Settings
from zerotui.errors import RefusedError
from zerotui.features.assistant.settings import CoderSettings, CycleSettings
from zerotui.features.assistant.toolbox import ToolStep
from zerotui.llm.service import Model
from zerotui.runtime.verbs import Risk
from zerotui.text.strings import count

_CORRECTIONS = 2
_SAME_READS = 3  # a pane may have changed between two reads. Nothing else is done twice running
_BLOCKS_IN_A_ROW = 3
_REPLANS = 3
_LOCAL_REPLY = 512  # tokens


class StopReason(StrEnum):
    """A stop reason says why a cycle ended."""

    FINAL = "Final"
    QUESTION = "Question"  # the request lacks something
    STALE = "Stale"
    MAX_STEPS = "MaxSteps"
    MAX_TOKENS = "MaxTokens"
    TIMEOUT = "Timeout"
    REPEAT = "Repeat"
    PARSE_FAILURE = "ParseFailure"
    PROVIDER_ERROR = "ProviderError"
    REFUSED = "Refused"  # by a daily limit
    FAILED = "Failed"  # a message did not go in, or its agent did not answer
    CANCELLED = "Cancelled"

    @property
    def is_answer(self) -> bool:
        return self in (StopReason.FINAL, StopReason.QUESTION)


class StoppedError(Exception):
    """This error ends a cycle, with a reason and words for the person."""

    def __init__(self, reason: StopReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class StaleError(RefusedError):
    """This error says that a file is no longer as the model saw it."""


@dataclass(frozen=True)
class Bounds:
    """Bounds limit the rounds, tokens and time of one cycle."""

    rounds: int
    rounds_name: str  # how a person raises them
    context: int  # tokens in a request and its reply
    reply_tokens: int
    room: int  # characters in one result
    tokens: float = math.inf  # generated in all
    past_tokens: float = math.inf
    seconds: float = math.inf
    temperature: float = 0
    streams: bool = True

    @classmethod
    def in_ai_mode(cls, settings: Settings, model: Model) -> "Bounds":
        own = settings.of(CycleSettings)
        context = model.context or settings.of(CoderSettings).coder_context
        return cls(
            rounds=own.assistant_rounds,
            rounds_name="assistant_rounds",
            context=context,
            reply_tokens=_LOCAL_REPLY if model.context else min(own.assistant_tokens, context // 2),
            room=model.room,
            tokens=own.assistant_tokens,
            past_tokens=2 * model.room / 3,
            seconds=own.assistant_seconds,
        )


class Guards:
    """The guards count what one cycle has used and done, and raise ``StoppedError`` at a bound."""

    def __init__(self, bounds: Bounds) -> None:
        self.tokens = self.rounds = 0
        self._bounds = bounds
        self._corrections = self._blocks = self._replans = 0
        self._on_panes: Counter[str] = Counter()  # how often each call was made
        self._on_files: Counter[str] = Counter()

    def tokens_left(self) -> int:
        most = self._bounds.tokens
        if self.tokens >= most:
            raise StoppedError(StopReason.MAX_TOKENS, f"Stopped after {most:,} tokens (assistant_tokens).")
        return int(min(most - self.tokens, self._bounds.reply_tokens))

    def begin_round(self) -> None:
        self.rounds += 1
        if self.rounds > self._bounds.rounds:
            why = f"Stopped after {count(self._bounds.rounds, 'round')} with no answer"
            raise StoppedError(StopReason.MAX_STEPS, f"{why} ({self._bounds.rounds_name}).")

    def note_invalid(self, why: str) -> None:
        self._corrections += 1
        if self._corrections > _CORRECTIONS:
            problem = "Stopped: the model kept making invalid calls, which had no effect."
            remedy = "Rephrase it, or use a larger model."
            raise StoppedError(StopReason.PARSE_FAILURE, f"{problem} The last: {why} {remedy}")

    def note_stale(self, why: str) -> None:
        self._replans += 1
        if self._replans > _REPLANS:
            problem = f"Stopped after {_REPLANS} new tries, since something else keeps changing the files."
            raise StoppedError(StopReason.STALE, f"{problem} Ask again once it has ended. The last: {why}")
        self._on_files.clear()

    def note_done(self, step: ToolStep) -> None:
        """Note a step that worked. After an edit, it makes sense to read a file or run a test again."""
        if step.tool.risk is not Risk.READS and not step.is_on_pane:
            self._on_files = Counter({step.identity: self._on_files[step.identity]})

    def is_repeat(self, step: ToolStep) -> bool:
        made = self._on_panes if step.is_on_pane else self._on_files
        made[step.identity] += 1
        if made[step.identity] <= (_SAME_READS if step.tool.risk is Risk.READS else 1):
            self._blocks = 0
            return False
        self._blocks += 1
        if self._blocks >= _BLOCKS_IN_A_ROW:
            why = f"Stopped: the model kept repeating `{step.tool.name}`. The repeats were not carried out."
            raise StoppedError(StopReason.REPEAT, why)
        return True
