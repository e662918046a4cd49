"""This module sends the assistant's messages to panes, and queues their replies as news."""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import trio

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.events import CalledBack
from zerotui.errors import ZerotuiError
from zerotui.features.assistant import direct_ask_parser
from zerotui.features.assistant.pane_list import PaneEntry, all_entries
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.mux import output_waits
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.verbs.read_and_key import all_lines
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.supervisor import Supervisor
from zerotui.text.strings import exited

SENDER = "assistant"
MAX_NEWS = 100
_LINES = 60
_QUIET_SECONDS, _LAST_OUTPUT_SECONDS = 1.0, 0.1
_SETTLE_SECONDS = 0.5  # a command takes a moment to get the keyboard

_FROM_MODEL = "Message from zerotui's assistant, a model that cannot approve things for the person"
_FROM_PERSON = "Message from the person, through zerotui's assistant"
_CALL_BACK = (
    "Just answer, and your reply goes back. To report later or in your own words, "
    'run: zerotui bot-chat "DONE(your report)" --from {}'
)
_unwrap = re.compile(r"\s*DONE\((.*)\)\s*", re.DOTALL | re.IGNORECASE).fullmatch


@dataclass(eq=False)
class _Expected:
    pane: Pane
    origin: Request
    message: PaneMessage | None = None  # or else it is the pane's coming to rest
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    is_reported: bool = False  # by a call-back, so that the end of its turn is no news


@dataclass(frozen=True)
class _Contact:
    agent: str
    origin: Request
    text: str


def last_output(pane: Pane, characters: int) -> str:
    return "\n".join(filter(str.strip, all_lines(pane, last=_LINES)))[-characters:]


def delivery_note(message: PaneMessage) -> str:
    how = "" if message.status == "delivered" else f" ({message.status}: {message.reason})"
    return f"→ {message.name}{how}: {message.text}"


def state_of(pane: Pane) -> str:
    if not pane.alive:
        return "paused" if pane.is_paused else exited(pane.exit_code)
    if pane.state == "blocked":
        return "waiting for the user's answer, which only they can give"
    return "running" if pane.state == "unknown" else pane.state


