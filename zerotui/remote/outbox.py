"""Messages for other hosts are stored until that host has them. Each has a key, so it arrives once."""

import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

import trio

from zerotui.agents.delivery.messages import DEFAULT_EXPIRY_SECONDS, PaneMessage, check_size
from zerotui.agents.delivery.queue import MAX_QUEUED, DeliveryQueue
from zerotui.agents.schema import MessageStatus
from zerotui.errors import RefusedError, UnconfirmedError, ZerotuiError
from zerotui.remote import sanitize
from zerotui.remote.addressee_check import call_addressee
from zerotui.remote.peer import Peer, UnreachableError
from zerotui.remote.rpc_client import Addressee, LinkLostError, RpcRequest
from zerotui.remote.sanitize import SurveyRow
from zerotui.remote.schema import VerbArguments
from zerotui.runtime.bus import Signal
from zerotui.runtime.callers import Origin
from zerotui.runtime.record_table import Record, RecordTable
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor, Task

SHELL_SECONDS = 600.0  # a command that turns up much later than this would be a surprise
_CONNECT_SECONDS = 2.0

_Lane = tuple[str, str]  # a host and a target, whose messages go in order
_Outcome = dict[str, str] | ZerotuiError  # how a message went: the result of `send` there, or an error


@dataclass(eq=False, kw_only=True)
class OutboxMessage(Record):
    """This is a stored message for a pane on another host."""

    table: ClassVar[str] = "outbox"
    host: str
    machine: str  # which that name meant, if it was known
    target: str  # a pane's id, if it was known
    name: str
    arguments: VerbArguments  # of `send`
    origin: Origin
    agent: str | None
    created: float
    expires: float
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    has_left: bool = False  # so it may have arrived
    is_blind: bool = False  # it was written before the host's panes were known
    address: str = ""  # by which ssh reached the host. It stands in for a machine that was not known
    reader: list[str] = field(default_factory=list)  # the host's names for the program that it is for

    @property
    def lane(self) -> _Lane:
        return self.host, self.target

    def as_local(self, status: MessageStatus, reason: str) -> PaneMessage:
        """Return it as this host's queue and inbox show it."""
        return PaneMessage(
            pane=sanitize.qualify(self.host, self.target),
            name=self.name,
            agent="",
            sender=self.origin.name,
            text=self.arguments["text"],
            created=self.created,
            expires=self.expires,
            author=self.agent,
            status=status,
            reason=reason,
        )


