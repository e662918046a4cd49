"""The message bus: typed, frozen events from any feature to any subscriber."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import trio

from zerotui.core.events import Event


@dataclass(frozen=True)
class EventsDropped(Event):
    """Stands in a subscription where it overflowed."""

    count: int


class Signal:
    """Wakes every task that waits for the next change. Changes that nobody waits for cost nothing."""

    def __init__(self) -> None:
        self._lot = trio.lowlevel.ParkingLot()

    def fire(self) -> None:
        if self._lot:
            self._lot.unpark_all()

    async def wait(self) -> None:
        await self._lot.park()


class Subscription:
    """A bounded queue. When it is full the oldest event goes, and the reader is told how many went."""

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
        while not self._queue:
            await self._arrived.wait()
        if dropped := self._dropped:
            self._dropped = 0
            return EventsDropped(dropped)
        return self._queue.popleft()


class Bus:
    def __init__(self) -> None:
        self._subscriptions: list[Subscription] = []

    def publish(self, event: Event) -> None:
        """Never blocks, whatever the subscribers are doing."""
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
