"""Pictures are drawn in a worker, since a large one takes seconds."""

import trio

from zerotui.errors import TimedOutError
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.worker_operations import Operation, Request, Result
from zerotui.runtime.workers import Worker

_IDLE_SECONDS = 300
_TIMEOUT_SECONDS = 30


class DrawingWorker:
    """This is a worker whose every drawing has a deadline."""

    def __init__(self, name: str, module: str, supervisor: Supervisor) -> None:
        self._worker = Worker(name, module, supervisor, lambda: _IDLE_SECONDS)

    async def draw(self, operation: Operation[Request, None, Result], request: Request) -> Result:
        with trio.move_on_after(_TIMEOUT_SECONDS):
            return await self._worker.run(operation, request)
        raise TimedOutError(f"Drawing took more than {_TIMEOUT_SECONDS} s. Split the file up.")
