"""The bus hands each subscriber its events, and waits for none of them."""

import trio
import trio.testing

from zerotui.protocol.events import Event
from zerotui.runtime.bus import Bus, EventsDropped, Signal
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


def test_a_wait_for_a_condition_outlasts_changes_that_do_not_meet_it():
    async def main():
        changed, numbers, seen = Signal(), [], []

        async def wait_for_two():
            await changed.until(lambda: len(numbers) >= 2)
            seen.extend(numbers)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(wait_for_two)
            for number in range(3):
                await trio.testing.wait_all_tasks_blocked()
                numbers.append(number)
                changed.fire()
        assert seen == [0, 1]

    trio.run(main)
