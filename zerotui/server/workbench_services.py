"""This module builds the services of worktrees, review, task graphs, automations, costs and notes."""

from collections.abc import Mapping

from zerotui.agents.launch.launcher import Launcher
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.request_queue import RequestQueue
from zerotui.features.automations.service import AutomationScheduler
from zerotui.features.costs.budget import Budget
from zerotui.features.costs.service import UsageReader
from zerotui.features.notes.service import NoteService
from zerotui.features.review.comments import ReviewComment, ReviewComments
from zerotui.features.task_graphs.service import GraphRunner
from zerotui.mux.git_status_monitor import GitStatusMonitor
from zerotui.remote.recipients.service import Recipients
from zerotui.runtime.store import Store


class Workbench:
    """This holds those features' services, and starts and stops their background tasks."""

    def __init__(
        self,
        office: Office,
        launcher: Launcher,
        request_queue: RequestQueue,
        store: Store,
        environment: Mapping[str, str],
    ) -> None:
        meter = UsageReader(office.mux, office.supervisor, store, environment)
        self.budget = Budget(office.config, office.bus, meter, store)
        self._supervisor = office.supervisor
        self._survey = GitStatusMonitor(office.mux, office.bus, environment)
        self._runner = GraphRunner(office, launcher, store, environment)
        self._timer = AutomationScheduler(office, request_queue, store, environment)
        recipients = Recipients(office.pane_monitors, office.message_router, office.post, office.hosts)
        comments = ReviewComments(store, ReviewComment)
        notes = NoteService(office.mux, office.viewers, office.supervisor, office.bus)
        self.services = meter, self.budget, self._runner, self._timer, recipients, comments, notes

    async def catch_up(self) -> None:
        """Resume the task graphs, once the panes are back and again after the database has failed."""
        await self._runner.resume()

    def start(self) -> None:
        self._supervisor.start("git status", self._survey.run)
        self._supervisor.start("budget", self.budget.run)
        self._timing = self._supervisor.start("automations", self._timer.run)

    async def stop(self) -> None:
        """Stop before the panes go, which would count as their tasks' failure."""
        await self._timing.stop()
        await self._runner.halt()
