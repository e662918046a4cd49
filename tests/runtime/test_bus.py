"""The bus hands each subscriber its events, and waits for none of them."""

import trio

from zerotui.protocol.events import Event
from zerotui.runtime.bus import Bus, EventsDropped
from zerotui.runtime.schema import TaskFailed


class Tick(Event):
    number: int


def test_a_slow_subscriber_loses_the_oldest_events_and_is_told():
    async def main():
        bus = Bus()
        with bus.subscribe(Tick, size=2) as slow, bus.subscribe(Tick) as roomy, bus.subscribe() as anything:
            bus.publish(TaskFailed("other", "kind"))
            for number in range(5):
                bus.publish(Tick(number))
            assert [await anext(slow) for _ in range(3)] == [EventsDropped(3), Tick(3), Tick(4)]
            assert [await anext(roomy) for _ in range(5)] == [Tick(number) for number in range(5)]
            assert (await anext(anything)).as_data() == {
                "event": "task-failed",
                "task": "other",
                "error": "kind",
            }

    trio.run(main)
