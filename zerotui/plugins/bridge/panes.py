"""``zero.panes`` treats a plugin as an agent, so it has an agent's permissions and can answer no dialog."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from pydantic import Field

from zerotui.agents.events import StateChanged
from zerotui.agents.switchboard import Options
from zerotui.agents.verbs.messaging import within
from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.verbs import Verb
from zerotui.mux.service import Mux
from zerotui.mux.verbs import contents, panes
from zerotui.plugins.bridge.declaring import Text, named, operation
from zerotui.plugins.bridge.line import Calls, Line
from zerotui.plugins.bridge.schema import PaneAskResult

Target = Annotated[str, named("target"), Field(max_length=500)]


class Panes:
    """The panes API reads and writes to panes for one page, and tells it of their states."""

    def __init__(self, line: Line, office: Office) -> None:
        self.caller = Caller("/", {}, agent=line.grants.agent)
        self.calls = Calls()
        self._line = line
        self._office = office

    async def run(self, verb: Verb, **arguments: object) -> Any:
        await self._line.require("panes")
        services = {Mux: self._office.mux, Caller: self.caller}
        return await verb.run(services, verb.check(self.caller, arguments))

    @asynccontextmanager
    async def writing_to(self, target: str) -> AsyncIterator[Watch]:
        with self.calls.one():
            await self._line.require("panes")
            monitor = await self._office.roster.find(target, self.caller)
            # The switchboard would ask the same, but not by the plugin's name.
            if monitor.pane.alive and not (monitor.agent or monitor.pane.record.last_agent):
                await self._line.require("shells")
            yield monitor

    @property
    def options(self) -> Options:
        name = self._line.grants.name
        return Options(sender=name, heading=f"[Message from the {name}. Just answer here]")

    async def report(self) -> None:
        with self._office.bus.subscribe(StateChanged, size=64) as events:
            async for event in events:
                if isinstance(event, StateChanged) and self._line.grants.has("panes"):
                    change = {"state": event.state, "previous": event.previous}
                    self._line.emit("panes.state", id=event.pane, name=event.name, **change)


@operation("panes.list")
async def ls(own: Panes, /) -> Any:
    return await own.run(panes.ls)


@operation("panes.read")
async def read(
    own: Panes, /, target: Target, lines: Annotated[int | None, named("lines"), Field(ge=0)] = None
) -> Any:
    return await own.run(contents.read, target=target, lines=lines)


@operation("panes.send")
async def send(own: Panes, office: Office, /, target: Target, text: Text) -> dict[str, str]:
    async with own.writing_to(target) as monitor:
        if message := await office.switchboard.send(own.caller, monitor, text, own.options):
            await office.post.follow(monitor, message, to_the_end=False)
    status, reason = (message.status, message.reason) if message else ("delivered", "")
    return {"id": monitor.pane.id, "status": status, "reason": reason}


@operation("panes.ask")
async def ask(
    own: Panes,
    office: Office,
    /,
    target: Target,
    text: Text,
    seconds: Annotated[float | None, named("timeout"), Field(ge=0, le=1e9)] = None,
) -> PaneAskResult:
    async with own.writing_to(target) as monitor:
        with within(seconds, lambda: f"asking {monitor.pane.name!r}, which is {monitor.pane.state}."):
            reply = await office.switchboard.ask(own.caller, monitor, text, own.options)
    return {"id": monitor.pane.id, "reply": reply.text, "exitCode": reply.exit_code}
