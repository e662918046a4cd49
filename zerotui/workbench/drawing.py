"""The worker that reads notes and draws diagrams, since a large one takes seconds."""

from collections.abc import Mapping
from typing import Any

import trio

from zerotui.core.errors import TimedOutError
from zerotui.core.supervisor import Supervisor
from zerotui.core.workers import Worker

_IDLE_SECONDS = 300
_PATIENCE_SECONDS = 30


class Drawings:
    def __init__(self, supervisor: Supervisor) -> None:
        self._worker = Worker("notes", "zerotui.workbench.drawing_worker", supervisor, lambda: _IDLE_SECONDS)

    async def draw(self, request: Mapping[str, Any]) -> Any:
        with trio.move_on_after(_PATIENCE_SECONDS):
            return await self._worker.call(request)
        raise TimedOutError(f"Drawing took more than {_PATIENCE_SECONDS} s. Split the file up.")
