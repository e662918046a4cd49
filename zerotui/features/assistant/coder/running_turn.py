"""This module runs a turn of the coder, whose events any number of callers can follow."""

import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

import trio

from zerotui.features.assistant.display import Display
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.narrator import answer_in
from zerotui.features.assistant.request_queue import RequestQueue
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.schema import AssistantPhase, Phase, TurnEvent, TurnResult
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.runtime.bus import Signal
from zerotui.runtime.supervisor import Supervisor
from zerotui.text.strings import one_line, replace_surrogates, without_controls

_MAX_EVENTS = 20_000  # after which a follower that comes late misses the first


class EventFeed(Display):
    """This display keeps a turn's events for those who follow it."""

    def __init__(self, redact: Callable[[str], str], *, streams: bool) -> None:
        self.arrived = Signal()
        self._events: deque[TurnEvent] = deque(maxlen=_MAX_EVENTS)
        self._count = 0
        self._redact = redact
        self._streams = streams
        self._draft = ""

    def since(self, seen: int) -> tuple[list[TurnEvent], int]:
        """Return the events after the first ``seen``, and how many there have been in all."""
        newest_first = list(itertools.islice(reversed(self._events), self._count - seen))
        return newest_first[::-1], self._count

    def report(self, event: TurnEvent) -> None:
        self._events.append({**event, "text": replace_surrogates(without_controls(event["text"]))})
        self._count += 1
        self.arrived.fire()

    def show(self, phase: Phase, detail: str = "") -> None:
        before = self.current
        self.current = AssistantPhase(phase, one_line(detail))
        if self.current != before and phase != "idle":
            self.report({"event": "activity", "text": self.current.detail, "phase": phase})

    def thinking(self, detail: str) -> None:
        self._draft = ""
        super().thinking(detail)

    def generating(self, so_far: str) -> None:
        self.show("generating")
        draft = self._redact(answer_in(so_far) or "") if self._streams else ""
        if len(draft) > len(self._draft) and draft.startswith(self._draft):
            self.report({"event": "delta", "text": draft[len(self._draft) :]})
            self._draft = draft

    def say(self, sender: str, text: str) -> None:
        self.report({"event": "answer", "text": text, "sender": sender})


class RunningTurn:
    """A running turn serves one request in a task of its own, and then holds the result."""

    def __init__(self, runner: TurnRunner, request: Request, supervisor: Supervisor) -> None:
        self.feed = EventFeed(request.redact, streams=runner.streams(request.flags))
        self.result: TurnResult | None = None
        self.over = trio.Event()
        self.scope = trio.CancelScope()
        self._queue = RequestQueue(runner, self.feed)
        self._queue.take(request)
        supervisor.start("a turn of the assistant", partial(self._run, request), restart=False)

    async def _run(self, request: Request) -> None:
        conversation = self._queue.runner.conversation
        started = time.monotonic()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._queue.run)
                with self.scope:
                    await self._queue.follow(request, lambda line: None, to_the_end=True)
                nursery.cancel_scope.cancel()
        finally:
            self._queue.agent_replies.forget()  # a later reply shows in the inbox
            if self.scope.cancelled_caught or not request.outcomes:
                request.outcomes.append(CycleOutcome(StopReason.CANCELLED))
            self.result = request.result(started, conversation.id if conversation.is_kept else None)
            self.over.set()
            self.feed.arrived.fire()

    @contextmanager
    def attended(self) -> Iterator[None]:
        """Cancel the turn when the caller leaves this block."""
        try:
            yield
        finally:
            self.scope.cancel()

    async def follow(self, tell: Callable[[TurnEvent], Awaitable[None]]) -> TurnResult:
        seen = 0
        while True:
            events, seen = self.feed.since(seen)
            for event in events:
                await tell(event)
            if not events:
                if self.result:
                    return self.result
                await self.feed.arrived.wait()
