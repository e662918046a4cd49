"""``zero.panes`` treats a plugin as an agent, so it has an agent's permissions and can answer no dialog."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, cast

from pydantic import Field

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.schema import StateChanged
from zerotui.agents.verbs.messages import time_limit
from zerotui.features.plugins.bridge.declaration import Text, bridge_operation, named
from zerotui.features.plugins.bridge.page_connection import PageConnection, StoppableCalls
from zerotui.features.plugins.bridge.schema import PaneAskResult
from zerotui.mux.schema import PaneRow, PaneText
from zerotui.mux.service import Mux
from zerotui.mux.verbs import panes, read_and_key
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Verb

_Target = Annotated[str, named("target"), Field(max_length=500)]
_Lines = Annotated[int | None, named("lines"), Field(ge=0)]
_Seconds = Annotated[float | None, named("timeout"), Field(ge=0, le=1e9)]


@dataclass(eq=False)
class PanesApi:
    """The panes API reads and writes to panes for one page, and tells it of their states."""

    _connection: PageConnection
    _mux: Mux
    _monitors: PaneMonitors
    _router: MessageRouter
    _deliveries: DeliveryQueue
    _bus: Bus

    def __post_init__(self) -> None:
        name = self._connection.grants.name
        self.caller = Caller("/", {}, agent=self._connection.grants.agent)
        self.calls = StoppableCalls()
        self._options = SendOptions(sender=name, heading=f"[Message from the {name}. Just answer here]")

    @bridge_operation("panes.list")
    async def ls(self) -> list[PaneRow]:
        return cast(list[PaneRow], await self._run(panes.ls))

    @bridge_operation("panes.read")
    async def read(self, target: _Target, lines: _Lines = None) -> PaneText:
        return cast(PaneText, await self._run(read_and_key.read, target=target, lines=lines))

    @bridge_operation("panes.send")
    async def send(self, target: _Target, text: Text) -> dict[str, str]:
        async with self._writing_to(target) as monitor:
            if message := await self._router.send(self.caller, monitor, text, self._options):
                await self._deliveries.follow(monitor, message, to_the_end=False)
        status, reason = (message.status, message.reason) if message else ("delivered", "")
        return {"id": monitor.pane.id, "status": status, "reason": reason}

    @bridge_operation("panes.ask")
    async def ask(self, target: _Target, text: Text, seconds: _Seconds = None) -> PaneAskResult:
        async with self._writing_to(target) as monitor:
            with time_limit(seconds, lambda: f"asking {monitor.pane.name!r}, which is {monitor.pane.state}."):
                reply = await self._router.ask(self.caller, monitor, text, self._options)
        return {"id": monitor.pane.id, "reply": reply.text, "exitCode": reply.exit_code}

    async def _run(self, verb: Verb, **arguments: object) -> object:
        await self._connection.require("panes")
        return await verb.run({Mux: self._mux, Caller: self.caller}, verb.check(self.caller, arguments))

    @asynccontextmanager
    async def _writing_to(self, target: str) -> AsyncIterator[PaneMonitor]:
        with self.calls.track():
            await self._connection.require("panes")
            monitor = await self._monitors.find(target, self.caller)
            # The message router would ask the same, but not by the plugin's name.
            if monitor.pane.alive and not (monitor.agent or monitor.pane.record.last_agent):
                await self._connection.require("shells")
            yield monitor

    async def report(self) -> None:
        with self._bus.subscribe(StateChanged, size=64) as events:
            async for event in events:
                if isinstance(event, StateChanged) and self._connection.grants.has("panes"):
                    change = {"state": event.state, "previous": event.previous}
                    self._connection.emit("panes.state", id=event.pane, name=event.name, **change)
