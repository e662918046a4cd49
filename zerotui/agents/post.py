"""Each pane's queue of messages, and the task that empties it.

A message goes in once, in order, when its program is free, and to no other program. One that cannot is
kept for the inbox until a person dismisses it.
"""

import logging
import math
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from operator import attrgetter
from typing import Any

import trio

from zerotui.agents import events, programs
from zerotui.agents.agent import Agent
from zerotui.agents.guarded_input import UnreadError, discard_unread
from zerotui.agents.holds import has_its_reader, hold_for, reader_may_return
from zerotui.agents.messages import Message, MessageStatus, MessageTable
from zerotui.agents.readiness import Hold
from zerotui.agents.roster import Roster
from zerotui.agents.submitting import Submission
from zerotui.agents.watch import Watch
from zerotui.core import ageing
from zerotui.core.bus import Bus, Signal
from zerotui.core.errors import RefusedError, UnconfirmedError, ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.store import Store, StoreError
from zerotui.core.supervisor import Supervisor, Task
from zerotui.core.text import to_bytes, whole
from zerotui.mux.service import Mux
from zerotui.mux.typing_into import check_line_lengths

log = logging.getLogger(__name__)

MAX_QUEUED = 200  # for one pane
MAX_BYTES = 1 << 20
AGENT_LEFT = "the agent has left"
_RETRY_SECONDS = 2.0
_STALL_SECONDS = 5.0  # before a program that left a message unread is offered it again
_POLL_SECONDS = 0.5  # a program can change its terminal's modes without printing anything
_BRIEF_SECONDS = 1.0  # a sender sits out a hold this short, and is told of a longer one

# Entered just before a message goes in. The next message waits until it has been left.
Escort = Callable[[], AbstractAsyncContextManager[object]]


@asynccontextmanager
async def _unescorted() -> AsyncIterator[None]:
    yield


def outcome_of(error: ZerotuiError) -> tuple[MessageStatus, str]:
    """The status and reason of a message whose typing ended in this error."""
    if isinstance(error, UnreadError):
        return "failed" if error.read_nothing else "unconfirmed", f"its program {error}"
    return "unconfirmed" if isinstance(error, UnconfirmedError) else "failed", str(error).rstrip(".")


def _firsts(queue: list[Message]) -> list[Message]:
    """The oldest message of each lane."""
    return sorted({message.lane: message for message in reversed(queue)}.values(), key=queue.index)


