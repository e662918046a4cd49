"""The processes that act for a model. To the server they are an agent, and so can approve nothing."""

import os
import sys
from contextlib import suppress
from weakref import WeakSet

from zerotui.agents import processes
from zerotui.core.workers import Worker


class Delegates:
    def __init__(self) -> None:
        self.commands: set[int] = set()  # each leads a session
        self.workers: WeakSet[Worker] = WeakSet()

    def include(self, pid: int) -> bool:
        """Ancestry finds a process that left its session; the session finds one whose parent has gone."""
        own = self.commands | {worker.pid for worker in self.workers if worker.pid}
        if not own:
            return False
        if sys.platform != "win32":
            with suppress(OSError):
                if os.getsid(pid) in own:
                    return True
        return not own.isdisjoint(processes.lineage(pid))
