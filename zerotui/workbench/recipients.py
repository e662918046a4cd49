"""Giving a text to a pane, on this host or another."""

from dataclasses import dataclass

from zerotui.agents.messages import Message
from zerotui.agents.switchboard import Options, failure_of
from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError
from zerotui.remote.peer import Peer


@dataclass(frozen=True)
class _Near:
    office: Office
    caller: Caller
    watch: Watch
    name: str
    is_agent: bool

    async def tell(self, text: str) -> dict[str, str]:
        message = await self.office.switchboard.send(self.caller, self.watch, text, Options(plain=True))
        return await self._outcome(message, "delivered")

    async def _outcome(self, message: Message | None, done: str) -> dict[str, str]:
        if message is None:
            return {"id": self.watch.pane.id, "name": self.name, "status": done}
        await self.office.post.follow(self.watch, message, to_the_end=False)
        if failure := failure_of(message.name, message.pane, message.status, message.reason):
            raise failure
        status = done if message.status == "delivered" else message.status
        return {"id": message.pane, "name": message.name, "status": status, "reason": message.reason}

    async def paste(self, text: str) -> dict[str, str]:
        pane = self.watch.pane
        if "\n" in text and not pane.emulator.input_modes.bracketed_paste:
            raise RefusedError(
                f"{pane.name!r} would run each line as it came. Use `zerotui send` if you want that."
            )
        if self.watch.shell and pane.typed.ends_with_escape:
            raise RefusedError(
                f"The last key in {pane.name!r} was Esc, which would garble it. Press a key there."
            )
        options = Options(submit=False, as_paste=True)
        return await self._outcome(
            await self.office.switchboard.send(self.caller, self.watch, text, options), "pasted"
        )


@dataclass(frozen=True)
class _Far:
    office: Office
    caller: Caller
    peer: Peer
    id: str  # as that host spells it
    name: str
    is_agent: bool

    async def tell(self, text: str) -> dict[str, str]:
        sent = await self.office.hosts.tell(self.caller, self.peer, self.id, text, plain=True)
        return {
            "id": sent["id"],
            "name": self.name,
            "status": sent["status"],
            "reason": sent.get("reason", ""),
        }

    async def paste(self, text: str) -> dict[str, str]:
        await self.office.hosts.run(self.caller, self.peer, "note-paste", target=self.id, text=text)
        return {"id": f"{self.peer.name}:{self.id}", "name": self.name, "status": "pasted"}


async def find_recipient(office: Office, caller: Caller, target: str) -> _Near | _Far:
    if not caller.origin and (found := office.hosts.split(target)):
        peer, pane = found[0], found[0].pane(found[1])
        name = f"{peer.name}:{pane['name']}"
        return _Far(office, caller, peer, pane["id"].partition(":")[2], name, bool(pane["agent"]))
    watch = await office.roster.find(target, caller)
    watch.pane.check_alive()
    return _Near(office, caller, watch, watch.pane.name, bool(watch.agent or watch.pane.record.last_agent))
