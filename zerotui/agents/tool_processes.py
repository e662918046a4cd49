"""Some processes act for a model. To the server they are an agent, and so can approve nothing."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from weakref import WeakSet

from zerotui.agents import processes
from zerotui.runtime.workers import Worker

TOOLS_AGENT = "the assistant's tools"  # their key as an agent


class ToolProcesses:
    """This registry holds the commands and the workers that are running for a model."""

    def __init__(self) -> None:
        self.commands: dict[int, Mapping[str, str]] = {}  # each leads a session, and has a person's variables
        self.workers: WeakSet[Worker] = WeakSet()

    def leader_of(self, pid: int) -> int | None:
        """Return the command or worker that a process belongs to, if any.

        Ancestry finds a process that left its session; the session finds one whose parent has gone.
        """
        own = self.commands.keys() | {worker.pid for worker in self.workers if worker.pid}
        if not own:
            return None
        if sys.platform != "win32":
            with suppress(OSError):
                if (session := os.getsid(pid)) in own:
                    return session
        return next((each for each in processes.with_ancestors(pid) if each in own), None)
