"""This service stores the task graphs and runs them."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.turns.service import Turns
from zerotui.diagrams.worker_client import DrawingWorker
from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.agent_assignment import AgentAssigner
from zerotui.features.task_graphs.failure_notices import FailureNotices
from zerotui.features.task_graphs.graph import GraphTask, RemoteAssignment, TaskGraph
from zerotui.features.task_graphs.local_attempt import LocalAttempt
from zerotui.features.task_graphs.remote_attempt import RemoteAttempt, drop_remote_task
from zerotui.features.task_graphs.schema import GraphChanged
from zerotui.mux import rerun_variables
from zerotui.remote.service import Hosts
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.callers import Caller
from zerotui.runtime.record_table import RecordTable
from zerotui.runtime.services import BackgroundService, ServerEnvironment, Services
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor, Task

_POLL_SECONDS = 0.2  # while a task waits for an agent
_RETRY_SECONDS = 2.0


@dataclass(eq=False)
class GraphRunner(BackgroundService):
    """The runner runs each graph in a task that outlasts its caller and resumes after a restart."""

    _services: Services
    _hosts: Hosts
    _launcher: Launcher
    _turns: Turns
    _store: Store
    _bus: Bus
    _supervisor: Supervisor
    _environment: ServerEnvironment

    def __post_init__(self) -> None:
        self.graphs = RecordTable(self._store, TaskGraph)
        self.changed = Signal()
        self.ticket_lock = trio.Lock()  # held while a task from another host is taken or dropped
        self.drawings = DrawingWorker("diagrams", "zerotui.diagrams.worker", self._supervisor)
        self._runs: dict[TaskGraph, Task] = {}
        self._failures = self._services.call(FailureNotices, self.graphs)
        self._remote_panes: set[str] = set()  # as they were named when their tasks were handed out
        self._announced: dict[GraphTask, tuple[str, str]] = {}

    async def catch_up(self) -> None:
        """Carry on with the graphs that were running.

        Each gets those of the server's variables that its caller had too, since values are never stored.
        """
        for graph in await self.graphs.all():
            self._failures.follow(graph)
            if graph not in self._runs and (graph.state == "running" or graph.under_way()):
                self._begin(graph, rerun_variables.only_named(graph.variables, self._environment, {}))

    async def stop(self) -> None:
        """Stop all, for a server that is ending. What is stored stays as it is, for the next one."""
        for run in list(self._runs.values()):
            await run.stop()

    async def start(
        self, graph: TaskGraph, environment: Mapping[str, str], pool: list[str], *, retry: bool
    ) -> None:
        await self._launcher.reload()
        again = [task for task in graph.tasks if retry and task.stage in ("failed", "skipped")]
        before = graph.pool
        graph.pool = pool or graph.pool
        assigner = self._services.call(AgentAssigner, graph, Caller(graph.folder, environment))
        needs_check = pool or again or not graph.is_running
        for task in graph.tasks:
            try:
                if needs_check and (task.stage == "pending" or task in again):
                    assigner.check(task)
            except ZerotuiError as error:
                graph.pool = before
                raise ZerotuiError(f"The task {task.key!r} cannot run. {error}") from None
        for task in again:
            task.reset()
            graph.failed_at = None
        self._failures.follow(graph)
        if graph.state not in ("done", "failed"):
            graph.is_running = True
            if graph not in self._runs:
                graph.variables = rerun_variables.names_in(environment)
                self._begin(graph, environment)
            self._announce(graph)
            await self.graphs.save(graph)

    async def stop_graph(self, graph: TaskGraph) -> None:
        graph.is_running = False
        self._announce(graph)
        await self.graphs.save(graph)

    async def remove(self, graph: TaskGraph) -> None:
        await self.graphs.remove(graph)
        graph.is_running = False
        graph.failed_at = None
        self._failures.follow(graph)
        if run := self._runs.get(graph):
            await run.stop()
        for task in graph.under_way():
            if task.errand:
                self._drop_remote(graph, task.errand)
            else:
                self._turns.abandon(graph.tag_of(task))
        self._bus.publish(GraphChanged(graph.id, graph.name, "", "removed"))
        self.changed.fire()

    def _drop_remote(self, graph: TaskGraph, assignment: RemoteAssignment) -> None:
        work = partial(drop_remote_task, self._hosts, Caller(graph.folder, self._environment), assignment)
        self._supervisor.start(f"graph {graph.id}: telling {assignment.host}", work, restart=False)

    def is_active(self, graph: TaskGraph) -> bool:
        return graph in self._runs

    def _taken_panes(self) -> set[str]:
        return self._remote_panes | {task.pane or "" for graph in self._runs for task in graph.under_way()}

    def _begin(self, graph: TaskGraph, environment: Mapping[str, str]) -> None:
        self._remote_panes |= {task.pane for task in graph.under_way() if task.pane and task.errand}
        work = partial(self._run, graph, Caller(graph.folder, environment))
        self._runs[graph] = self._supervisor.start(f"graph {graph.id}", work, restart=False)

    async def _run(self, graph: TaskGraph, caller: Caller) -> None:
        assigner = self._services.call(AgentAssigner, graph, caller)
        try:
            while graph.state == "running" or graph.under_way():  # it may be started again as it ends
                async with trio.open_nursery() as nursery:
                    for task in graph.under_way():
                        nursery.start_soon(self._attempt, graph, task, assigner, caller)
                    await self._hand_out(graph, assigner, caller, nursery)
            self._announce(graph)
        finally:
            del self._runs[graph]
            for task in graph.tasks:
                self._announced.pop(task, None)
            self.changed.fire()

    async def _hand_out(
        self, graph: TaskGraph, assigner: AgentAssigner, caller: Caller, nursery: trio.Nursery
    ) -> None:
        while graph.state in ("running", "stopping"):
            for task in graph.ready():
                try:
                    if graph.is_running:
                        await assigner.assign(task, self._taken_panes())
                    else:
                        task.reason = ""
                except ZerotuiError as error:
                    task.move_to("failed", str(error))
                    await self._save(graph, task)
                    continue
                if task.stage == "queued":
                    if task.errand:
                        self._remote_panes.add(task.pane or "")
                    nursery.start_soon(self._attempt, graph, task, assigner, caller)
                else:
                    self._announce(graph, task)
            if graph.is_running and graph.ready():
                await trio.sleep(_POLL_SECONDS)
            elif graph.under_way():
                await self.changed.wait()

    async def _attempt(
        self, graph: TaskGraph, task: GraphTask, assigner: AgentAssigner, caller: Caller
    ) -> None:
        pane = task.pane or ""
        save = partial(self._save, graph)
        try:
            if assignment := task.errand:
                await RemoteAttempt(self._hosts, assignment, graph, task, caller, save).run()
                self._drop_remote(graph, assignment)
            else:

                async def stand_in(limited: PaneMonitor) -> PaneMonitor | None:
                    return await assigner.stand_in(task, limited, self._taken_panes())

                await self._services.call(LocalAttempt, graph, task, caller, save, stand_in).run()
        finally:
            self._remote_panes.discard(pane)
            self.changed.fire()

    async def _save(self, graph: TaskGraph, task: GraphTask) -> None:
        """Save a graph, however long that takes.

        Nothing more is sent until what has happened would outlive a crash.
        """
        skipped = graph.skip_after_failures()
        if graph.state == "failed" and not graph.ticket:  # another host's graph tells of its own failure
            graph.failed_at = graph.failed_at or time.time()
        self._failures.follow(graph)
        while True:
            with suppress(StoreError):
                await self.graphs.save(graph)
                break
            await trio.sleep(_RETRY_SECONDS)
        for each in (task, *skipped):
            self._announce(graph, each)
        self.changed.fire()  # another host follows each stage, even one that is no news to a person

    def _announce(self, graph: TaskGraph, task: GraphTask | None = None) -> None:
        if task:
            news = task.state, task.reason
            if self._announced.get(task) == news:
                return
            self._announced[task] = news
        state = task.state if task else graph.state
        if task or not graph.ticket:  # the end of the whole is the other host's to tell
            self._bus.publish(GraphChanged(graph.id, graph.name, task.key if task else "", state))
        self.changed.fire()
