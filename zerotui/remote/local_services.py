"""These are the parts of this server that its connections to other hosts use."""

import secrets
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.inbox import Inbox
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.remote.schema import VerbResult
from zerotui.runtime.bus import Bus
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import Verb, VerbCall

_MAX_ABANDONED = 4096


class VerbRunner(Protocol):
    """A verb runner finds this server's verbs, and runs them for another host."""

    def find(self, name: str) -> Verb: ...

    async def run_for_host(self, call: VerbCall) -> VerbResult: ...


@dataclass(eq=False)
class LocalServices:
    """These services are shared by the connections to all hosts."""

    mux: Mux
    viewers: Viewers
    pane_monitors: PaneMonitors
    inbox: Inbox
    delivery: DeliveryQueue
    store: Store
    bus: Bus
    supervisor: Supervisor
    verbs: VerbRunner = field(init=False)  # the server sets it, since its dispatcher needs the hosts
    instance: str = field(default_factory=lambda: secrets.token_hex(8))
    # Keys of calls. They are kept here, since a host that is added again gets a new connection.
    abandoned: deque[str] = field(default_factory=lambda: deque(maxlen=_MAX_ABANDONED))
