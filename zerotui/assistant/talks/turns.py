"""A turn of the coding agent as it runs, and its events, which any number of callers can follow."""

import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import trio

from zerotui.assistant import results
from zerotui.assistant.guards import Stop
from zerotui.assistant.loop import Outcome
from zerotui.assistant.narrating import answer_in
from zerotui.assistant.relay import Relay
from zerotui.assistant.requests import Request
from zerotui.assistant.secretary import Secretary
from zerotui.assistant.showing import AssistantPhase, Phase, Unseen
from zerotui.assistant.thinker import Thinker
from zerotui.core.bus import Signal
from zerotui.core.text import one_line, whole, without_controls

Event = dict[str, Any]

_MAX_EVENTS = 20_000  # after which a follower that comes late misses the first


class Feed(Unseen):
    def __init__(self, redact: Callable[[str], str], *, streams: bool) -> None:
        self.arrived = Signal()
        self._events: deque[Event] = deque(maxlen=_MAX_EVENTS)
        self._count = 0
        self._redact = redact
        self._streams = streams
        self._draft = ""

    def since(self, seen: int) -> tuple[list[Event], int]:
        return list(itertools.islice(reversed(self._events), self._count - seen))[::-1], self._count

    def add(self, event: Event) -> None:
        self._events.append(event)
        self._count += 1
        self.arrived.fire()

    def report(self, event: str, text: str, **more: object) -> None:
        self.add({"event": event, "text": whole(without_controls(text)), **more})

    def show(self, phase: Phase, detail: str = "") -> None:
        before, self.current = self.current, AssistantPhase(phase, one_line(detail))
        if self.current != before and phase != "idle":
            self.report("activity", self.current.detail, phase=phase)

    def thinking(self, detail: str) -> None:
        self._draft = ""
        super().thinking(detail)

    def generating(self, so_far: str) -> None:
        self.show("generating")
        draft = self._redact(answer_in(so_far) or "") if self._streams else ""
        if len(draft) > len(self._draft) and draft.startswith(self._draft):
            self.report("delta", draft[len(self._draft) :])
            self._draft = draft

    def say(self, sender: str, text: str, recipients: tuple[str, ...] = ()) -> None:
        if not recipients:
            self.report("answer", text, sender=sender)


class Running:
    def __init__(self, thinker: Thinker, request: Request, plain: Relay | None) -> None:
        conversation = thinker.conversation
        self.request = request
        self.feed = Feed(request.redact, streams=thinker.streams(request.flags))
        self.result: dict[str, Any] | None = None
        self.over = trio.Event()
        self.scope = trio.CancelScope()
        self._session = conversation.id if conversation.is_kept else None
        self._secretary = Secretary(thinker, self.feed)
        self._secretary.take(request, plain)
        thinker.office.supervisor.start("a turn of the assistant", self._run, restart=False)

    async def _run(self) -> None:
        started, request = time.monotonic(), self.request
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._secretary.run)
                with self.scope:
                    await self._secretary.follow(request, lambda line: None, to_the_end=True)
                nursery.cancel_scope.cancel()
        finally:
            self._secretary.stop_listening()  # a later reply shows in the inbox
            if self.scope.cancelled_caught or not request.outcomes:
                request.outcomes.append(Outcome(Stop.CANCELLED))
            self.result = results.of(request, started, self._session)
            self.over.set()
            self.feed.arrived.fire()

    @contextmanager
    def attended(self) -> Iterator[None]:
        """A caller that leaves cancels the turn."""
        try:
            yield
        finally:
            self.scope.cancel()

    async def follow(self, tell: Callable[[Event], Awaitable[None]]) -> dict[str, Any]:
        seen = 0
        while True:
            events, seen = self.feed.since(seen)
            for event in events:
                await tell(event)
            if not events and self.result:
                return self.result
            if not events:
                await self.feed.arrived.wait()