class Post:
    def __init__(
        self, roster: Roster, mux: Mux, store: Store, config: Config, supervisor: Supervisor, bus: Bus
    ) -> None:
        self.queues: dict[str, list[Message]] = {}
        self.undelivered: list[Message] = []  # kept for the inbox
        self.settled: deque[Message] = deque(maxlen=MAX_QUEUED)  # for a sender on another host, who asks late
        self._roster = roster
        self._mux = mux
        self._table = MessageTable(store)
        self._config = config
        self._supervisor = supervisor
        self._bus = bus
        self._couriers: dict[str, Task] = {}
        self._escorts: dict[Message, Escort] = {}
        self._clocks: dict[Message, Callable[[], float]] = {}  # so that setting the time expires none
        self._changed = Signal()
        self._resuming = trio.Lock()
        self._stuck_until = -math.inf

    async def resume(self) -> None:
        """Take over from an earlier server. What was going in when it died is never sent again."""
        async with self._resuming:
            if not self._table.is_loaded:
                await self._take_over(await self._table.load())

    async def _take_over(self, messages: list[Message]) -> None:
        for message in messages:
            watch = self._roster.watches.get(message.pane)
            if watch and message.status == "sending":
                self._note_interruption(watch)
            if message.is_settled:
                self.undelivered.append(message)
            elif message.is_retried:
                await self._table.remove(message)
            elif message.status == "sending":
                await self._settle(message, "unconfirmed", "the server stopped as it went in")
            elif message.is_ask:
                await self._settle(message, "failed", "the server stopped while its sender waited")
            elif watch is None:
                await self._settle(message, "failed", "its pane has closed")
            else:
                await watch.search()
                self._enqueue(watch, message)

    @staticmethod
    def _note_interruption(watch: Watch) -> None:
        """The pane's journal tells whether Enter was still to come. With no journal, it may have been."""
        if watch.pane.alive and (watch.pane.typed.pending or watch.pane.journal is None):
            discard_unread(watch.pane)
            watch.pane.note_doubtful_draft()

    async def stop(self) -> None:
        for courier in list(self._couriers.values()):
            await courier.stop()
        with suppress(StoreError):
            await self.catch_up()

    async def catch_up(self) -> None:
        await self.resume()
        await self._table.catch_up()

    # For senders

    async def add(self, watch: Watch, message: Message, escort: Escort | None = None) -> None:
        """Store a message and queue it."""
        if len(to_bytes(message.text)) > MAX_BYTES:
            raise RefusedError(
                f"A message may have {MAX_BYTES >> 20} MB. Put it in a file and send the path."
            )
        if len(self.queues.get(message.pane, ())) >= MAX_QUEUED:
            raise RefusedError(
                f"{MAX_QUEUED} messages already wait for {message.name!r}. See `zerotui queue ls`."
            )
        message.text = whole(message.text)
        with trio.CancelScope(shield=True):
            await self.resume()  # or it could overtake those in a database that was locked at the start
            await self._table.add(message)
        if escort:
            self._escorts[message] = escort
        self._enqueue(watch, message)
        if self._has_to_wait(watch, message):
            self._publish(events.MessageQueued, message)

    async def follow(self, watch: Watch, message: Message, *, to_the_end: bool) -> None:
        """Wait until a message is settled, or else only until it is clear that it has to wait."""
        while not message.is_settled:
            if not to_the_end and message.status == "queued" and self._has_to_wait(watch, message):
                return
            await self._changed.wait()

    def _has_to_wait(self, watch: Watch, message: Message) -> bool:
        hold = self.hold(watch, message)
        message.reason = hold.reason if hold else ""
        return hold is not None and hold.until > trio.current_time() + _BRIEF_SECONDS

    def hold(self, watch: Watch, message: Message) -> Hold | None:
        """Why a message cannot go in just now. It need not have been queued."""
        own = self._own_hold(watch, message)
        earlier = takewhile(lambda each: each is not message, self.queues.get(message.pane, ()))
        if ahead := [each for each in earlier if each.lane == message.lane]:
            behind = f"behind {ahead[-1].id}"
            return Hold(f"{own.reason}; {behind}" if own else behind)
        return own

    def _own_hold(self, watch: Watch, message: Message) -> Hold | None:
        now = trio.current_time()
        own = hold_for(watch, message, now)
        if own is None and message.number and now < self._stuck_until:
            return Hold("the database cannot be written", self._stuck_until)
        return own

    def is_about_to_deliver(self, watch: Watch) -> bool:
        firsts = _firsts(self.queues.get(watch.pane.id, []))
        return any(first.status == "sending" or not self._has_to_wait(watch, first) for first in firsts)

    def expiry(self, watch: Watch, message: Message) -> float:
        if watch.pane.state != "unknown" or not message.is_for_agent:
            return message.expires
        patience = self._config.settings.unknown_expiry_seconds
        return min(message.expires, max(message.created, watch.since) + patience)

    def waiting(self) -> list[Message]:
        return sorted(
            (each for queue in self.queues.values() for each in queue), key=lambda each: each.number
        )

    def listing(self, *, everything: bool) -> list[dict[str, Any]]:
        listed = []
        for message in [*(self.undelivered if everything else ()), *self.waiting()]:
            entry = {"id": message.id} | {
                name: getattr(message, name)
                for name in ("pane", "name", "sender", "status", "reason", "created", "expires", "text")
            }
            if message.status == "queued" and (watch := self._roster.watches.get(message.pane)):
                hold = self.hold(watch, message)
                entry |= {
                    "name": watch.pane.name,
                    "reason": hold.reason if hold else "",
                    "expires": self.expiry(watch, message),
                }
            listed.append(entry)
        return listed

    async def report_lost(self, message: Message) -> None:
        """Put a message that was never queued in the inbox. A sender that tries again adds no second copy."""
        message.text = whole(message.text)
        about = attrgetter("pane", "sender", "text", "reason")
        for kept in self.undelivered if message.reason == AGENT_LEFT else ():
            if about(kept) == about(message):
                message.number = kept.number
                return
        with trio.CancelScope(shield=True):
            await self.resume()
            await self._table.add(message)
        await self._settle(message, message.status, message.reason)

    def find(self, name: str) -> Message:
        everything = (*self.undelivered, *self.waiting())
        if message := next(
            (each for each in everything if name.lower() in (each.id, str(each.number))), None
        ):
            return message
        raise ZerotuiError(f"No message {name!r} is waiting. See `zerotui queue ls --all`.")

    async def withdraw(self, message: Message) -> None:
        if message.status == "sending":
            raise RefusedError(f"{message.id} is going in just now, and cannot be taken back.")
        if message in self.undelivered:
            self.undelivered.remove(message)
            self._mux.changed()
            await self._table.remove(message)
        elif not message.is_settled:
            await self._settle(message, "withdrawn", "it was taken out of the queue")

    # The courier

    def _enqueue(self, watch: Watch, message: Message) -> None:
        queue = self.queues.setdefault(message.pane, [])
        queue.append(message)
        self._clocks[message] = ageing.steady_clock()
        queue.sort(key=lambda each: each.number)
        self._show_count(message.pane)
        if message.pane not in self._couriers:
            work = partial(self._serve, watch, queue)
            self._couriers[message.pane] = self._supervisor.start(f"queue {message.pane}", work)

    def _show_count(self, pane_id: str) -> None:
        if watch := self._roster.watches.get(pane_id):
            waiting = sum(message.status == "queued" for message in self.queues.get(pane_id, ()))
            watch.pane.status = replace(watch.pane.status, queued=waiting)
            watch.changed.fire()
        self._mux.changed()
        self._changed.fire()

    async def _serve(self, watch: Watch, queue: list[Message]) -> None:
        while queue:
            if (current := self._roster.watches.get(watch.pane.id, watch)) is not watch:  # it has been rerun
                watch = current
                await watch.search()
                continue
            self._changed.fire()
            if dead := self._dead_letter(watch, queue):
                await self._settle(*dead)
                continue
            holds = {first: self._own_hold(watch, first) for first in _firsts(queue)}
            if ready := next((message for message, hold in holds.items() if hold is None), None):
                await self._deliver(watch, ready)
                continue
            pause = min(self._seconds_left(watch, message) for message in queue)
            if not all(message.is_for_agent for message in holds):
                pause = min(pause, _POLL_SECONDS)
            ends = (hold.until for hold in holds.values() if hold)
            with trio.move_on_at(min(trio.current_time() + pause, *ends)) as timer:
                await watch.changed.wait()
            if timer.cancelled_caught:
                watch.look()
        del self.queues[watch.pane.id], self._couriers[watch.pane.id]

    def _dead_letter(self, watch: Watch, queue: list[Message]) -> tuple[Message, MessageStatus, str] | None:
        for message in _firsts(queue):
            if message.status == "sending":  # this task failed, and has been started again
                return message, "unconfirmed", "zerotui failed as it went in"
            is_open = watch.pane.id in self._roster.watches
            if not (has_its_reader(watch, message) or (is_open and reader_may_return(watch, message))):
                return message, "failed", AGENT_LEFT if message.is_for_agent else "its program has left"
        for message in queue:
            if self._seconds_left(watch, message) <= 0:
                hold = self.hold(watch, message)
                return message, "expired", hold.reason if hold else "it was not its turn in time"
        return None

    def _seconds_left(self, watch: Watch, message: Message) -> float:
        return self.expiry(watch, message) - self._clocks[message]()

    async def _deliver(self, watch: Watch, message: Message) -> None:
        try:
            await check_line_lengths(watch.pane, to_bytes(message.whole))
            if not await self._claim(watch, message):
                return
            if watch.agent:
                await self._submit(watch, watch.agent, message)
            else:
                await programs.type_into(watch, message)
                await self._settle(message, "delivered", "")
        except ZerotuiError as error:
            if isinstance(error, UnreadError) and error.read_nothing and message.is_for_agent:
                await self._put_back(watch, message)
            elif not message.is_settled:
                await self._settle(message, *outcome_of(error))

    async def _submit(self, watch: Watch, agent: Agent, message: Message) -> None:
        async with self._escorts.get(message, _unescorted)():
            agent.hops = message.hops
            submission = Submission(watch, agent, message.whole)
            await submission.enter(submit=message.submit)
            if message.submit:
                await submission.confirm()
            await self._settle(message, "delivered", "")

    async def _put_back(self, watch: Watch, message: Message) -> None:
        """For one that the agent has not begun to read, which can safely be offered again."""
        message.status, watch.stalled_until = "queued", trio.current_time() + _STALL_SECONDS
        with trio.CancelScope(shield=True):
            await self._table.update(message)
        watch.look()
        self._show_count(message.pane)

    async def _claim(self, watch: Watch, message: Message) -> bool:
        """Record that it is going in, before it does. Meanwhile the agent may have become busy."""
        if message.is_settled:
            return False
        with trio.CancelScope(shield=True):
            message.status = "sending"
            if not await self._table.update(message):  # it would be sent again after a crash
                self._stuck_until = trio.current_time() + _RETRY_SECONDS
            watch.look()
            is_free = self.hold(watch, message) is None
            if not is_free:
                message.status = "queued"
                await self._table.update(message)
        self._show_count(message.pane)
        return is_free

    async def _settle(self, message: Message, status: MessageStatus, reason: str) -> None:
        message.status, message.reason = status, reason
        self._escorts.pop(message, None)
        self._clocks.pop(message, None)
        self.settled.append(replace(message, text=""))
        if message in (queue := self.queues.get(message.pane, [])):
            queue.remove(message)
        is_lost = status not in ("delivered", "withdrawn")
        keep = is_lost and not (message.is_retried and status == "failed")
        if keep:
            self.undelivered.append(message)
        if is_lost:
            log.warning("Message %s for %s is %s: %s", message.id, message.name, status, reason)
            self._publish(
                partial(events.MessageUndelivered, status=status, kept=keep, workspace=message.workspace),
                message,
            )
        elif status == "delivered":
            self._publish(events.MessageDelivered, message)
        self._show_count(message.pane)
        with trio.CancelScope(shield=True):
            await (self._table.update if keep else self._table.remove)(message)

    def _publish(self, kind: Callable[..., events.MessageEvent], message: Message) -> None:
        self._bus.publish(kind(message.pane, message.name, message.id, message.sender, message.reason))
