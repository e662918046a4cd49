"""Messages for other hosts. Each is stored until that host has it, and has a key, so it arrives once."""

import math
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import trio

from zerotui.agents.messages import Message, MessageStatus
from zerotui.agents.post import MAX_BYTES, MAX_QUEUED, Post
from zerotui.agents.switchboard import KEPT_SECONDS
from zerotui.core.bus import Signal
from zerotui.core.callers import Origin
from zerotui.core.errors import RefusedError, UnconfirmedError, ZerotuiError
from zerotui.core.records import Record, Records
from zerotui.core.store import Store, StoreError
from zerotui.core.supervisor import Supervisor, Task
from zerotui.core.text import to_bytes
from zerotui.remote import importing
from zerotui.remote.addressing import call_reader
from zerotui.remote.calling import Addressee, LostError, Request
from zerotui.remote.peer import Peer, UnreachableError

SHELL_SECONDS = 600.0  # a command that turns up much later than this would be a surprise
_CONNECT_SECONDS = 2.0


@dataclass(eq=False, kw_only=True)
class Letter(Record):
    table: ClassVar[str] = "outbox"
    host: str
    machine: str  # which that name meant, if it was known
    target: str  # a pane's id, if it was known
    name: str
    arguments: dict[str, Any]  # of `send`
    origin: Origin
    agent: str | None
    created: float
    expires: float
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    has_left: bool = False  # so it may have arrived
    is_blind: bool = False  # it was written before the host's panes were known
    address: str = ""  # by which ssh reached the host. It stands in for a machine that was not known
    reader: list[str] = field(default_factory=list)  # the host's names for the program that it is for


@dataclass
class _Sender:
    """Who still waits to hear how it went."""

    result: dict[str, str] | None = None
    error: ZerotuiError | None = None


