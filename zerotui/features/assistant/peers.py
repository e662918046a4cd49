"""A peer is a pane that the assistant has written to or waits on. What comes back from one is news."""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents.delivery.message_router import SendOptions
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.events import CalledBack
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.mux import output_waits
from zerotui.mux.verbs.read_and_key import all_lines
from zerotui.runtime.bus import Signal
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
    pane: str
    origin: Request
    message: PaneMessage | None  # or else it is the pane's coming to rest
    scope: trio.CancelScope
    is_reported: bool = False  # by a call-back, so that the end of its turn is no news


@dataclass(frozen=True)
class _Contact:
    agent: str
    origin: Request
    text: str


def last_output(monitor: PaneMonitor, characters: int) -> str:
    return "\n".join(filter(str.strip, all_lines(monitor.pane, last=_LINES)))[-characters:]


def delivery_note(message: PaneMessage) -> str:
    how = "" if message.status == "delivered" else f" ({message.status}: {message.reason})"
    return f"→ {message.name}{how}: {message.text}"


def state_of(monitor: PaneMonitor) -> str:
    pane = monitor.pane
    if not pane.alive:
        return "paused" if pane.is_paused else exited(pane.exit_code)
    if pane.state == "blocked":
        return "waiting for the user's answer, which only they can give"
    return "running" if pane.state == "unknown" else pane.state


class Peers:
    """This class sends to peers, collects each reply in a task of its own, and queues it as news."""

    def __init__(self, office: Office) -> None:
        self.news: deque[PaneNews] = deque(maxlen=MAX_NEWS)
        self.changed = Signal()
        self._office = office
        self._contacts: dict[str, _Contact] = {}  # by pane. Only these can wake the assistant
        self._expected: list[_Expected] = []

    def forget(self) -> None:
        self._contacts.clear()
        self.news.clear()
        for expected in self._expected:
            expected.scope.cancel()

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
        office = self._office
        pane = monitor.pane
        is_known = pane.id in self._contacts and self._contacts[pane.id].agent == agent.key
        if is_relayed and text.startswith(("/", "!")):  # the CLI's own command, which gets no reply
            message = await office.message_router.send(origin.caller, monitor, text, SendOptions())
            assert message
        else:
            heading = _FROM_PERSON if is_relayed else _FROM_MODEL
            if not is_known:
                heading += f". {_CALL_BACK.format(pane.id)}"
            heading = "" if is_relayed and is_known else f"[{heading}]"
            options = SendOptions(plain=is_relayed, sender="" if is_relayed else SENDER, heading=heading)
            question = await office.message_router.consult(origin.caller, monitor, agent, text, options)
            message = question.message
            self._contacts = {
                each: c for each, c in self._contacts.items() if each in office.pane_monitors.by_pane
            }
            self._contacts[pane.id] = _Contact(agent.key, origin, text)

            async def reply() -> PaneNews:
                said = (await office.message_router.answer(question)).text
                return PaneNews("reply", pane.id, pane.name, said or "(no words)", origin, is_relayed)

            self._expect(monitor, origin, message, reply)
        await office.post.follow(monitor, message, to_the_end=False)
        return message

    async def type_line(self, origin: Request, monitor: PaneMonitor, text: str) -> PaneMessage | None:
        """Send an approved line to a program that is no agent. None means that it went in at once."""
        office = self._office
        if message := await office.message_router.send(
            origin.caller, monitor, text, SendOptions(sender=SENDER)
        ):
            await office.post.follow(monitor, message, to_the_end=False)
        return message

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
            while pane.alive and not by_quiet and pane.state in ("working", "blocked", "unknown"):
                await monitor.changed.wait()
            quiet = _QUIET_SECONDS if by_quiet else _LAST_OUTPUT_SECONDS
            with trio.move_on_after(10 * quiet):
                await output_waits.for_quiet(pane, quiet)
            said = f"{last_output(monitor, characters)}\n({state_of(monitor)})"
            return PaneNews("output", pane.id, pane.name, said, origin)

        expected = (each.pane for each in self._expected if not each.is_reported)
        if pane.id not in (*expected, *(each.pane for each in self.news)):
            self._expect(monitor, origin, None, rest)

    async def take(self, monitor: PaneMonitor) -> PaneNews:
        """Wait for a pane's news, which then wakes nothing."""
        while not (found := next((each for each in self.news if each.pane == monitor.pane.id), None)):
            await self.changed.wait()
        self.news.remove(found)
        return found

    def _expect(
        self,
        monitor: PaneMonitor,
        origin: Request,
        message: PaneMessage | None,
        get: Callable[[], Awaitable[PaneNews]],
    ) -> None:
        expected = _Expected(monitor.pane.id, origin, message, trio.CancelScope())
        self._expected.append(expected)
        work = partial(self._collect, expected, monitor, get)
        self._office.supervisor.start(f"news of {monitor.pane.id}", work, restart=False)

    async def _collect(
        self, expected: _Expected, monitor: PaneMonitor, get: Callable[[], Awaitable[PaneNews]]
    ) -> None:
        try:
            with expected.scope:
                news = await get()
                if not expected.is_reported:
                    self.news.append(news)
        except ZerotuiError as error:
            self.news.append(
                PaneNews("failure", expected.pane, monitor.pane.name, str(error), expected.origin)
            )
        finally:
            self._expected.remove(expected)
            self.changed.fire()

    def hear(self, call: CalledBack) -> None:
        wrapped = _unwrap(call.text)
        text = (wrapped[1] if wrapped else call.text).strip()
        sender = call.sender
        # In DONE(NAME, TEXT) the first word is a sender only if it names a peer: prose has commas too.
        first, comma, rest = text.partition(",")
        if wrapped and comma and self._peer(first.strip()):
            sender, text = first.strip(), rest.strip()
        monitor = self._peer(call.pane or sender)
        if monitor is None or text.lower() in ("", "handshake-ok"):
            return
        pane = monitor.pane
        for each in self._expected:
            is_queued = each.message and each.message.status == "queued"
            if wrapped and each.pane == pane.id and not is_queued:
                each.is_reported = True
        self.news.append(PaneNews("call-back", pane.id, pane.name, text, self._contacts[pane.id].origin))
        self.changed.fire()

    def _peer(self, name: str) -> PaneMonitor | None:
        watches = (
            monitor for pane, monitor in self._office.pane_monitors.by_pane.items() if pane in self._contacts
        )
        return next((w for w in watches if name.casefold() in (w.pane.id, w.pane.name.casefold())), None)
