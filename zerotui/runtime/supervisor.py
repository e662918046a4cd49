"""The supervisor runs the server's tasks, so that one failing does not take the others with it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import trio

from zerotui.runtime.bus import Bus
from zerotui.runtime.schema import TaskFailed

log = logging.getLogger(__name__)

FIRST_DELAY, LONGEST_DELAY = 0.1, 30.0


@dataclass(eq=False)
class Task:
    """A task is one piece of supervised work, which can be stopped."""

    name: str
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    finished: trio.Event = field(default_factory=trio.Event)

    async def stop(self) -> None:
        self.scope.cancel()
        await self.finished.wait()


class Supervisor:
    """This service starts background tasks, and logs, publishes and retries their failures."""

    def __init__(self, nursery: trio.Nursery, bus: Bus) -> None:
        self._nursery = nursery
        self._bus = bus
        self.tasks: set[Task] = set()

    def start(self, name: str, work: Callable[[], Awaitable[object]], *, restart: bool = True) -> Task:
        """Run until it returns or is stopped. A failure is told once, and retried with back-off."""
        task = Task(name)
        self.tasks.add(task)
        self._nursery.start_soon(self._supervise, task, work, restart, name=name)
        return task

    async def _supervise(self, task: Task, work: Callable[[], Awaitable[object]], restart: bool) -> None:
        delay, told = FIRST_DELAY, ""
        try:
            with task.scope:
                while True:
                    started = trio.current_time()
                    try:
                        await work()
                        return
                    except Exception as error:
                        if (cause := repr(first_cause(error))) != told:
                            told = cause
                            log.exception("Task %r failed", task.name)
                            self._bus.publish(TaskFailed(task.name, cause))
                    if not restart:
                        return
                    if trio.current_time() - started > LONGEST_DELAY:
                        delay = FIRST_DELAY
                    await trio.sleep(delay)
                    delay = min(delay * 2, LONGEST_DELAY)
        finally:
            self.tasks.discard(task)
            task.finished.set()


def first_cause(error: BaseException) -> BaseException:
    """Look through the groups that nurseries wrap an error in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