@dataclass(eq=False)
class Outbox:
    """The outbox delivers messages in order for each pane, and reports those that cannot arrive."""

    _store: Store
    _delivery: DeliveryQueue
    _supervisor: Supervisor
    _find_peer: Callable[[str], Peer | None]

    def __post_init__(self) -> None:
        self.changed = Signal()  # a link has, or a message has been settled
        self._records = RecordTable(self._store, OutboxMessage)
        self._lanes: dict[_Lane, list[OutboxMessage]] = {}
        self._tasks: dict[_Lane, Task] = {}
        self._awaited: dict[OutboxMessage, _Outcome | None] = {}  # those whose senders still wait
        self._written: dict[OutboxMessage, float] = {}  # by trio's clock, which nobody can set back
        self._is_loaded = False

    @property
    def messages(self) -> list[OutboxMessage]:
        return sorted((each for lane in self._lanes.values() for each in lane), key=lambda each: each.number)

    async def resume(self) -> None:
        messages = await self._records.all()
        if not self._is_loaded:
            self._is_loaded = True
            for message in messages:
                self._enqueue(message)

    async def send(
        self, peer: Peer, target: str, arguments: VerbArguments, origin: Origin, agent: str | None, wait: bool
    ) -> dict[str, str]:
        """Store and send a message, and return what `send` does there.

        Without ``wait``, a host that does not answer counts as queued.
        """
        check_size(arguments["text"])
        await self.resume()
        if sum(each.host == peer.name for each in self.messages) >= MAX_QUEUED:
            raise RefusedError(f"{MAX_QUEUED} messages already wait for {peer.name}. See `zerotui queue ls`.")
        await peer.reach(_CONNECT_SECONDS)
        pane = peer.pane(target) if peer.has_survey else None
        now = time.time()
        life = arguments.get("expire", DEFAULT_EXPIRY_SECONDS)
        message = OutboxMessage(
            host=peer.name,
            machine=peer.machine,
            target=pane["id"].partition(":")[2] if pane else target,
            name=sanitize.qualify(peer.name, pane["name"] if pane else target),
            arguments=arguments,
            origin=origin,
            agent=agent,
            created=now,
            expires=now + (min(life, SHELL_SECONDS) if pane and not pane["agent"] else life),
            is_blind=pane is None,
            address=peer.address,
            reader=peer.program_names(target),
        )
        with trio.CancelScope(shield=True):
            await self._records.add(message)
            self._enqueue(message)
        self._awaited[message] = None
        try:
            await self.changed.until(lambda: self._awaited[message] or not (wait or peer.state == "up"))
        finally:
            outcome = self._awaited.pop(message)
        if isinstance(outcome, ZerotuiError):
            raise outcome
        if outcome:
            return outcome
        entry = self._entry(message)
        queued = {"id": entry["pane"], "status": "queued", "name": message.name}
        return queued | {"message": message.id, "reason": entry["reason"]}

    def _entry(self, message: OutboxMessage) -> SurveyRow:
        peer = self._find_peer(message.host)
        is_up = peer is not None and peer.state == "up"
        reason = f"it is on its way to {message.host}" if is_up else f"{message.host} is unreachable"
        return {**message.as_local("queued", reason).row(), "id": message.id}

    def listing(self) -> list[SurveyRow]:
        return [self._entry(message) for message in self.messages]

    async def withdraw(self, message: OutboxMessage) -> None:
        lane = message.lane
        peer = self._find_peer(message.host)
        if message is self._lanes[lane][0]:
            if peer and self._is_due(message, peer):
                raise RefusedError(f"{message.id} is going in just now, and cannot be taken back.")
            await self._tasks.pop(lane).stop()
        if message in self._lanes.get(lane, ()):
            await self._settle(message, ZerotuiError("It was taken out of the queue."), status="withdrawn")
        self._dispatch(lane)
        if message.has_left:
            raise UnconfirmedError(f"{message.id} is not sent again, but it may have reached {message.host}.")

    # Delivery, by one task for each lane

    def _age(self, message: OutboxMessage) -> float:
        """Return the age by both clocks, since trio's stands still while this machine sleeps."""
        return max(time.time() - message.created, trio.current_time() - self._written[message])

    def _time_left(self, message: OutboxMessage) -> float:
        return max(message.expires - message.created - self._age(message), 0)

    def _enqueue(self, message: OutboxMessage) -> None:
        self._written[message] = trio.current_time() - max(time.time() - message.created, 0)
        self._lanes.setdefault(message.lane, []).append(message)
        self._dispatch(message.lane)

    def _dispatch(self, lane: _Lane) -> None:
        if lane in self._lanes and lane not in self._tasks:
            self._tasks[lane] = self._supervisor.start(f"outbox {lane[0]}", partial(self._serve, lane))

    async def _serve(self, lane: _Lane) -> None:
        taken: OutboxMessage | None = None  # the one before, if its program was there a moment ago
        while messages := self._lanes.get(lane):
            message = messages[0]
            had_left = message.has_left
            # That one may have started another program, as a command does, and this one is typed after it.
            follows = taken is not None and taken.reader == message.reader
            taken = None
            since = trio.current_time() if follows else self._written[message]
            try:
                with trio.move_on_after(self._time_left(message)) as life:
                    result = await self._deliver(message, life, since)
                if life.cancelled_caught:
                    error = _given_up(message, f"{message.host} was unreachable for too long.")
                    await self._settle(message, error, status="expired")
                else:
                    taken = None if had_left else message
                    await self._settle(message, result)
            except ZerotuiError as error:
                await self._settle(message, error)
        del self._tasks[lane]

    async def _deliver(self, message: OutboxMessage, life: trio.CancelScope, since: float) -> dict[str, str]:
        deadline = life.deadline
        while True:
            life.deadline = deadline
            await trio.lowlevel.checkpoint()
            while not ((peer := self._find_peer(message.host)) and self._is_due(message, peer)):
                await self.changed.wait()
            is_same_address = message.address in ("", peer.address)
            if not (message.machine == peer.machine if message.machine else is_same_address):
                raise _given_up(message, f"{message.host} now names another machine.")
            if message.is_blind and any(not pane["agent"] for pane in peer.panes_called(message.target)):
                message.expires = min(message.expires, message.created + SHELL_SECONDS)
            if not self._time_left(message):
                life.cancel()
                continue
            life.deadline = math.inf
            try:
                if not message.has_left:
                    message.has_left = True
                    await self._records.save(message)
                answer = await call_addressee(peer, self._request(message, peer), since)
                result: dict[str, str] = sanitize.qualify_result(peer.name, "send", answer)
                return result
            except (LinkLostError, UnreachableError):
                continue
            except StoreError:
                message.has_left = False
                await trio.sleep(_CONNECT_SECONDS)

    def _request(self, message: OutboxMessage, peer: Peer) -> RpcRequest:
        left = max(self._time_left(message), 1)
        may_answer = message.origin.may_answer and not self._has_waited(message, peer)
        return RpcRequest(
            "send",
            message.arguments | {"target": message.target, "expire": left},
            replace(message.origin, may_answer=may_answer),
            message.agent,
            key=message.key,
            remember=left + DEFAULT_EXPIRY_SECONDS,
            addressee=Addressee(message.reader, trio.current_time() - self._age(message)),
        )

    def _has_waited(self, message: OutboxMessage, peer: Peer | None) -> bool:
        return not (peer and peer.is_up_since(self._written[message]))

    def _is_due(self, message: OutboxMessage, peer: Peer) -> bool:
        """Tell whether the link is up, and no earlier message waits for the same pane.

        A blind message names its pane as it was typed, so one pane may have several lanes.
        """
        panes = peer.panes_called(message.target)
        return peer.state == "up" and not any(
            first.host == message.host
            and first.number < message.number
            and any(pane in panes for pane in peer.panes_called(first.target))
            for first, *_ in self._lanes.values()
        )

    async def abandon(self, host: str) -> None:
        """Give up the messages for a host that has been removed."""
        for lane in [each for each in self._lanes if each[0] == host]:
            await self._tasks.pop(lane).stop()
            for message in list(self._lanes.get(lane, ())):
                await self._settle(message, _given_up(message, f"{host} has been removed."))

    async def _settle(
        self, message: OutboxMessage, outcome: _Outcome, status: MessageStatus = "failed"
    ) -> None:
        lane = self._lanes[message.lane]
        lane.remove(message)
        if not lane:
            del self._lanes[message.lane]
        # Whoever has waited for a link may no longer be reading, and has nowhere else to find the text.
        is_kept = message not in self._awaited or self._has_waited(message, self._find_peer(message.host))
        del self._written[message]
        with trio.CancelScope(shield=True):
            if is_kept and status != "withdrawn" and (lost := _undelivered(message, outcome, status)):
                await self._delivery.report_lost(lost)
            if message in self._awaited:
                self._awaited[message] = outcome
            self.changed.fire()
            with suppress(StoreError):  # the next server would send it again, and its receipt answer
                await self._records.remove(message)


def _given_up(message: OutboxMessage, reason: str) -> ZerotuiError:
    return UnconfirmedError(f"{reason} It may have arrived.") if message.has_left else ZerotuiError(reason)


def _undelivered(message: OutboxMessage, outcome: _Outcome, status: MessageStatus) -> PaneMessage | None:
    match outcome:
        case {"status": "queued" | "sending" | "delivered"}:
            return None
        case {"status": "unconfirmed"} | UnconfirmedError():
            status = "unconfirmed"
    reason = outcome.get("reason") if isinstance(outcome, dict) else outcome
    return message.as_local(status, str(reason).rstrip("."))
