"""Each pane has a queue of messages, and a task that empties it.

A message goes in once, in order, when its program is free, and to no other program. One that cannot is
kept for the inbox until a person dismisses it.
"""

import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile
from operator import attrgetter

import trio

from zerotui.agents import schema
from zerotui.agents.delivery import agent_input, program_input
from zerotui.agents.delivery.agent_input import BeforeTyping
from zerotui.agents.delivery.agent_readiness import Delay
from zerotui.agents.delivery.guarded_input import UnreadInputError
from zerotui.agents.delivery.message_clocks import MessageClocks
from zerotui.agents.delivery.messages import MessageTable, PaneMessage, check_size
from zerotui.agents.delivery.outcomes import outcome_of
from zerotui.agents.delivery.recipient_checks import (
    delay_for,
    is_awaiting_resumption,
    recipient_has_keyboard,
    recipient_may_return,
)
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.schema import MessageStatus, QueueRow
from zerotui.agents.stopped_shells import discard_unread
from zerotui.agents.turns.service import Turns
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux.send_text import check_line_lengths
from zerotui.mux.service import Mux
from zerotui.platform.deadlines import deadline
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.text.strings import replace_surrogates, to_bytes

log = logging.getLogger(__name__)

MAX_QUEUED = 200  # for one pane
AGENT_LEFT = "the agent has left"
_RETRY_SECONDS = 2.0
_STALL_SECONDS = deadline("stall", 5.0)  # before a program that left a message unread is offered it again
_POLL_SECONDS = 0.5  # a program can change its terminal's modes without printing anything
_HELD_SECONDS = 2.0
_BRIEF_SECONDS = 1.0  # a sender sits out a delay this short, and is told of a longer one


def _lane_heads(queue: list[PaneMessage]) -> list[PaneMessage]:
    """Return the oldest message of each lane."""
    return sorted({message.lane: message for message in reversed(queue)}.values(), key=queue.index)


