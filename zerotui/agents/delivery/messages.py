"""This module defines a message, and the table that keeps it until it has gone in."""

import json
import logging
from dataclasses import asdict, dataclass

import pydantic

from zerotui.agents.schema import MessageStatus
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)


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
    def is_settled(self) -> bool:
        return self.status not in ("queued", "sending")


_adapter = pydantic.TypeAdapter(PaneMessage)


class MessageTable:
    """This table stores messages across restarts.

    While the database cannot be written, a message lives in memory. :meth:`catch_up` stores it later.
    """

    def __init__(self, store: Store) -> None:
        self.is_loaded = False
        self._store = store
        self._last = 0
        self._live: dict[int, PaneMessage] = {}
        self._stored: set[int] = set()

    async def load(self) -> list[PaneMessage]:
        rows = await self._store.execute("SELECT number, body FROM queue ORDER BY number")
        last = await self._store.execute("SELECT seq FROM sqlite_sequence WHERE name = 'queue'")
        self._last = last[0][0] if last else 0
        self.is_loaded = True
        for number, body in rows:
            try:
                self._live[number] = _adapter.validate_python(json.loads(body) | {"number": number})
            except (ValueError, TypeError) as error:
                log.error("Message m%d is damaged, and stays in the database unsent: %s", number, error)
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
            body = json.dumps(asdict(message))
            await self._store.execute("INSERT OR REPLACE INTO queue VALUES (?, ?)", number, body)
            self._stored.add(number)
        else:
            await self._store.execute("DELETE FROM queue WHERE number = ?", number)
            self._stored.discard(number)
