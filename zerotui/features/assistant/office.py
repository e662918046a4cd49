"""This module gathers the server's services that the assistant works with."""

from dataclasses import dataclass
from functools import cached_property

from zerotui.agents.delivery.message_router import MessageRouter
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.tool_processes import ToolProcesses
from zerotui.config.config_file import Config
from zerotui.features.assistant.trust_questions import TrustQuestions
from zerotui.features.plans.service import PlanService
from zerotui.llm.service import ModelService
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.remote.service import Hosts
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Bus
from zerotui.runtime.services import Services
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker


class FileWorker(Worker):
    """This worker reads and searches files for the assistant."""

    def __init__(self, supervisor: Supervisor) -> None:
        super().__init__("files", "zerotui.features.assistant.tools.file_worker", supervisor, lambda: 300)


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
    services: Services  # for memory, which is loaded only if it is on
    store: Store
    delegates: ToolProcesses
    file_worker: FileWorker  # it reads and searches files
    config: Config
    bus: Bus
    supervisor: Supervisor

    @cached_property
    def trust_questions(self) -> TrustQuestions:
        return TrustQuestions(self.approvals, self.config, self.bus, self.supervisor)