class DeliveryQueue:
    """The delivery queue stores messages, and types each in when its program can take it."""

    def __init__(
        self,
        monitors: PaneMonitors,
        turns: Turns,
        delays: TurnDelays,
        mux: Mux,
        store: Store,
        supervisor: Supervisor,
        bus: Bus,
    ) -> None:
        self.queues: dict[str, list[PaneMessage]] = {}
        self.undelivered: list[PaneMessage] = []  # kept for the inbox
        # These are for a sender on another host, who asks late.
        self.settled: deque[PaneMessage] = deque(maxlen=MAX_QUEUED)
        self._monitors = monitors
        self._turns = turns
        self._delays = delays
        self._mux = mux
        self._table = MessageTable(store)
        self._supervisor = supervisor
        self._bus = bus
        self._tasks: dict[str, Task] = {}
        self._before_typing: dict[PaneMessage, BeforeTyping] = {}
        self._clocks = MessageClocks(mux)
        self._resuming: dict[PaneMessage, str] = {}  # the profile of the agent that each waits for
        self._changed = Signal()
        self._resume_lock = trio.Lock()
        self._store_retry_at = -math.inf

    async def resume(self) -> None:
        """Take over from an earlier server. What was going in when it died is never sent again."""
        async with self._resume_lock:
            await self._turns.resume()  # first, since a turn that a limit has paused comes before any message
            if not self._table.is_loaded:
                await self._take_over(await self._table.load())

    async def _take_over(self, messages: list[PaneMessage]) -> None:
        for message in messages:
            for turn in [each for each in self._turns.open() if each.number == message.takes_over]:
                self._turns.hand_over(turn, message.number, message.name, message.pane)
            monitor = self._monitors.by_pane.get(message.pane)
            if monitor and message.status == "sending":
                self._note_interruption(monitor)
            if message.is_settled:
                self.undelivered.append(message)
            elif message.is_retried or message.continues:  # its graph or its turn has it still
                await self._table.remove(message)
            elif message.status == "sending":
                await self._settle(message, "unconfirmed", "the server stopped as it went in")
            elif message.is_ask:
                await self._settle(message, "failed", "the server stopped while its sender waited")
            elif monitor is None:
                await self._settle(message, "failed", "its pane has closed")
            else:
                await monitor.search()
                conversation = monitor.pane.record.conversation
                if conversation and is_awaiting_resumption(monitor, message):
                    self._resuming[message] = conversation.profile
                self._enqueue(monitor, message)

    @staticmethod
    def _note_interruption(monitor: PaneMonitor) -> None:
        """Clear up after a message that was going in when the server died.

        The pane's journal tells whether Enter was still to come. With no journal, it may have been.
        """
        if monitor.pane.alive and (monitor.pane.typed.pending or monitor.pane.journal is None):
            discard_unread(monitor.pane)
            monitor.pane.note_doubtful_draft()

    async def stop(self) -> None:
        for task in list(self._tasks.values()):
            await task.stop()
        with suppress(StoreError):
            await self.catch_up()

    async def catch_up(self) -> None:
        await self.resume()
        await self._table.catch_up()

    # For senders

    async def add(
        self, monitor: PaneMonitor, message: PaneMessage, before_typing: BeforeTyping | None = None
    ) -> None:
        """Store a message and queue it."""
        check_size(message.text)
        if len(self.queues.get(message.pane, ())) >= MAX_QUEUED and not message.goes_first:
            raise RefusedError(
                f"{MAX_QUEUED} messages already wait for {message.name!r}. See `zerotui queue ls`."
            )
        message.text = replace_surrogates(message.text)
        await self._store_new(message)
        if before_typing:
            self._before_typing[message] = before_typing
        self._enqueue(monitor, message)
        if self._has_to_wait(monitor, message):
            self._publish(schema.MessageQueued, message)

    async def _store_new(self, message: PaneMessage) -> None:
        with trio.CancelScope(shield=True):
            await self.resume()  # or it could overtake those in a database that was locked at the start
            await self._table.add(message)

    async def follow(self, monitor: PaneMonitor, message: PaneMessage, *, to_the_end: bool) -> None:
        """Wait until a message is settled, or else only until it is clear that it has to wait."""
        while not message.is_settled:
            if not to_the_end and message.status == "queued" and self._has_to_wait(monitor, message):
                return
            await self._changed.wait()

    async def until_settled(self, message: PaneMessage) -> None:
        await self._changed.until(lambda: message.is_settled)

    def _has_to_wait(self, monitor: PaneMonitor, message: PaneMessage) -> bool:
        delay = self.delay(monitor, message)
        message.reason = delay.reason if delay else ""
        return delay is not None and delay.until > trio.current_time() + _BRIEF_SECONDS

    def delay(self, monitor: PaneMonitor, message: PaneMessage) -> Delay | None:
        """Return why a message cannot go in just now. It need not have been queued."""
        own = self._own_delay(monitor, message)
        earlier = takewhile(lambda each: each is not message, self.queues.get(message.pane, ()))
        if ahead := [each for each in earlier if each.lane == message.lane]:
            behind = f"behind {ahead[-1].id}"
            return Delay(f"{own.reason}; {behind}" if own else behind)
        return own

    def _own_delay(self, monitor: PaneMonitor, message: PaneMessage) -> Delay | None:
        now = trio.current_time()
        own = self._delays.for_limit(monitor, message) or delay_for(monitor, message, now)
        if own is None and monitor.agent:
            own = self._delays.for_turn(monitor, monitor.agent, pushed=message.pushed)
        if own is None and message.number and now < self._store_retry_at:
            return Delay("the database cannot be written", self._store_retry_at)
        return own

    def is_about_to_deliver(self, monitor: PaneMonitor) -> bool:
        heads = _lane_heads(self.queues.get(monitor.pane.id, []))
        return any(head.status == "sending" or not self._has_to_wait(monitor, head) for head in heads)

    def waiting(self) -> list[PaneMessage]:
        return sorted(chain.from_iterable(self.queues.values()), key=attrgetter("place"))

    def listing(self, *, everything: bool) -> list[QueueRow]:
        undelivered = self.undelivered if everything else []
        return [self._row(message) for message in undelivered + self.waiting()]

    def _row(self, message: PaneMessage) -> QueueRow:
        row = message.row()
        if message.status == "queued" and (monitor := self._monitors.by_pane.get(message.pane)):
            delay = self.delay(monitor, message)
            row["name"] = monitor.pane.name
            row["reason"] = delay.reason if delay else ""
            row["expires"] = self._clocks.expiry(monitor, message)
        return row

    async def report_lost(self, message: PaneMessage) -> None:
        """Put a message that was never queued in the inbox. A sender that tries again adds no second copy."""
        message.text = replace_surrogates(message.text)
        about = attrgetter("pane", "sender", "text", "reason")
        for kept in self.undelivered:
            if message.reason == AGENT_LEFT and about(kept) == about(message):
                message.number = kept.number
                return
        await self._store_new(message)
        await self._settle(message, message.status, message.reason)

    def find(self, name: str) -> PaneMessage:
        for message in self.undelivered + self.waiting():
            if name.lower() in (message.id, str(message.number)):
                return message
        raise ZerotuiError(f"No message {name!r} is waiting. See `zerotui queue ls --all`.")

    def numbered(self, number: int) -> PaneMessage | None:
        """Return a message that waits, or that has just been settled."""
        return next((each for each in (*self.waiting(), *self.settled) if each.number == number), None)

    async def withdraw(self, message: PaneMessage) -> None:
        if message.status == "sending":
            raise RefusedError(f"{message.id} is going in just now, and cannot be taken back.")
        if message in self.undelivered:
            self.undelivered.remove(message)
            self._mux.changed.fire()
            await self._table.remove(message)
        elif not message.is_settled:
            await self._settle(message, "withdrawn", "it was taken out of the queue")

    async def move(self, old: PaneMonitor, new: PaneMonitor, agent: Agent) -> None:
        """Give all that waits for one pane's agent to another's, in the same order."""
        queue = self.queues.get(old.pane.id, [])
        moved = [
            each for each in queue if each.is_for_agent and each.status == "queued" and not each.continues
        ]
        for message in moved:
            queue.remove(message)
            message.pane, message.name = new.pane.id, new.pane.name
            message.agent, message.pid = agent.key, agent.pid
            message.pushed = False
            self._enqueue(new, message)
        self._show_count(old.pane.id)
        for message in moved:
            await self._table.update(message)

    # Each pane's task

    def _enqueue(self, monitor: PaneMonitor, message: PaneMessage) -> None:
        queue = self.queues.setdefault(message.pane, [])
        queue.append(message)
        self._clocks.start(message)
        queue.sort(key=attrgetter("place"))
        self._show_count(message.pane)
        if message.pane not in self._tasks:
            work = partial(self._drain, monitor, queue)
            self._tasks[message.pane] = self._supervisor.start(f"queue {message.pane}", work)

    def _show_count(self, pane_id: str) -> None:
        if monitor := self._monitors.by_pane.get(pane_id):
            waiting = sum(message.status == "queued" for message in self.queues.get(pane_id, ()))
            monitor.pane.status = replace(monitor.pane.status, queued=waiting)
            monitor.changed.fire()
        self._mux.changed.fire()
        self._changed.fire()

    async def _drain(self, monitor: PaneMonitor, queue: list[PaneMessage]) -> None:
        while queue:
            current = self._monitors.by_pane.get(monitor.pane.id, monitor)
            if current is not monitor:  # it has been rerun
                monitor = current
                await monitor.search()
                continue
            self._changed.fire()
            if changed := self._follow_limit(monitor, queue):
                for message in changed:
                    await self._table.update(message)
                continue
            if self._next_undeliverable(monitor, queue):
                await monitor.search()  # an agent that has just come back from the background has not left
                if undeliverable := self._next_undeliverable(monitor, queue):
                    await self._settle(*undeliverable)
                continue  # the queue may have been emptied meanwhile
            delays = {head: self._own_delay(monitor, head) for head in _lane_heads(queue)}
            if ready := next((message for message, delay in delays.items() if delay is None), None):
                await self._deliver(monitor, ready)
                continue
            pause = min(self._clocks.seconds_left(monitor, message) for message in queue)
            if any(message.is_held for message in delays):  # what ends a hold may happen in another pane
                pause = _HELD_SECONDS
            if not all(message.is_for_agent for message in delays):
                pause = min(pause, _POLL_SECONDS)
            ends = (delay.until for delay in delays.values() if delay)
            with trio.move_on_at(min(trio.current_time() + pause, *ends)) as timer:
                await monitor.changed.wait()
            if timer.cancelled_caught:
                monitor.look()
        del self.queues[monitor.pane.id], self._tasks[monitor.pane.id]

    def _follow_limit(self, monitor: PaneMonitor, queue: list[PaneMessage]) -> list[PaneMessage]:
        """Stop the messages' clocks at a limit, start them afresh after it, and return those that changed."""
        agent = monitor.agent
        is_held = self._delays.for_limit(monitor) is not None or self._turns.is_carrying_on(monitor.pane.id)
        changed = []
        for message in (each for each in queue if each.is_for_agent):
            if agent and message.is_held and self._is_resumed(message, agent):
                message.agent, message.pid = agent.key, agent.pid
                changed.append(message)
            elif message.is_held != is_held and (agent or is_held):
                self._clocks.set_held(message, is_held=is_held)
                changed.append(message)
        return changed

    def _is_resumed(self, message: PaneMessage, agent: Agent) -> bool:
        """Return whether a new agent is the message's own, which its shell has resumed."""
        return message.agent != agent.key and self._resuming.pop(message, None) == agent.profile.name

    def _next_undeliverable(
        self, monitor: PaneMonitor, queue: list[PaneMessage]
    ) -> tuple[PaneMessage, MessageStatus, str] | None:
        for message in _lane_heads(queue):
            if message.status == "sending":  # this task failed, and has been started again
                return message, "unconfirmed", "zerotui failed as it went in"
            if message.continues and not self._turns.paused_numbered(message.continues):
                return message, "withdrawn", agent_input.TURN_IS_GONE
            if recipient_has_keyboard(monitor, message):
                continue
            if not (monitor.pane.id in self._monitors.by_pane and recipient_may_return(monitor, message)):
                return message, "failed", AGENT_LEFT if message.is_for_agent else "its program has left"
        for message in queue:
            if self._clocks.seconds_left(monitor, message) <= 0:
                delay = self.delay(monitor, message)
                return message, "expired", delay.reason if delay else "it was not its turn in time"
        return None

    async def _deliver(self, monitor: PaneMonitor, message: PaneMessage) -> None:
        try:
            await check_line_lengths(monitor.pane, to_bytes(message.whole))
            if not await self._claim(monitor, message):
                return
            if monitor.agent:
                before_typing = self._before_typing.get(message)
                await agent_input.type_into(monitor, monitor.agent, message, self._turns, before_typing)
            else:
                await program_input.type_into(monitor, message)
            await self._settle(message, "delivered", "")
        except StoreError:  # nothing has been typed
            message.status = "queued"
            self._store_retry_at = trio.current_time() + _RETRY_SECONDS
            self._show_count(message.pane)
        except ZerotuiError as error:
            if isinstance(error, UnreadInputError) and error.read_nothing and message.is_for_agent:
                await self._requeue(monitor, message)
            elif not message.is_settled:
                await self._settle(message, *outcome_of(error))

    async def _requeue(self, monitor: PaneMonitor, message: PaneMessage) -> None:
        """Put back a message that the agent has not begun to read, which can safely be offered again."""
        message.status = "queued"
        if monitor.agent:
            monitor.agent.stalled_until = trio.current_time() + _STALL_SECONDS
        with trio.CancelScope(shield=True):
            await self._table.update(message)
        monitor.look()
        self._show_count(message.pane)

    async def _claim(self, monitor: PaneMonitor, message: PaneMessage) -> bool:
        """Record that it is going in, before it does. Meanwhile the agent may have become busy."""
        if message.is_settled:
            return False
        with trio.CancelScope(shield=True):
            message.status = "sending"
            if not await self._table.update(message):  # it would be sent again after a crash
                self._store_retry_at = trio.current_time() + _RETRY_SECONDS
            monitor.look()
            is_free = self.delay(monitor, message) is None
            if not is_free:
                message.status = "queued"
                await self._table.update(message)
        self._show_count(message.pane)
        return is_free

    async def _settle(self, message: PaneMessage, status: MessageStatus, reason: str) -> None:
        message.status, message.reason = status, reason
        self._before_typing.pop(message, None)
        self._resuming.pop(message, None)
        self._clocks.forget(message)
        self.settled.append(replace(message, text=""))
        if message in self.queues.get(message.pane, ()):
            self.queues[message.pane].remove(message)
        is_lost = status not in ("delivered", "withdrawn")
        keep = is_lost and not (message.is_retried and status == "failed")
        if keep:
            self.undelivered.append(message)
        if is_lost:
            log.warning("Message %s for %s is %s: %s", message.id, message.name, status, reason)
            event = partial(schema.MessageUndelivered, status=status, kept=keep, workspace=message.workspace)
            self._publish(event, message)
        elif status == "delivered":
            self._publish(schema.MessageDelivered, message)
        self._show_count(message.pane)
        with trio.CancelScope(shield=True):
            await (self._table.update if keep else self._table.remove)(message)

    def _publish(self, kind: Callable[..., schema.MessageEvent], message: PaneMessage) -> None:
        self._bus.publish(kind(message.pane, message.name, message.id, message.sender, message.reason))
