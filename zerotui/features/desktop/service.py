"""This service is the server's side of the desktop: the input gate, the audit log, and the workers."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import trio

from zerotui.agents.approvals.permissions import DESKTOP
from zerotui.errors import RefusedError, TimedOutError
from zerotui.features.desktop import audit_log, display_server
from zerotui.features.desktop.grants import READING, DesktopGrants
from zerotui.features.desktop.operations import WITHOUT_SCREEN, A, Capture, DesktopJob, DesktopOperation, R
from zerotui.features.desktop.schema import DesktopInput, InputResult
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

_SECONDS = 30  # without progress. A program that is busy never answers
GATE_DENIED = (
    "Input gate denied: clicks and keys are off. A person can allow them with --allow-input, or by setting "
    f"{display_server.INPUT_VARIABLES[0]}=1."
)

InputOperation = DesktopOperation[DesktopInput, None]


def is_gate_open(caller: Caller, *, allow_input: bool) -> bool:
    return allow_input or display_server.allows_input(caller.environment)


def check_gate(caller: Caller, *, allow_input: bool) -> None:
    if not is_gate_open(caller, allow_input=allow_input):
        raise RefusedError(GATE_DENIED)


@dataclass
class Desktop:
    """This service checks, records and runs desktop calls, each in a worker of its own."""

    paths: Paths
    supervisor: Supervisor
    bus: Bus
    grants: DesktopGrants
    # Scrap's, by their sources. The assistant has a Desktop of its own, and its captures can be stopped too.
    captures: ClassVar[dict[str, trio.CancelScope]] = {}

    def recording(self, caller: Caller, verb: str, **arguments: object) -> AbstractContextManager[None]:
        return audit_log.recording(self.paths.desktop / "audit", self.grants.name_of(caller), verb, arguments)

    async def call(self, caller: Caller, operation: DesktopOperation[A, R], arguments: A) -> R:
        """Run an operation that needs no permission, and record it."""
        with self.recording(caller, operation.name, **arguments):
            return await self.work(caller, operation, arguments)

    async def look(self, caller: Caller, operation: DesktopOperation[A, R], arguments: A, wish: str) -> R:
        """Run an operation that shows a window's contents, which may be secret, if a person agrees."""
        with self.recording(caller, operation.name, **arguments):
            await self.check(caller, needs_screen=operation not in WITHOUT_SCREEN)
            await self.grants.require(READING, caller, wish)
            return await self.work(caller, operation, arguments)

    async def press(
        self, caller: Caller, operation: InputOperation, given: DesktopInput, wish: str, *, allow_input: bool
    ) -> InputResult:
        """Run an operation that clicks or types, if the gate is open and a person agrees."""
        with self.recording(caller, operation.name, **given):
            check_gate(caller, allow_input=allow_input)
            await self.check(caller, needs_screen=True)
            await self.grants.require(DESKTOP, caller, wish)
            await self.work(caller, operation, given)
            return {"ok": True, **given}

    async def check(self, caller: Caller, *, needs_screen: bool) -> None:
        require = partial(display_server.require, needs_screen=needs_screen)
        await trio.to_thread.run_sync(require, caller.environment)

    async def work(
        self,
        caller: Caller,
        operation: DesktopOperation[A, R],
        arguments: A,
        take: Callable[[Capture], None] = lambda item: None,
    ) -> R:
        """Run an operation in a new process, since the libraries keep to the first desktop that they meet."""
        await self.check(caller, needs_screen=operation not in WITHOUT_SCREEN)
        environment = {name: caller.environment.get(name) for name in display_server.VARIABLES}
        job = DesktopJob(arguments=arguments, environment=environment)

        def hear(item: Capture) -> None:
            patience.relative_deadline = _SECONDS
            take(item)

        with trio.move_on_after(_SECONDS) as patience:
            worker = Worker("the desktop", "zerotui.features.desktop.worker", self.supervisor, lambda: 0)
            return await worker.run(operation, job, hear)
        raise TimedOutError(
            f"The desktop gave no answer in {_SECONDS} s. A program may be busy, or showing a dialog."
        )
