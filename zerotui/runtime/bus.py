"""The server announces change in two ways: an event says what happened, and a signal says "look again"."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import trio

from zerotui.protocol.events import Event, StateEvent


class EventsDropped(Event):
    """This event stands in a subscription at the place where it overflowed."""

    count: int


class Signal:
    """A signal says that something has changed, to the tasks that wait for it and to its listeners."""

    def __init__(self, faults: Callable[[str, Exception], None] | None = None) -> None:
        """With ``faults``, a listener that fails is reported there by name, and the others still hear."""
        self.listeners: set[Callable[[], None]] = set()
        self._faults = faults
        self._lot = trio.lowlevel.ParkingLot()

    def fire(self) -> None:
        if self._lot:
            self._lot.unpark_all()
        for listener in self.listeners:
            try:
                listener()
            except Exception as error:
                if self._faults is None:
                    raise
                self._faults(getattr(listener, "__qualname__", "a listener"), error)

    async def wait(self) -> None:
        await self._lot.park()

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until a condition holds. It is checked now, and after each change."""
        while not condition():
            await self.wait()


class Subscription:
    """A subscription is one reader's bounded queue of events.

    When it is full the oldest event goes, and the reader is told how many went.
    """

    def __init__(self, kinds: tuple[type[Event], ...], size: int) -> None:
        self.kinds = kinds
        self._queue: deque[Event] = deque(maxlen=size)
        self._dropped = 0
        self._arrived = Signal()

    def put(self, event: Event) -> None:
        self._dropped += len(self._queue) == self._queue.maxlen
        self._queue.append(event)
        self._arrived.fire()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        await trio.lowlevel.checkpoint()
        await self._arrived.until(lambda: self._queue)
        if dropped := self._dropped:
            self._dropped = 0
            return EventsDropped(dropped)
        return self._queue.popleft()


class Bus:
    """The bus passes each event, from any publisher, to every subscriber to its kind."""

    def __init__(self) -> None:
        self.states: dict[type, StateEvent] = {}  # the latest of each kind
        self._subscriptions: list[Subscription] = []

    def publish(self, event: Event) -> None:
        """Queue an event for its subscribers. It never blocks, whatever they are doing."""
        if isinstance(event, StateEvent):
            self.states[type(event)] = event
        for subscription in self._subscriptions:
            if isinstance(event, subscription.kinds):
                subscription.put(event)

    @contextmanager
    def subscribe(self, *kinds: type[Event], size: int = 1024) -> Iterator[Subscription]:
        subscription = Subscription(kinds or (Event,), size)
        self._subscriptions.append(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)
