"""Permissions keep agents from running commands unasked, talking for ever, and waiting on each other."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError
from zerotui.mux.viewers import Viewers
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.text.strings import printable

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 45.0  # under the minute that some CLIs allow a tool
_MINUTE = 60.0


class Permission(NamedTuple):
    """A permission is something that an agent may do only with a person's grant."""

    name: str
    doing: str  # it follows "may"
    warning: str

    def topic(self, agent: str) -> str:
        return f"{self.name} by {agent}"


COMMANDS = Permission("commands", "start commands or type into shells", "outside its sandbox")
DESKTOP = Permission("desktop input", "click or type on the desktop", "in any window, this one too")


@dataclass(eq=False)
class Permissions:
    """This service checks grants, counts agents' messages, and refuses waits that would deadlock."""

    _monitors: PaneMonitors
    _approvals: Approvals
    _viewers: Viewers
    _config: Config
    _sent: dict[str, deque[float]] = field(default_factory=lambda: defaultdict(deque))
    _waits: list[tuple[str, str]] = field(default_factory=list)  # panes' ids

    def name_of(self, caller: Caller) -> str:
        if caller.origin:
            return caller.origin.name
        if self._viewers.own(caller):
            return "you"
        if monitor := self._monitors.of(caller):
            return monitor.pane.name
        return "an agent" if caller.agent else "cli"

    async def require_grant(self, caller: Caller, action: str, permission: Permission = COMMANDS) -> None:
        """Refuse what would take an agent out of its sandbox, unless a person grants it."""
        if caller.agent is None:
            return
        consequence = f"If you approve, it may {permission.doing} from now on, {permission.warning}."
        question = f"wants to {printable(action)}\n{consequence}"
        patience = _ANSWER_SECONDS if self._viewers or self._viewers.attending_hosts else 0
        topic = permission.topic(caller.agent)
        approved = await self._approvals.ask(topic, caller.pane, self.name_of(caller), question, patience)
        if approved is None:
            raise RefusedError(
                f"To {permission.doing}, you need a person's grant. The request is in their "
                "inbox; try again once they have approved it."
            )
        if not approved:
            raise RefusedError(f"The person has not let you {permission.doing}. Do without.")

    def next_hop(self, caller: Caller) -> int:
        """Return the place that the caller's message would have in a chain of agents' messages."""
        if caller.agent is None:
            return 0
        monitor = self._monitors.of(caller)
        if monitor and monitor.agent and monitor.pane.typed.at < monitor.agent.submitted_at:
            return monitor.agent.hops + 1
        return 1

    def count_message(self, caller: Caller) -> int:
        """Refuse a message that is one too many, or else return its place in the chain."""
        if caller.origin:  # counted as it was written, since those that waited for a link arrive together
            return caller.origin.hops
        if caller.agent is None:
            return 0
        max_hops, per_minute = self._config.settings.max_hops, self._config.settings.messages_per_minute
        now = trio.current_time()
        sent = self._sent[caller.agent]
        hops = self.next_hop(caller)
        while sent and sent[0] < now - _MINUTE:
            sent.popleft()
        if hops > max_hops:
            cause = f"agents have passed {max_hops} messages with no word from a person (max_hops)"
        elif len(sent) >= per_minute:
            cause = f"an agent may send {per_minute} messages a minute (messages_per_minute)"
        else:
            sent.append(now)
            return hops
        log.warning("Refused a message from %s: %s", self.name_of(caller), cause)
        raise RefusedError(f"Rate limit: {cause}. Stop, and tell the person where things stand.")

    def waiting(self, caller: Caller, target: PaneMonitor) -> AbstractContextManager[None]:
        return self.waiting_on(caller, target.pane.id, target.pane.name)

    @contextmanager
    def waiting_on(self, caller: Caller, target: str, name: str) -> Iterator[None]:
        """Count the caller's pane as waiting on the target. Refuse a wait that would close a circle."""
        if caller.pane == target:
            raise RefusedError("A pane cannot wait on itself: that is a deadlock. Name another pane.")
        monitor = self._monitors.of(caller)
        local = caller.pane if monitor and monitor.agent else None
        own = caller.origin.pane if caller.origin else local
        if own is None:
            yield
            return
        if self._waits_on(target, own):
            raise RefusedError(
                f"{name!r} is waiting on you, so waiting on it would be a deadlock. "
                "Finish your turn first, or use `send`."
            )
        self._waits.append((own, target))
        try:
            yield
        finally:
            self._waits.remove((own, target))

    def _waits_on(self, start: str, goal: str) -> bool:
        return any(on == goal or self._waits_on(on, goal) for who, on in self._waits if who == start)
