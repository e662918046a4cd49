"""A tool context holds what all tools share during one cycle."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import direct_ask_parser, pane_list
from zerotui.features.assistant.agent_replies import AgentReplies
from zerotui.features.assistant.consent import Act, Consent, RiskLevel
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tools.operations import LOCATE, FileRequest, Located, Options
from zerotui.features.plans.service import PlanService
from zerotui.mux.viewers import Viewers
from zerotui.platform.paths import Paths
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.worker_operations import Operation, Result
from zerotui.runtime.workers import Worker
from zerotui.text.redaction import is_distinctive, secrets_in

_LOOK_SECONDS = 60
_says_stop = re.compile(
    r"\b(stop|interrupt|cancel|abort|halt|esc|escape)\b|멈[추춰]|중[단지]|그만|취소", re.I
).search


class FileWorker(Worker):
    """This worker reads and searches files for the assistant."""

    def __init__(self, supervisor: Supervisor) -> None:
        super().__init__("files", "zerotui.features.assistant.tools.file_worker", supervisor, lambda: 300)


@dataclass(eq=False)
class ToolContext:
    """A tool context gives a tool the request, the workspace, the panes and a way to get approval."""

    conversation: Conversation
    agent_replies: AgentReplies
    request: Request
    news: PaneNews | None  # what began the cycle, if the request itself did not
    room: int  # characters of a file, a page or a pane that fit in a result
    paths: Paths
    config: Config
    plans: PlanService
    _file_worker: FileWorker
    _monitors: PaneMonitors
    _approvals: Approvals
    _viewers: Viewers
    doubt: Callable[[str], Awaitable[str]] | None = None  # the decision step's warning about a command
    remark: str = ""  # for the person, on how the step under way has ended
    memory_loop: str | None = None  # memory's id for the cycle
    written_to: set[str] = field(default_factory=set)  # the ids of panes
    _listed: list[PaneEntry] = field(default_factory=list)
    _was_pane_declined: bool = False

    def __post_init__(self) -> None:
        grants = self.conversation.grants
        self.consent = Consent(self.request, grants, self._approvals, self._viewers, self.config)
        self.pane_consent = replace(self.consent)  # for typing into a pane

    @property
    def settings(self) -> CoderSettings:
        return self.config.of(CoderSettings)

    @property
    def root(self) -> str:
        return self.conversation.root

    @property
    def environment(self) -> Mapping[str, str]:
        """The environment is always a person's, even when an agent asks."""
        return self.request.person.environment

    @property
    def person(self) -> Caller:
        """This is the caller in whose name an approved plan is applied."""
        return Caller(self.root, self.environment)

    @property
    def own_secrets(self) -> list[str]:
        """These are the values of the person's secret variables, and the key in use."""
        key = self.request.choice.key if self.request.choice else ""
        return list(filter(is_distinctive, [key, *secrets_in(self.environment)]))

    # Files

    async def look(
        self, operation: Operation[FileRequest[Options], None, Result], path: str, options: Options
    ) -> Result:
        """Have the file worker carry out an operation in the workspace."""
        keys_file = str(await trio.Path(self.paths.keys).resolve())
        request = FileRequest(
            root=self.root, keys_file=keys_file, secrets=self.own_secrets, path=path, options=options
        )
        with trio.move_on_after(_LOOK_SECONDS):
            return await self._file_worker.run(operation, request)
        raise ZerotuiError(f"It took more than {_LOOK_SECONDS} s. Ask for less.")

    async def locate(self, path: str) -> Located:
        return await self.look(LOCATE, path, None)

    # Panes

    def list_panes(self) -> list[PaneEntry]:
        """List the panes anew. Each label then holds, though its pane is renamed while the model writes."""
        self._listed = pane_list.shortlist(self.agent_replies.reachable(self.request), self.request.text)
        return self._listed

    async def find_pane(self, label: str) -> PaneMonitor:
        pane = next((entry.id for entry in self._listed if entry.label == label), "")
        if pane not in self._monitors.by_pane:
            raise ZerotuiError(f"{label} has been closed.")
        return await self._monitors.find(pane, self.request.caller)

    @property
    def _orders(self) -> str:
        """These are the person's own words, which do not reach into a cycle that news has begun."""
        return "" if self.news else self.request.text

    def was_asked_to_stop(self, label: str) -> bool:
        """Tell whether the person said so. A model that misreads them must not cut an agent's work short."""
        return label in pane_list.named_in(self._orders, self._listed) and bool(_says_stop(self._orders))

    def panes_left_out(self) -> list[str]:
        """Return those of "claude and codex" who have had no message, once another of them has."""
        group = direct_ask_parser.named_together(self._orders, self._listed)
        missed = [entry.label for entry in group if entry.id not in self.written_to]
        return missed if len(missed) < len(group) else []

    async def approve_input(self, monitor: PaneMonitor, words: str, warning: str = "") -> None:
        """Get a person's yes for one input to a pane, and refuse it if the pane has changed meanwhile."""
        if any(each.pane == monitor.pane.id for each in self._approvals.pending.values()):
            raise RefusedError(f"{monitor.pane.name} waits for an approval, which only the user can give.")
        act = Act(words, RiskLevel.RISKY if warning else RiskLevel.HIGH, warning, pane=monitor.pane.id)
        if not self.pane_consent.would_ask(act):
            return
        before = monitor.job, monitor.agent, monitor.pane.typed.at
        may_ask = not self._was_pane_declined
        self._was_pane_declined = True  # it stays so if the next line raises
        await self.pane_consent.require(act, may_ask=may_ask)
        self._was_pane_declined = False
        monitor.look()
        if before != (monitor.job, monitor.agent, monitor.pane.typed.at):
            self.request.note(f"{monitor.pane.name} changed meanwhile, so it did not {words}")
            raise RefusedError("The pane changed while the user was asked, so nothing was done.")
