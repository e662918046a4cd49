"""``zero.panes`` treats a plugin as an agent, so it has an agent's permissions and can answer no dialog."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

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

Target = Annotated[str, named("target"), Field(max_length=500)]


class PanesApi:
    """The panes API reads and writes to panes for one page, and tells it of their states."""

    def __init__(self, connection: PageConnection, monitors: PaneMonitors, bus: Bus) -> None:
        self.caller = Caller("/", {}, agent=connection.grants.agent)
        self.calls = StoppableCalls()
        self._connection = connection
        self._monitors = monitors
        self._bus = bus

    async def run(self, verb: Verb, mux: Mux, **arguments: object) -> Any:
        await self._connection.require("panes")
        return await verb.run({Mux: mux, Caller: self.caller}, verb.check(self.caller, arguments))

    @asynccontextmanager
    async def writing_to(self, target: str) -> AsyncIterator[PaneMonitor]:
        with self.calls.track():
            await self._connection.require("panes")
            monitor = await self._monitors.find(target, self.caller)
            # The message router would ask the same, but not by the plugin's name.
            if monitor.pane.alive and not (monitor.agent or monitor.pane.record.last_agent):
                await self._connection.require("shells")
            yield monitor

    @property
    def options(self) -> SendOptions:
        name = self._connection.grants.name
        return SendOptions(sender=name, heading=f"[Message from the {name}. Just answer here]")

    async def report(self) -> None:
        with self._bus.subscribe(StateChanged, size=64) as events:
            async for event in events:
                if isinstance(event, StateChanged) and self._connection.grants.has("panes"):
                    change = {"state": event.state, "previous": event.previous}
                    self._connection.emit("panes.state", id=event.pane, name=event.name, **change)


@bridge_operation("panes.list")
async def ls(api: PanesApi, mux: Mux, /) -> list[PaneRow]:
    rows: list[PaneRow] = await api.run(panes.ls, mux)
    return rows


@bridge_operation("panes.read")
async def read(
    api: PanesApi,
    mux: Mux,
    /,
    target: Target,
    lines: Annotated[int | None, named("lines"), Field(ge=0)] = None,
) -> PaneText:
    text: PaneText = await api.run(read_and_key.read, mux, target=target, lines=lines)
    return text


@bridge_operation("panes.send")
async def send(
    api: PanesApi, router: MessageRouter, deliveries: DeliveryQueue, /, target: Target, text: Text
) -> dict[str, str]:
    async with api.writing_to(target) as monitor:
        if message := await router.send(api.caller, monitor, text, api.options):
            await deliveries.follow(monitor, message, to_the_end=False)
    status, reason = (message.status, message.reason) if message else ("delivered", "")
    return {"id": monitor.pane.id, "status": status, "reason": reason}


@bridge_operation("panes.ask")
async def ask(
    api: PanesApi,
    router: MessageRouter,
    /,
    target: Target,
    text: Text,
    seconds: Annotated[float | None, named("timeout"), Field(ge=0, le=1e9)] = None,
) -> PaneAskResult:
    async with api.writing_to(target) as monitor:
        with time_limit(seconds, lambda: f"asking {monitor.pane.name!r}, which is {monitor.pane.state}."):
            reply = await router.ask(api.caller, monitor, text, api.options)
    return {"id": monitor.pane.id, "reply": reply.text, "exitCode": reply.exit_code}