class Outbox:
    def __init__(
        self,
        store: Store,
        post: Post,
        supervisor: Supervisor,
        peer_called: Callable[[str], Peer | None],
        call: Callable[[Peer, Request], Awaitable[Any]],
    ) -> None:
        self.changed = Signal()  # a link has, or a letter has been settled
        self._records = Records(store, Letter)
        self._post, self._supervisor = post, supervisor
        self._peer_called, self._call = peer_called, call
        self._lanes: dict[tuple[str, str], list[Letter]] = {}  # in order for each pane
        self._couriers: dict[tuple[str, str], Task] = {}
        self._senders: dict[Letter, _Sender] = {}
        self._written: dict[Letter, float] = {}  # by trio's clock, which nobody can set back
        self._is_loaded = False

    @property
    def letters(self) -> list[Letter]:
        return sorted((each for lane in self._lanes.values() for each in lane), key=lambda each: each.number)

    async def resume(self) -> None:
        letters = await self._records.all()
        if not self._is_loaded:
            self._is_loaded = True
            for letter in letters:
                self._enqueue(letter)

    async def send(
        self,
        peer: Peer,
        target: str,
        arguments: dict[str, Any],
        origin: Origin,
        agent: str | None,
        *,
        wait: bool,
    ) -> dict[str, str]:
        """Return what `send` does there. Without ``wait``, a host that does not answer counts as queued."""
        if len(to_bytes(arguments["text"])) > MAX_BYTES:
            raise RefusedError(
                f"A message may have {MAX_BYTES >> 20} MB. Put it in a file and send the path."
            )
        await self.resume()
        if sum(each.host == peer.name for each in self.letters) >= MAX_QUEUED:
            raise RefusedError(f"{MAX_QUEUED} messages already wait for {peer.name}. See `zerotui queue ls`.")
        await peer.reach(_CONNECT_SECONDS)
        pane, now = peer.pane(target) if peer.has_survey else None, time.time()
        life = arguments.get("expire", KEPT_SECONDS)
        letter = Letter(
            host=peer.name,
            machine=peer.machine,
            target=pane["id"].partition(":")[2] if pane else target,
            name=importing.qualify(peer.name, pane["name"] if pane else target),
            arguments=arguments,
            origin=origin,
            agent=agent,
            created=now,
            expires=now + (min(life, SHELL_SECONDS) if pane and not pane["agent"] else life),
            is_blind=pane is None,
            address=peer.address,
            reader=peer.names_of_reader(target),
        )
        with trio.CancelScope(shield=True):
            await self._records.add(letter)
            self._enqueue(letter)
        sender = self._senders[letter] = _Sender()
        try:
            while not (sender.result or sender.error):
                if not (wait or peer.state == "up"):
                    entry = self._entry(letter)
                    return {"id": entry["pane"], "status": "queued", "name": letter.name} | {
                        "message": letter.id,
                        "reason": entry["reason"],
                    }
                await self.changed.wait()
        finally:
            del self._senders[letter]
        if sender.error:
            raise sender.error
        assert sender.result
        return sender.result

    def _entry(self, letter: Letter) -> dict[str, Any]:
        peer = self._peer_called(letter.host)
        is_up = peer is not None and peer.state == "up"
        return {
            "id": letter.id,
            "pane": importing.qualify(letter.host, letter.target),
            "name": letter.name,
            "sender": letter.origin.name,
            "status": "queued",
            "reason": f"it is on its way to {letter.host}" if is_up else f"{letter.host} is unreachable",
            "created": letter.created,
            "expires": letter.expires,
            "text": letter.arguments["text"],
        }

    def listing(self) -> list[dict[str, Any]]:
        return [self._entry(letter) for letter in self.letters]

    async def withdraw(self, letter: Letter) -> None:
        lane, peer = (letter.host, letter.target), self._peer_called(letter.host)
        if letter is self._lanes[lane][0]:
            if peer and self._is_due(letter, peer):
                raise RefusedError(f"{letter.id} is going in just now, and cannot be taken back.")
            await self._couriers.pop(lane).stop()
        if letter in self._lanes.get(lane, ()):
            await self._settle(
                letter, error=ZerotuiError("It was taken out of the queue."), status="withdrawn"
            )
        self._dispatch(lane)
        if letter.has_left:
            raise UnconfirmedError(f"{letter.id} is not sent again, but it may have reached {letter.host}.")

    # The couriers

    def _age(self, letter: Letter) -> float:
        """By both clocks, since trio's stands still while this machine sleeps."""
        return max(time.time() - letter.created, trio.current_time() - self._written[letter])

    def _time_left(self, letter: Letter) -> float:
        return max(letter.expires - letter.created - self._age(letter), 0)

    def _enqueue(self, letter: Letter) -> None:
        self._written[letter] = trio.current_time() - max(time.time() - letter.created, 0)
        self._lanes.setdefault((letter.host, letter.target), []).append(letter)
        self._dispatch((letter.host, letter.target))

    def _dispatch(self, lane: tuple[str, str]) -> None:
        if lane in self._lanes and lane not in self._couriers:
            self._couriers[lane] = self._supervisor.start(f"outbox {lane[0]}", partial(self._serve, lane))

    async def _serve(self, lane: tuple[str, str]) -> None:
        taken: Letter | None = None  # the one before, if its program was there a moment ago
        while letters := self._lanes.get(lane):
            letter, had_left = letters[0], letters[0].has_left
            # That one may have started another program, as a command does, and this one is typed after it.
            follows = taken is not None and taken.reader == letter.reader
            taken, since = None, trio.current_time() if follows else self._written[letter]
            try:
                with trio.move_on_after(self._time_left(letter)) as life:
                    result = await self._hand_over(letter, life, since)
                if life.cancelled_caught:
                    error = _given_up(letter, f"{letter.host} was unreachable for too long.")
                    await self._settle(letter, error=error, status="expired")
                else:
                    taken = None if had_left else letter
                    await self._settle(letter, result=result)
            except ZerotuiError as error:
                await self._settle(letter, error=error)
        del self._couriers[lane]

    async def _hand_over(self, letter: Letter, life: trio.CancelScope, since: float) -> dict[str, str]:
        deadline = life.deadline
        while True:
            life.deadline = deadline
            await trio.lowlevel.checkpoint()
            while not ((peer := self._peer_called(letter.host)) and self._is_due(letter, peer)):
                await self.changed.wait()
            if letter.machine != peer.machine if letter.machine else letter.address not in ("", peer.address):
                raise _given_up(letter, f"{letter.host} now names another machine.")
            if letter.is_blind and any(not pane["agent"] for pane in peer.panes_called(letter.target)):
                letter.expires = min(letter.expires, letter.created + SHELL_SECONDS)
            if not self._time_left(letter):
                life.cancel()
                continue
            life.deadline = math.inf
            try:
                if not letter.has_left:
                    letter.has_left = True
                    await self._records.save(letter)
                answer = await call_reader(
                    partial(self._call, peer), peer, self._request(letter, peer), since
                )
                found: dict[str, str] = importing.result(peer.name, "send", answer)
            except (LostError, UnreachableError):
                continue
            except StoreError:
                letter.has_left = False
                await trio.sleep(_CONNECT_SECONDS)
            else:
                return found

    def _request(self, letter: Letter, peer: Peer) -> Request:
        left = max(self._time_left(letter), 1)
        return Request(
            "send",
            letter.arguments | {"target": letter.target, "expire": left},
            replace(
                letter.origin, may_answer=letter.origin.may_answer and not self._has_waited(letter, peer)
            ),
            letter.agent,
            key=letter.key,
            remember=left + KEPT_SECONDS,
            addressee=Addressee(letter.reader, self._age(letter)),
        )

    def _has_waited(self, letter: Letter, peer: Peer | None) -> bool:
        return not (peer and peer.is_up_since(self._written[letter]))

    def _is_due(self, letter: Letter, peer: Peer) -> bool:
        """A blind letter names its pane as it was typed, so one pane may have several lanes."""
        panes = peer.panes_called(letter.target)
        return peer.state == "up" and not any(
            first.host == letter.host
            and first.number < letter.number
            and any(pane in panes for pane in peer.panes_called(first.target))
            for first, *_ in self._lanes.values()
        )

    async def abandon(self, host: str) -> None:
        """For a host that has been removed."""
        for lane in [each for each in self._lanes if each[0] == host]:
            await self._couriers.pop(lane).stop()
            for letter in list(self._lanes.get(lane, ())):
                await self._settle(letter, error=_given_up(letter, f"{host} has been removed."))

    async def _settle(
        self,
        letter: Letter,
        *,
        result: dict[str, str] | None = None,
        error: ZerotuiError | None = None,
        status: MessageStatus = "failed",
    ) -> None:
        lane = self._lanes[letter.host, letter.target]
        lane.remove(letter)
        if not lane:
            del self._lanes[letter.host, letter.target]
        # Whoever has waited for a link may no longer be reading, and has nowhere else to find the text.
        is_kept = letter not in self._senders or self._has_waited(letter, self._peer_called(letter.host))
        del self._written[letter]
        with trio.CancelScope(shield=True):
            if is_kept and status != "withdrawn" and (lost := _loss(letter, result, error, status)):
                await self._post.report_lost(lost)
            if sender := self._senders.get(letter):
                sender.result, sender.error = result, error
            self.changed.fire()
            with suppress(StoreError):  # the next server would send it again, and its receipt answer
                await self._records.remove(letter)


def _given_up(letter: Letter, reason: str) -> ZerotuiError:
    return UnconfirmedError(f"{reason} It may have arrived.") if letter.has_left else ZerotuiError(reason)


def _loss(
    letter: Letter, result: dict[str, str] | None, error: ZerotuiError | None, status: MessageStatus
) -> Message | None:
    if result and result["status"] in ("queued", "sending", "delivered"):
        return None
    is_in_doubt = isinstance(error, UnconfirmedError) or (result or {}).get("status") == "unconfirmed"
    return Message(
        pane=importing.qualify(letter.host, letter.target),
        name=letter.name,
        agent="",
        sender=letter.origin.name,
        text=letter.arguments["text"],
        created=letter.created,
        expires=letter.expires,
        author=letter.agent,
        status="unconfirmed" if is_in_doubt else status,
        reason=str(error or (result or {}).get("reason")).rstrip("."),
    )
