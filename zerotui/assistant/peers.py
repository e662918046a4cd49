"""The panes that the assistant has written to or waits on, and the news that comes back from them."""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents.agent import Agent
from zerotui.agents.events import CalledBack
from zerotui.agents.messages import Message
from zerotui.agents.switchboard import Options
from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.assistant.requests import News, Request
from zerotui.core.bus import Signal
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import exited
from zerotui.mux import waiting
from zerotui.mux.verbs.contents import all_lines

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
    message: Message | None  # or else it is the pane's coming to rest
    scope: trio.CancelScope
    is_reported: bool = False  # by a call-back, so that the end of its turn is no news


@dataclass(frozen=True)
class _Contact:
    agent: str
    origin: Request
    text: str


def last_output(watch: Watch, characters: int) -> str:
    return "\n".join(filter(str.strip, all_lines(watch.pane, last=_LINES)))[-characters:]


def delivery_note(message: Message) -> str:
    how = "" if message.status == "delivered" else f" ({message.status}: {message.reason})"
    return f"→ {message.name}{how}: {message.text}"


def state_of(watch: Watch) -> str:
    pane = watch.pane
    if not pane.alive:
        return "paused" if pane.is_paused else exited(pane.exit_code)
    if pane.state == "blocked":
        return "waiting for the user's answer, which only they can give"
    return "running" if pane.state == "unknown" else pane.state


class Peers:
    def __init__(self, office: Office) -> None:
        self.news: deque[News] = deque(maxlen=MAX_NEWS)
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
        """The reply to a message still comes, or it would be lost."""
        for expected in self._expected:
            if expected.origin is request and expected.message is None:
                expected.scope.cancel()

    def owe(self, request: Request) -> bool:
        """Whether more is to come of a request."""
        pending = (each.origin for each in self._expected if not each.is_reported)
        return request in (*pending, *(each.origin for each in self.news))

    def last_sent(self, watch: Watch) -> str | None:
        return contact.text if (contact := self._contacts.get(watch.pane.id)) else None

    async def send(
        self, origin: Request, watch: Watch, agent: Agent, text: str, *, is_relayed: bool
    ) -> Message:
        """Queue a message, and return once it has gone in or has to wait. Its reply will be news."""
        office, pane = self._office, watch.pane
        is_known = pane.id in self._contacts and self._contacts[pane.id].agent == agent.key
        if is_relayed and text.startswith(("/", "!")):  # the CLI's own command, which gets no reply
            message = await office.switchboard.send(origin.caller, watch, text, Options())
            assert message
        else:
            parts = [
                _FROM_PERSON if is_relayed else _FROM_MODEL,
                *[_CALL_BACK.format(pane.id)] * (not is_known),
            ]
            heading = "" if is_relayed and is_known else f"[{'. '.join(parts)}]"
            options = Options(plain=is_relayed, sender="" if is_relayed else SENDER, heading=heading)
            question = await office.switchboard.consult(origin.caller, watch, agent, text, options)
            message = question.message
            self._contacts = {each: c for each, c in self._contacts.items() if each in office.roster.watches}
            self._contacts[pane.id] = _Contact(agent.key, origin, text)

            async def reply() -> News:
                said = (await office.switchboard.answer(question)).text
                return News("reply", pane.id, pane.name, said or "(no words)", origin, is_relayed)

            self._expect(watch, origin, message, reply)
        await office.post.follow(watch, message, to_the_end=False)
        return message

    async def type_line(self, origin: Request, watch: Watch, text: str) -> Message | None:
        """Send an approved line to a program that is no agent. None means that it went in at once."""
        office = self._office
        if message := await office.switchboard.send(origin.caller, watch, text, Options(sender=SENDER)):
            await office.post.follow(watch, message, to_the_end=False)
        return message

    def await_rest(self, origin: Request, watch: Watch, characters: int, *, by_quiet: bool = False) -> None:
        """Have it be news when the pane has finished what it is doing, unless news is due anyway.

        ``by_quiet`` is for a program such as a REPL, which runs on after it has answered.
        """
        pane = watch.pane

        async def rest() -> News:
            with trio.move_on_after(_SETTLE_SECONDS):
                await pane.exited.wait()
            watch.look()
            while pane.alive and not by_quiet and pane.state in ("working", "blocked", "unknown"):
                await watch.changed.wait()
            quiet = _QUIET_SECONDS if by_quiet else _LAST_OUTPUT_SECONDS
            with trio.move_on_after(10 * quiet):
                await waiting.for_quiet(pane, quiet)
            said = f"{last_output(watch, characters)}\n({state_of(watch)})"
            return News("output", pane.id, pane.name, said, origin)

        due = [each.pane for each in self._expected if not each.is_reported] + [
            each.pane for each in self.news
        ]
        if pane.id not in due:
            self._expect(watch, origin, None, rest)

    async def take(self, watch: Watch) -> News:
        """Wait for a pane's news, which then wakes nothing."""
        while not (found := next((each for each in self.news if each.pane == watch.pane.id), None)):
            await self.changed.wait()
        self.news.remove(found)
        return found

    def _expect(
        self, watch: Watch, origin: Request, message: Message | None, get: Callable[[], Awaitable[News]]
    ) -> None:
        expected = _Expected(watch.pane.id, origin, message, trio.CancelScope())
        self._expected.append(expected)
        work = partial(self._collect, expected, watch, get)
        self._office.supervisor.start(f"news of {watch.pane.id}", work, restart=False)

    async def _collect(self, expected: _Expected, watch: Watch, get: Callable[[], Awaitable[News]]) -> None:
        try:
            with expected.scope:
                news = await get()
                self.news += [news] * (not expected.is_reported)
        except ZerotuiError as error:
            self.news.append(News("failure", expected.pane, watch.pane.name, str(error), expected.origin))
        finally:
            self._expected.remove(expected)
            self.changed.fire()

    def hear(self, call: CalledBack) -> None:
        wrapped = _unwrap(call.text)
        text, sender = (wrapped[1] if wrapped else call.text).strip(), call.sender
        # In DONE(NAME, TEXT) the first word is a sender only if it names a peer: prose has commas too.
        first, comma, rest = text.partition(",")
        if wrapped and comma and self._peer(first.strip()):
            sender, text = first.strip(), rest.strip()
        watch = self._peer(call.pane or sender)
        if watch is None or text.lower() in ("", "handshake-ok"):
            return
        for each in self._expected if wrapped else ():
            each.is_reported |= each.pane == watch.pane.id and not (
                each.message and each.message.status == "queued"
            )
        self.news.append(
            News("call-back", watch.pane.id, watch.pane.name, text, self._contacts[watch.pane.id].origin)
        )
        self.changed.fire()

    def _peer(self, name: str) -> Watch | None:
        watches = (watch for pane, watch in self._office.roster.watches.items() if pane in self._contacts)
        return next((w for w in watches if name.casefold() in (w.pane.id, w.pane.name.casefold())), None)
