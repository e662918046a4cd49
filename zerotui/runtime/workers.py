"""A worker is a process for native code, so that a crash or a held GIL never reaches a terminal.

``zerotui.runtime.worker_main`` is the other end.
"""

import logging
import os
import signal
import subprocess
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import trio

from zerotui.errors import from_status
from zerotui.platform.python_command import PYTHON
from zerotui.protocol.transport import Channel, DisconnectedError
from zerotui.protocol.wire import Message
from zerotui.runtime.bus import Signal
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.worker_operations import Item, Operation, Request, Result
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

_CANCEL_SECONDS = 10.0  # for which a worker may finish its step. Killing it would lose what it has loaded
_STALL_SECONDS = 6.0
_EXIT_SECONDS = 2.0
_LAST_WORDS = 2000


@dataclass(eq=False)
class _Job:
    operation: str
    request: dict[str, Any]
    take_item: Callable[[Any], None]
    when_stalled: str
    amended: Signal = field(default_factory=Signal)
    notes: deque[object] = field(default_factory=deque)
    outcome: Message = field(default_factory=dict)
    over: trio.Event = field(default_factory=trio.Event)  # it has an outcome, or its caller has left

    def finish(self, outcome: Message) -> None:
        self.outcome = outcome
        self.over.set()

    def fail(self, message: str) -> None:
        self.finish({"type": "error", "status": 1, "message": message})


@dataclass(eq=False)
class Worker:
    """This is the server's end of one worker.

    Its process starts at the first call, takes one call at a time, and ends when it has long been idle.
    """

    _name: str
    _module: str
    _supervisor: Supervisor
    _idle_seconds: Callable[[], float]
    pid: int | None = None
    _waiting: deque[_Job] = field(default_factory=deque)
    _current: _Job | None = None
    _arrived: Signal = field(default_factory=Signal)
    _idling: trio.CancelScope = field(default_factory=trio.CancelScope)
    _is_owned: bool = False

    async def run(
        self,
        operation: Operation[Request, Item, Result],
        request: Request,
        take_item: Callable[[Item], None] = lambda item: None,
        when_stalled: str = "",
    ) -> Result:
        """Run an operation in the worker. Cancelling this returns at once, and stops the work.

        If the worker has begun to yield and then stops, ``when_stalled`` has it killed, and is the error.
        """
        job = _Job(operation.name, dict(request), take_item, when_stalled)
        self._waiting.append(job)
        self._arrived.fire()
        if not self._is_owned:
            self._is_owned = True
            self._supervisor.start(f"worker {self._name}", self._own, restart=False)
        try:
            await job.over.wait()
        finally:
            job.over.set()
        if job.outcome["type"] == "error":
            raise from_status(job.outcome["status"], job.outcome["message"])
        return cast(Result, job.outcome["value"])

    def amend(self, **fields: object) -> None:
        """Change the requests that wait, and the one that the worker is in the middle of."""
        for job in filter(None, (self._current, *self._waiting)):
            job.request = job.request | fields
            job.amended.fire()

    def post(self, note: object) -> None:
        """Send a note to the call under way. Unlike amendments, notes all arrive, and can wake the worker."""
        if job := self._current:
            job.notes.append(note)
            job.amended.fire()

    def rest(self) -> None:
        """End its process as soon as it has no call, now and from now on."""
        self._idle_seconds = lambda: 0
        self._idling.cancel()

    async def _own(self) -> None:
        try:
            while self._waiting:
                self._current = self._waiting.popleft()
                ending = "failed"
                try:
                    ending = await self._run_process()
                except OSError as error:
                    ending = f"could not start: {error.strerror}"
                finally:
                    if (job := self._current) and not job.over.is_set():
                        log.warning("The worker for %s %s", self._name, ending)
                        job.fail(f"The worker for {self._name} {ending}. No pane is affected. Ask again.")
        finally:
            self._is_owned = False
            while self._waiting:  # a caller that is shielded would otherwise keep the server from stopping
                self._waiting.popleft().fail(f"The worker for {self._name} has stopped. Ask again.")

    async def _run_process(self) -> str:
        """Run the process, and return how it ended."""
        process = await trio.lowlevel.open_process(
            [*PYTHON, "-m", self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_TOKEN"))},
        )
        assert process.stdio
        assert process.stderr
        self.pid = process.pid
        said = bytearray()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._serve, Channel(process.stdio), process)
                async for data in process.stderr:
                    said[:] = (said + data)[-_LAST_WORDS:]
                nursery.cancel_scope.cancel()
        finally:
            process.kill()
            self.pid = None
            with trio.CancelScope(shield=True):
                status = await process.wait()
                await process.stdio.aclose()
                await process.stderr.aclose()
        return _ending(status, said)

    async def _serve(self, channel: Channel, process: trio.Process) -> None:
        with suppress(DisconnectedError):
            while job := self._current:
                if not (job.over.is_set() or await _attend(channel, job)):
                    break
                self._current = None
                with trio.move_on_after(self._idle_seconds()) as self._idling:
                    await self._arrived.until(lambda: self._waiting)
                self._current = self._waiting.popleft() if self._waiting else None
            process.kill()
        await trio.sleep(_EXIT_SECONDS)  # it has closed its output, and its own status would tell more
        process.kill()


async def _attend(channel: Channel, job: _Job) -> bool:
    """See one call through, and return False if the worker is stuck."""

    async def pass_on_cancel() -> None:
        await job.over.wait()
        nursery.cancel_scope.relative_deadline = _CANCEL_SECONDS
        with suppress(DisconnectedError), trio.CancelScope(shield=True):
            await channel.send({"type": "cancel"})

    async def pass_on_amendments(sent: dict[str, Any]) -> None:
        while True:
            while job.request == sent and not job.notes:
                await job.amended.wait()
            with suppress(DisconnectedError), trio.CancelScope(shield=True):
                if job.notes:
                    await channel.send({"type": "note", "note": job.notes.popleft()})
                else:
                    await channel.send({"type": "amend", "request": (sent := job.request)})

    await channel.send({"type": "call", "operation": job.operation, "request": (request := job.request)})
    outcome = None
    async with trio.open_nursery() as nursery:
        nursery.start_soon(pass_on_cancel)
        nursery.start_soon(pass_on_amendments, request)
        with suppress(DisconnectedError):
            while (message := await channel.receive())["type"] == "item":
                if job.when_stalled and not job.over.is_set():
                    nursery.cancel_scope.relative_deadline = _STALL_SECONDS
                if message["value"] is not None and not job.over.is_set():
                    job.take_item(message["value"])
            outcome = message
        nursery.cancel_scope.cancel()
    if outcome:
        job.finish(outcome)
    elif trio.current_time() >= nursery.cancel_scope.deadline and not job.over.is_set():
        job.fail(job.when_stalled)
    elif not job.over.is_set():
        raise DisconnectedError
    return outcome is not None


def _ending(status: int, said: bytearray) -> str:
    last_line = one_line(said.decode(errors="replace").strip().rpartition("\n")[2], 300).rstrip(".")
    if status == -9:
        return "was killed, perhaps for want of memory"
    how = f"died ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
    return f"{how}: {last_line}" if last_line else how
