"""This module gathers the server's services that the assistant works with."""

from dataclasses import dataclass
from functools import cached_property

from zerotui.agents.post import DeliveryQueue
from zerotui.agents.roster import PaneMonitors
from zerotui.agents.switchboard import MessageRouter
from zerotui.assistant.delegates import ToolProcesses
from zerotui.assistant.trust_questions import TrustQuestions
from zerotui.core.approvals import Approvals
from zerotui.core.bus import Bus
from zerotui.core.settings import Config
from zerotui.core.store import Store
from zerotui.core.supervisor import Supervisor
from zerotui.core.workers import Worker
from zerotui.llm.service import ModelService
from zerotui.memory.late import LateMemory
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.plans.service import PlanService
from zerotui.remote.service import Hosts


@dataclass(frozen=True)
class Office:
    """This bundle holds the server's services that the assistant works with."""

    mux: Mux
    pane_monitors: PaneMonitors
    message_router: MessageRouter
    post: DeliveryQueue
    hosts: Hosts
    viewers: Viewers
    approvals: Approvals
    models: ModelService
    plans: PlanService
    memory: LateMemory
    store: Store
    delegates: ToolProcesses
    file_worker: Worker  # it reads and searches files
    config: Config
    bus: Bus
    supervisor: Supervisor

    @cached_property
    def trust_questions(self) -> TrustQuestions:
        return TrustQuestions(self.approvals, self.config, self.bus, self.supervisor)
