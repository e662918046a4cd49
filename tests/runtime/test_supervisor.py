"""The bus and the supervisor."""

from dataclasses import dataclass

import trio
from trio.testing import MockClock, wait_all_tasks_blocked

from zerotui.protocol.events import Event
from zerotui.runtime.bus import Bus, EventsDropped
from zerotui.runtime.supervisor import Supervisor, TaskFailed


@dataclass(frozen=True)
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


def test_a_failing_task_is_published_and_retried_with_back_off_while_its_sibling_runs():
    async def main():
        starts, bus = [], Bus()

        async def flaky():
            starts.append(round(trio.current_time(), 3))
            if len(starts) < 4:
                raise ValueError("again")

        async with trio.open_nursery() as nursery:
            supervisor = Supervisor(nursery, bus)
            with bus.subscribe(TaskFailed) as failures:
                sibling = supervisor.start("sibling", trio.sleep_forever)
                await supervisor.start("flaky", flaky).finished.wait()
                assert await anext(failures) == TaskFailed("flaky", "ValueError('again')")
            assert starts == [0, 0.1, 0.3, 0.7]
            await wait_all_tasks_blocked()
            assert supervisor.tasks == {sibling}
            await sibling.stop()
            assert not supervisor.tasks

    trio.run(main, clock=MockClock(autojump_threshold=0))
