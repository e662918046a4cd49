"""A recipient is a pane, on this host or another, to which a feature gives a text."""

from dataclasses import dataclass

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.outcomes import delivery_error
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import RefusedError
from zerotui.remote.peer import Peer
from zerotui.remote.service import Hosts
from zerotui.remote.text_to_pane.schema import SentText
from zerotui.runtime.callers import Caller


@dataclass(frozen=True)
class _LocalRecipient:
    message_router: MessageRouter
    delivery: DeliveryQueue
    caller: Caller
    monitor: PaneMonitor
    name: str
    is_agent: bool

    async def tell(self, text: str) -> SentText:
        return await self._send(text, SendOptions(plain=True), "delivered")

    async def _send(self, text: str, options: SendOptions, done: str) -> SentText:
        message = await self.message_router.send(self.caller, self.monitor, text, options)
        if message is None:
            return {"id": self.monitor.pane.id, "name": self.name, "status": done}
        await self.delivery.follow(self.monitor, message, to_the_end=False)
        if failure := delivery_error(message.name, message.pane, message.status, message.reason):
            raise failure
        status = done if message.status == "delivered" else message.status
        return {"id": message.pane, "name": message.name, "status": status, "reason": message.reason}

    async def paste(self, text: str) -> SentText:
        pane = self.monitor.pane
        if "\n" in text and not pane.emulator.input_modes.bracketed_paste:
            raise RefusedError(
                f"{pane.name!r} would run each line as it came. Use `zerotui send` if you want that."
            )
        if self.monitor.shell and pane.typed.ends_with_escape:
            raise RefusedError(
                f"The last key in {pane.name!r} was Esc, which would garble it. Press a key there."
            )
        return await self._send(text, SendOptions(submit=False, as_paste=True), "pasted")


@dataclass(frozen=True)
class _RemoteRecipient:
    hosts: Hosts
    caller: Caller
    peer: Peer
    id: str  # as that host spells it
    name: str
    is_agent: bool

    async def tell(self, text: str) -> SentText:
        sent = await self.hosts.tell(self.caller, self.peer, self.id, text, plain=True)
        return SentText(id=sent["id"], name=self.name, status=sent["status"], reason=sent.get("reason", ""))

    async def paste(self, text: str) -> SentText:
        await self.hosts.run(self.caller, self.peer, "note-paste", target=self.id, text=text)
        return {"id": f"{self.peer.name}:{self.id}", "name": self.name, "status": "pasted"}


@dataclass(frozen=True)
class Recipients:
    """This service finds the pane, here or on another host, that a feature's text is for."""

    pane_monitors: PaneMonitors
    message_router: MessageRouter
    delivery: DeliveryQueue
    hosts: Hosts

    async def find(self, caller: Caller, target: str) -> _LocalRecipient | _RemoteRecipient:
        if not caller.origin and (found := self.hosts.split(target)):
            peer, target_there = found
            row = peer.pane(target_there)
            id_there = row["id"].partition(":")[2]
            name = f"{peer.name}:{row['name']}"
            return _RemoteRecipient(self.hosts, caller, peer, id_there, name, bool(row["agent"]))
        monitor = await self.pane_monitors.find(target, caller)
        pane = monitor.pane
        pane.check_alive()
        is_agent = bool(monitor.agent or pane.record.last_agent)
        return _LocalRecipient(self.message_router, self.delivery, caller, monitor, pane.name, is_agent)
