"""This module builds the services of worktrees, review, task graphs, automations, costs and notes."""

from collections.abc import Mapping

from zerotui.agents.launcher import Launcher
from zerotui.assistant.office import Office
from zerotui.assistant.secretary import RequestQueue
from zerotui.core.store import Store
from zerotui.workbench.costs.budget import Budget
from zerotui.workbench.costs.meter import UsageReader
from zerotui.workbench.graphs.runner import GraphRunner
from zerotui.workbench.notes.following import NoteService
from zerotui.workbench.recipients import Recipients
from zerotui.workbench.repos.comments import ReviewComment, ReviewComments
from zerotui.workbench.repos.survey import GitStatusMonitor
from zerotui.workbench.schedules.timer import AutomationScheduler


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
