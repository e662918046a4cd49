"""The supervisor reports and restarts a task that fails."""

import trio
from trio.testing import MockClock, wait_all_tasks_blocked

from zerotui.runtime.bus import Bus
from zerotui.runtime.schema import TaskFailed
from zerotui.runtime.supervisor import Supervisor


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
