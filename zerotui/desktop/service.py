"""The server's side of the desktop: the input gate, the audit log, and a worker for each call."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import trio

from zerotui.core.bus import Bus
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, TimedOutError
from zerotui.core.paths import Paths
from zerotui.core.supervisor import Supervisor
from zerotui.core.workers import Worker
from zerotui.desktop import audit, session

_SECONDS = 30  # without progress. A program that is busy never answers
_ONLY_READING = ("list_windows", "get_window_info", "element_tree", "text_capture", "capture")
GATE_DENIED = (
    "Input gate denied: clicks and keys are off. A person can allow them with --allow-input, or by setting "
    f"{session.INPUT_VARIABLES[0]}=1."
)

Permit = Callable[[Caller, str], Awaitable[None]]  # it raises unless a person agrees to these words


def is_gate_open(caller: Caller, *, allow_input: bool) -> bool:
    return allow_input or session.allows_input(caller.environment)


def check_gate(caller: Caller, *, allow_input: bool) -> None:
    if not is_gate_open(caller, allow_input=allow_input):
        raise RefusedError(GATE_DENIED)


@dataclass
class Desktop:
    paths: Paths
    supervisor: Supervisor
    bus: Bus
    name_of: Callable[[Caller], str]
    permit_input: Permit
    permit_scrolling: Permit  # of a pane
    permit_reading: Permit  # of a window
    # Scrap's, by their sources. The assistant has a Desktop of its own, and its captures can be stopped too.
    captures: ClassVar[dict[str, trio.CancelScope]] = {}

    def recording(self, caller: Caller, verb: str, **arguments: object) -> AbstractContextManager[None]:
        return audit.recording(self.paths.desktop / "audit", self.name_of(caller), verb, arguments)

    async def call(self, caller: Caller, job: str, **arguments: object) -> dict[str, Any]:
        with self.recording(caller, job, **arguments):
            return {"ok": True, **await self.work(caller, job, arguments)}

    async def look(self, caller: Caller, job: str, wish: str, **arguments: object) -> dict[str, Any]:
        """Like :meth:`call`, for what shows a window's contents, which may be secret."""
        with self.recording(caller, job, **arguments):
            await self.check(caller, needs_screen=job not in _ONLY_READING)
            await self.permit_reading(caller, wish)
            return {"ok": True, **await self.work(caller, job, arguments)}

    async def press(
        self, caller: Caller, job: str, wish: str, *, allow_input: bool, **arguments: object
    ) -> dict[str, Any]:
        """Like :meth:`call`, behind the gate."""
        with self.recording(caller, job, **arguments):
            check_gate(caller, allow_input=allow_input)
            await self.check(caller, needs_screen=True)
            await self.permit_input(caller, wish)
            return {"ok": True, **arguments, **await self.work(caller, job, arguments)}

    async def check(self, caller: Caller, *, needs_screen: bool) -> None:
        await trio.to_thread.run_sync(partial(session.require, caller.environment, needs_screen=needs_screen))

    async def work(
        self,
        caller: Caller,
        job: str,
        arguments: dict[str, object],
        take: Callable[[Any], None] = lambda item: None,
    ) -> dict[str, Any]:
        """In a process of its own, since the libraries keep to the first desktop that they meet."""
        await self.check(caller, needs_screen=job not in _ONLY_READING)
        request = {
            "job": job,
            "arguments": arguments,
            "environment": {name: caller.environment.get(name) for name in session.VARIABLES},
            "folder": str(self.paths.desktop),
        }

        def hear(item: object) -> None:
            patience.relative_deadline = _SECONDS
            take(item)

        with trio.move_on_after(_SECONDS) as patience:
            worker = Worker("the desktop", "zerotui.desktop.worker", self.supervisor, lambda: 0)
            return dict(await worker.call(request, hear))
        raise TimedOutError(
            f"The desktop gave no answer in {_SECONDS} s. A program may be busy, or showing a dialog."
        )