@dataclass(eq=False)
class AgentReplies:
    """This class sends to panes, collects each reply in a task of its own, and queues it as news."""

    _mux: Mux
    _monitors: PaneMonitors
    _router: MessageRouter
    _delivery: DeliveryQueue
    _bus: Bus
    _supervisor: Supervisor

    def __post_init__(self) -> None:
        self.news: deque[PaneNews] = deque(maxlen=MAX_NEWS)
        self.changed = Signal()
        self._contacts: dict[str, _Contact] = {}  # by pane. Only these can wake the assistant
        self._expected: list[_Expected] = []

    def reachable(self, request: Request) -> list[PaneEntry]:
        """Return the panes that a request may reach.

        An agent must not reach others through the assistant, which would get it round its own permissions.
        """
        if request.caller.agent or request.is_trial:
            return []
        found = all_entries(self._mux.tree, self._monitors, self._mux.tree.panes.get(request.focus or ""))
        return [entry for entry in found if not (request.is_attended and entry.id == request.caller.pane)]

    def look_for_relay(self, request: Request) -> None:
        """Mark a request that is a plain ask. One that only begins with an @ has it doubled."""
        entries = self.reachable(request)
        request.relay = direct_ask_parser.parse(request.text, entries, is_spoken=request.is_spoken)
        if request.text.startswith("@@"):
            request.text = request.text[1:]

    def forget(self) -> None:
        self._contacts.clear()
        self.news.clear()
        while self._expected:
            self._expected.pop().scope.cancel()

    def stop_waiting(self, request: Request) -> None:
        """Stop waiting for a request's panes. The reply to a message still comes, or it would be lost."""
        for expected in self._expected:
            if expected.origin is request and expected.message is None:
                expected.scope.cancel()

    def owe(self, request: Request) -> bool:
        """Tell whether more is to come of a request."""
        pending = (each.origin for each in self._expected if not each.is_reported)
        return request in (*pending, *(each.origin for each in self.news))

    def last_sent(self, monitor: PaneMonitor) -> str | None:
        return contact.text if (contact := self._contacts.get(monitor.pane.id)) else None

    async def send(
        self, origin: Request, monitor: PaneMonitor, agent: Agent, text: str, *, is_relayed: bool
    ) -> PaneMessage:
        """Queue a message, and return once it has gone in or has to wait. Its reply will be news."""
        pane = monitor.pane
        is_known = pane.id in self._contacts and self._contacts[pane.id].agent == agent.key
        heading = _FROM_PERSON if is_relayed else _FROM_MODEL
        if not is_known:
            heading += f". {_CALL_BACK.format(pane.id)}"
        heading = "" if is_relayed and is_known else f"[{heading}]"
        options = SendOptions(plain=is_relayed, sender="" if is_relayed else SENDER, heading=heading)
        question = await self._router.consult(origin.caller, monitor, agent, text, options)
        open_panes = self._monitors.by_pane
        self._contacts = {name: each for name, each in self._contacts.items() if name in open_panes}
        self._contacts[pane.id] = _Contact(agent.key, origin, text)

        async def reply() -> PaneNews:
            said = (await self._router.answer(question)).text
            return PaneNews("reply", pane.id, pane.name, said or "(no words)", origin, is_relayed)

        self._expect(_Expected(pane, origin, question), reply)
        await self._delivery.follow(monitor, question, to_the_end=False)
        return question

    async def type_line(
        self, origin: Request, monitor: PaneMonitor, text: str, sender: str = SENDER
    ) -> PaneMessage | None:
        """Send a line, and expect no reply. None means that a program that is no agent took it at once."""
        if message := await self._router.send(origin.caller, monitor, text, SendOptions(sender=sender)):
            await self._delivery.follow(monitor, message, to_the_end=False)
        return message

    async def pass_on(self, origin: Request, entry: PaneEntry, text: str) -> tuple[bool, str]:
        """Send a relay's text to one pane, and return whether it went, with a line on that.

        It has the person's rights, since the words are theirs.
        """
        try:
            monitor = await self._monitors.find(entry.id, origin.caller)
            agent = monitor.agent if monitor.pane.alive else None
            if entry.is_agent and not (agent or monitor.pane.record.last_agent):
                return False, f"The agent in {entry.label!r} has left, so nothing was sent."
            message: PaneMessage | None
            if agent and not text.startswith(("/", "!")):  # the CLI's own commands get no reply
                message = await self.send(origin, monitor, agent, text, is_relayed=True)
            elif not (message := await self.type_line(origin, monitor, text, sender="")):
                return True, f"→ {entry.label}: {text}"
        except ZerotuiError as error:
            return False, str(error)
        return message.status in ("delivered", "queued"), delivery_note(message)

    def await_rest(
        self, origin: Request, monitor: PaneMonitor, characters: int, *, by_quiet: bool = False
    ) -> None:
        """Have it be news when the pane has finished what it is doing, unless news is due anyway.

        ``by_quiet`` is for a program such as a REPL, which runs on after it has answered.
        """
        pane = monitor.pane

        async def rest() -> PaneNews:
            with trio.move_on_after(_SETTLE_SECONDS):
                await pane.exited.wait()
            monitor.look()
            while pane.alive and not by_quiet and pane.state in ("working", "blocked", "limited", "unknown"):
                await monitor.changed.wait()
            quiet = _QUIET_SECONDS if by_quiet else _LAST_OUTPUT_SECONDS
            with trio.move_on_after(10 * quiet):
                await output_waits.for_quiet(pane, quiet)
            said = f"{last_output(pane, characters)}\n({state_of(pane)})"
            return PaneNews("output", pane.id, pane.name, said, origin)

        expected = (each.pane.id for each in self._expected if not each.is_reported)
        if pane.id not in (*expected, *(each.pane for each in self.news)):
            self._expect(_Expected(pane, origin), rest)

    async def take(self, monitor: PaneMonitor) -> PaneNews:
        """Wait for a pane's news, which then wakes nothing."""
        while not (found := next((each for each in self.news if each.pane == monitor.pane.id), None)):
            await self.changed.wait()
        self.news.remove(found)
        return found

    def _expect(self, expected: _Expected, get: Callable[[], Awaitable[PaneNews]]) -> None:
        pane = expected.pane

        async def collect() -> None:
            news = []
            try:
                with expected.scope:
                    found = await get()
                    news = [] if expected.is_reported else [found]
            except ZerotuiError as error:
                news = [PaneNews("failure", pane.id, pane.name, str(error), expected.origin)]
            finally:
                if expected in self._expected:  # unless it has been forgotten
                    self._expected.remove(expected)
                    self.news += news
                self.changed.fire()

        self._expected.append(expected)
        self._supervisor.start(f"news of {pane.id}", collect, restart=False)

    async def hear_call_backs(self) -> None:
        with self._bus.subscribe(CalledBack) as calls:
            async for call in calls:
                if isinstance(call, CalledBack):
                    self._hear(call)

    def _hear(self, call: CalledBack) -> None:
        wrapped = _unwrap(call.text)
        text = (wrapped[1] if wrapped else call.text).strip()
        sender = call.sender
        # In DONE(NAME, TEXT) the first word is a sender only if it names a contact: prose has commas too.
        first, comma, rest = text.partition(",")
        if wrapped and comma and self._contact_called(first.strip()):
            sender, text = first.strip(), rest.strip()
        pane = self._contact_called(call.pane or sender)
        if pane is None or text.lower() in ("", "handshake-ok"):
            return
        for each in self._expected:
            is_queued = each.message and each.message.status == "queued"
            if wrapped and each.pane.id == pane.id and not is_queued:
                each.is_reported = True
        self.news.append(PaneNews("call-back", pane.id, pane.name, text, self._contacts[pane.id].origin))
        self.changed.fire()

    def _contact_called(self, name: str) -> Pane | None:
        panes = (each.pane for each in self._monitors.by_pane.values() if each.pane.id in self._contacts)
        return next((pane for pane in panes if name.casefold() in (pane.id, pane.name.casefold())), None)
