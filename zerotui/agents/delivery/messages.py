"""This module defines a message, and the table that keeps it until it has gone in."""

import time
from dataclasses import dataclass

from zerotui.agents.detection.agent import Agent
from zerotui.agents.schema import MessageStatus, QueueRow
from zerotui.agents.turns.record import Turn
from zerotui.errors import RefusedError
from zerotui.mux.pane import Pane
from zerotui.runtime.record_table import NumberedRows
from zerotui.runtime.store import Store, StoreError
from zerotui.text.strings import to_bytes

MAX_MESSAGE_BYTES = 1 << 20
DEFAULT_EXPIRY_SECONDS = 24 * 3600


@dataclass(eq=False)
class PaneMessage:
    """A message is text for one program in one pane. Its fields are stored as JSON."""

    pane: str
    name: str  # of the pane, which may have closed
    agent: str  # the key of the agent or other program that it is for. It goes to no other in that pane
    sender: str
    text: str
    created: float
    expires: float
    pid: int = 0  # of that program
    workspace: str = ""  # the name of that pane's
    is_for_agent: bool = True
    may_answer: bool = False  # a person's own `send`, which may answer a program's line prompt
    as_paste: bool = False
    author: str | None = None  # the key of the agent that sent it
    heading: str = ""  # who sent it, and how to answer
    submit: bool = True
    hops: int = 0
    is_ask: bool = False  # it is worth nothing without its sender, who waits
    is_retried: bool = False  # its sender finds it another reader, if it was never typed
    pushed: bool = False
    tag: str = ""  # by which its sender finds it, or its turn, after a restart or a hand-over
    continues: int = 0  # the paused turn that it carries on
    takes_over: int = 0  # the turn, in another pane, that it hands over
    goes_first: bool = False
    is_held: bool = False  # by a limit, during which it does not expire
    lifetime: float = 0  # the seconds that it has again after a limit
    status: MessageStatus = "queued"
    reason: str = ""
    number: int = 0

    @property
    def id(self) -> str:
        return f"m{self.number}"

    @property
    def whole(self) -> str:
        return f"{self.heading}\n{self.text}" if self.heading else self.text

    @property
    def lane(self) -> tuple[str, bool]:
        """The lane in which it keeps its order. An answer must get past what waits for that answer."""
        return self.agent, self.may_answer

    @property
    def place(self) -> tuple[bool, int]:
        """Its place in the queue, as a key to sort by."""
        return not self.goes_first, self.number

    @property
    def is_settled(self) -> bool:
        return self.status not in ("queued", "sending")

    def begin(self, turn: Turn) -> None:
        """Make a new turn this message's."""
        turn.message, turn.sender, turn.hops = self.number, self.sender, self.hops
        turn.prompt, turn.tag = self.whole, self.tag
        turn.is_exact = turn.goes_on = True
        turn.is_ask = self.is_ask

    def row(self) -> QueueRow:
        return QueueRow(
            id=self.id,
            pane=self.pane,
            name=self.name,
            sender=self.sender,
            status=self.status,
            reason=self.reason,
            created=self.created,
            expires=self.expires,
            text=self.text,
        )


def message_for(turn: Turn, recipient: tuple[Pane, Agent] | None = None) -> PaneMessage:
    """Build a message that has a turn's prompt and sender. With no recipient, it is only for the inbox."""
    pane, agent = recipient or (None, None)
    now = time.time()
    return PaneMessage(
        pane=pane.id if pane else turn.pane,
        name=pane.name if pane else turn.name,
        workspace=turn.workspace,
        agent=agent.key if agent else turn.pane,
        pid=agent.pid if agent else 0,
        sender=turn.sender,
        text=turn.prompt,
        created=now,
        expires=now + DEFAULT_EXPIRY_SECONDS,
        hops=turn.hops,
        tag=turn.tag,
    )


def check_size(text: str) -> None:
    if len(to_bytes(text)) > MAX_MESSAGE_BYTES:
        limit = f"{MAX_MESSAGE_BYTES >> 20} MB"
        raise RefusedError(f"A message may have {limit}. Put it in a file and send the path.")


class MessageTable:
    """This table stores messages across restarts.

    While the database cannot be written, a message lives in memory, where a ``RecordTable`` would refuse
    it. :meth:`catch_up` stores it later.
    """

    def __init__(self, store: Store) -> None:
        self.is_loaded = False
        warning = "Message m%d is damaged, and stays in the database unsent: %s"
        self._rows = NumberedRows(store, "queue", PaneMessage, warning)
        self._last = 0
        self._live: dict[int, PaneMessage] = {}
        self._stored: set[int] = set()

    async def load(self) -> list[PaneMessage]:
        self._last = await self._rows.last_number()
        self._live = {message.number: message for message in await self._rows.read()}
        self.is_loaded = True
        self._stored = set(self._live)
        return list(self._live.values())

    async def add(self, message: PaneMessage) -> None:
        message.number = self._last = self._last + 1
        self._live[message.number] = message
        await self.update(message)

    async def update(self, message: PaneMessage) -> bool:
        """Store the message as it now is. Return False if the table still says something else of it."""
        try:
            await self._write(message.number)
        except StoreError:
            return message.number not in self._stored
        return True

    async def remove(self, message: PaneMessage) -> None:
        self._live.pop(message.number, None)
        await self.update(message)

    async def catch_up(self) -> None:
        for number in sorted({*self._live, *self._stored}):
            await self._write(number)

    async def _write(self, number: int) -> None:
        if message := self._live.get(number):
            await self._rows.write(number, message)
            self._stored.add(number)
        else:
            await self._rows.delete(number)
            self._stored.discard(number)
