"""An approval is a person's yes to a request. Any feature asks here, and the inbox shows the requests."""

import itertools
import logging
import time
from collections.abc import Callable
from contextlib import suppress

import trio

from zerotui.protocol.events import Event
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.schema import ApprovalRequested
from zerotui.runtime.store import Store, StoreError
from zerotui.text.strings import abridge

log = logging.getLogger(__name__)

MAX_QUESTION = 200_000  # characters. A longer one says how many it leaves out


class ApprovalDecided(Event):
    """This event tells that a person has answered a request."""

    topic: str
    approved: bool


class Approvals:
    """This service holds the requests that wait for a person, and the decisions that were made.

    Its callers see to it that only a person's word reaches :meth:`decide`.
    """

    def __init__(self, store: Store, bus: Bus) -> None:
        self.pending: dict[str, ApprovalRequested] = {}  # by topic
        self.changed = Signal()
        self.workspace_of: Callable[[str | None, str], str] = lambda pane, folder: ""
        self._store = store
        self._bus = bus
        self._decisions: dict[str, bool] = {}
        self._one_offs: dict[str, bool] = {}
        # From the clock, so that an id from before a restart cannot approve another request.
        self._numbers = itertools.count(int(time.time()) % 100_000)

    async def load(self) -> None:
        self._decisions = (await self._store.load("approvals") or {}) | self._decisions

    def decision(self, topic: str) -> bool | None:
        return self._decisions.get(topic)

    async def ask(
        self, topic: str, pane: str | None, name: str, question: str, seconds: float
    ) -> bool | None:
        """Return the decision, or None if there is none in time. The request then stays in the inbox."""
        if topic not in self._decisions and topic not in self.pending:
            self._open(topic, pane, name, question)
        with trio.move_on_after(seconds):
            await self.changed.until(lambda: topic not in self.pending)
        return self.decision(topic)

    async def confirm(
        self,
        pane: str | None,
        name: str,
        question: str,
        tell: Callable[[str], None],
        *,
        is_in_pane: bool = False,
        folder: str = "",
    ) -> bool:
        """Ask about one act. The answer counts for nothing else, and the request goes when its asker does.

        ``folder`` is where an asker with no pane works.
        """
        topic = f"one act of {name} ({next(self._numbers)})"
        self._one_offs[topic] = False
        try:
            tell(self._open(topic, pane, name, question, is_in_pane, folder).id)
            await self.changed.until(lambda: topic not in self.pending)
            return self._one_offs[topic]
        finally:
            del self._one_offs[topic]
            self.withdraw(topic)

    def _open(
        self,
        topic: str,
        pane: str | None,
        name: str,
        question: str,
        is_in_pane: bool = False,
        folder: str = "",
    ) -> ApprovalRequested:
        question = abridge(question, MAX_QUESTION)
        workspace = self.workspace_of(pane, folder)
        request = ApprovalRequested(
            f"r{next(self._numbers)}", topic, pane, name, question, time.time(), is_in_pane, workspace
        )
        self.pending[topic] = request
        self._bus.publish(request)
        self.changed.fire()
        return request

    async def decide(self, topic: str, approved: bool) -> None:
        (self._one_offs if topic in self._one_offs else self._decisions)[topic] = approved
        self.withdraw(topic)
        log.info("%s: %s", "Approved" if approved else "Denied", topic)
        self._bus.publish(ApprovalDecided(topic, approved))
        with suppress(StoreError):  # it is saved once the database works again
            await self.save()

    async def save(self) -> None:
        await self.load()
        await self._store.save("approvals", self._decisions)

    def withdraw(self, topic: str) -> None:
        if self.pending.pop(topic, None):
            self.changed.fire()
