"""This service is the server's side of plans: workers, news of their progress, and the inbox."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import trio

from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import operations
from zerotui.features.plans.formatting import preview
from zerotui.features.plans.operations import A, OnePlan, PlanOperation, R, Tick
from zerotui.features.plans.schema import PlanChanged, PlanDetails, PlanProgress, PlanSummary
from zerotui.features.plans.settings import PlanSettings
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform import expiry_clock
from zerotui.platform.paths import Paths
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.faults import Faults
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.runtime.workers import Worker

log = logging.getLogger(__name__)

Show = Callable[[str, int, int], None]

_WORKER = "zerotui.features.plans.worker"
_IDLE_SECONDS = 60
_UPKEEP_SECONDS = 6 * 3600
_MAX_JOBS = 32
_MAX_PROPOSALS = 20
_INBOX_LINES, _INBOX_CHARACTERS = 300, 30_000


@dataclass(eq=False)
class PlanService(BackgroundService):
    """This service hands plan jobs to workers, publishes their news, and puts proposals in the inbox."""

    _paths: Paths
    _config: Config
    _approvals: Approvals
    _supervisor: Supervisor
    _bus: Bus
    _faults: Faults
    _mux: Mux
    _viewers: Viewers

    def __post_init__(self) -> None:
        self._shared_worker = Worker("plans", _WORKER, self._supervisor, lambda: _IDLE_SECONDS)
        self._jobs = 0
        self._proposals: dict[str, Task] = {}

    def apart(self, folder: Path, config: Config) -> "PlanService":
        """Return a service with a history of its own, of which no UI hears."""
        unheard = Bus()
        paths = replace(self._paths, state_folder=folder)
        return replace(self, _paths=paths, _config=config, _bus=unheard, _faults=Faults(unheard))

    async def perform(
        self,
        operation: PlanOperation[A, R],
        caller: Caller | None,
        arguments: A,
        worker: Worker | None = None,
        take_tick: Callable[[Tick], None] = lambda _: None,
    ) -> R:
        """Run a job, by default in the worker that all brief jobs share.

        Every job first reconciles what was interrupted, so any may bring that news.
        """

        def take(item: Tick | operations.Interruption) -> None:
            if "interrupted" in item:
                self._announce_interruption(item["interrupted"])
            else:
                take_tick(item)

        settings = self._config.of(PlanSettings)
        pane = self._agent_pane(caller)
        job = operations.PlanJob(
            database=str(self._paths.plans),
            author=caller.agent if caller else None,
            proposer=f"{pane.name} in {self._mux.tree.tab_of(pane).workspace.name}" if pane else "",
            expiry_seconds=settings.plan_expiry_seconds,
            keep_days=settings.plan_keep_days,
            quota_mb=settings.plan_quota_mb,
            steady_time=expiry_clock.now(),
            arguments=arguments,
        )
        return await (worker or self._shared_worker).run(operation, job, take)

    def _agent_pane(self, caller: Caller | None) -> Pane | None:
        return self._mux.tree.panes.get(caller.pane or "") if caller and caller.agent else None

    async def forget(self, conversation: str, plans: list[str]) -> None:
        """Delete a conversation's plans with the contents that they saved, and these ``plans`` too."""
        if await trio.Path(self._paths.plans).exists():
            arguments = operations.ForgetArguments(conversation=conversation, plans=plans)
            await self.perform(operations.FORGET, None, arguments)

    async def _status(self, caller: Caller | None, name: str) -> PlanSummary:
        return await self.perform(operations.STATUS, caller, OnePlan(plan=name))

    async def _run_alone(
        self, operation: PlanOperation[A, R], caller: Caller, arguments: A, show: Show, plan: str = ""
    ) -> R:
        """Run a job in a process that ends with it. So a plan's runner lives only as the plan runs."""
        if self._jobs >= _MAX_JOBS:
            raise RefusedError(f"{_MAX_JOBS} plans are being made or applied. Wait for some to end.")

        def take(tick: Tick) -> None:
            show(tick["doing"], tick["done"], tick["total"])
            self._bus.publish(PlanProgress(plan, **tick))

        self._jobs += 1
        try:
            await self._config.reload()
            worker = Worker("a plan", _WORKER, self._supervisor, lambda: 0)
            return await self.perform(operation, caller, arguments, worker, take)
        finally:
            self._jobs -= 1

    def _announce(self, plan: PlanSummary) -> None:
        self._bus.publish(PlanChanged(plan["id"], plan["title"], plan["state"], plan["reason"]))

    def _announce_interruption(self, plan: PlanSummary) -> None:
        self._announce(plan)  # a view that loaded meanwhile shows it as running
        name = plan["of"] or plan["id"]
        advice = "Open Plans from the palette to resume or undo it."
        self._faults.begin(f"plan {name}", f"The plan {name} was interrupted. {advice}")

    async def make(
        self, operation: PlanOperation[A, PlanDetails], caller: Caller, arguments: A, show: Show
    ) -> PlanDetails:
        """Make a plan, and announce it.

        An agent's stays in the inbox until it is answered, applied or cancelled, or expires.
        """
        plan = await self._run_alone(operation, caller, arguments, show)
        self._announce(plan)
        if (pane := self._agent_pane(caller)) and len(self._proposals) < _MAX_PROPOSALS and plan["actions"]:
            work = partial(self._await_answer, plan, caller, pane.name)
            self._proposals[plan["id"]] = self._supervisor.start("proposal", work, restart=False)
        return plan

    async def apply(
        self, caller: Caller, name: str, digest: str, show: Show, *, is_news: bool = True
    ) -> PlanSummary:
        """Approve and run a plan. This is the one way to a claim. Leaving cancels it, between two steps."""
        if caller.agent:
            raise RefusedError("Only a person can approve a plan.")
        arguments = operations.ApplyArguments(plan=name, digest=digest, environment=dict(caller.environment))
        try:
            plan = await self._run_alone(operations.APPLY, caller, arguments, show, name)
        except RefusedError:
            raise
        except ZerotuiError:  # as when its worker has died
            plan = await self._status(caller, name)
            if plan["state"] != "interrupted":
                raise
            plan["ran"] = True
        except BaseException:
            self._supervisor.start("plan", partial(self._announce_end, name), restart=False)
            raise
        self._withdraw(plan["id"])
        if is_news:
            self._announce(plan)
        if plan["state"] != "interrupted":
            self._faults.end(f"plan {plan['of']}")
        return plan

    async def _announce_end(self, name: str) -> None:
        with suppress(ZerotuiError):
            while (plan := await self._status(None, name))["state"] == "running":  # noqa: ASYNC110
                await trio.sleep(0.5)
            self._announce(plan)

    async def start(self, caller: Caller, name: str, digest: str) -> PlanSummary:
        """Do as :meth:`apply` does, but return once the plan has been claimed, and let it run on."""
        claimed = trio.Event()
        errors = []

        async def run() -> None:
            try:
                await self.apply(caller, name, digest, lambda *_: claimed.set())
            except ZerotuiError as error:
                errors.append(error)
            finally:
                claimed.set()

        self._supervisor.start("plan", run, restart=False)
        await claimed.wait()
        if errors:
            raise errors[0]
        plan = await self._status(caller, name)
        del plan["ran"]  # which is not known yet
        self._announce(plan)
        return plan

    async def cancel(self, caller: Caller, name: str) -> PlanSummary:
        plan = await self.perform(operations.CANCEL, caller, OnePlan(plan=name))
        self._withdraw(plan["id"])
        self._announce(plan)
        return plan

    def rest(self) -> None:
        self._shared_worker.rest()

    # An agent's proposals

    def _withdraw(self, name: str) -> None:
        if task := self._proposals.pop(name, None):
            task.scope.cancel()

    async def _await_answer(self, plan: PlanDetails, caller: Caller, name: str) -> None:
        lines = preview(plan)
        text = "\n".join(lines)
        is_whole = len(lines) <= _INBOX_LINES and len(text) <= _INBOX_CHARACTERS
        question = f"proposes {plan['id']}: {plan['title']}\n"
        # Nobody should approve what they cannot see.
        question += text if is_whole else "It is too long to approve here. Open Plans from the palette."
        confirm = partial(self._approvals.confirm, caller.pane, name, question, lambda _: None)
        try:
            with trio.move_on_after(max(plan["expires"] - time.time(), 0)) as expiry:
                approved = await confirm()
                while approved and not is_whole:
                    approved = await confirm()
        finally:
            self._proposals.pop(plan["id"], None)
        try:
            if not expiry.cancelled_caught and approved:
                # Never the agent's environment, which could change a command.
                leader = self._viewers.leader
                person = Caller(plan["root"], leader.environment if leader else {"PATH": os.defpath})
                await self.apply(person, plan["id"], plan["digest"], lambda *_: None)
            elif not expiry.cancelled_caught and is_whole:
                await self.cancel(caller, plan["id"])
        except ZerotuiError as error:
            self._faults.tell(str(error))

    async def run(self) -> None:
        """Reconcile what a crash interrupted, and let saved contents expire."""
        while True:
            if await trio.Path(self._paths.plans).exists():
                try:
                    worker = Worker("plans", _WORKER, self._supervisor, lambda: 0)
                    await self.perform(operations.UPKEEP, None, None, worker)
                except ZerotuiError as error:
                    log.warning("No upkeep of plans: %s", error)
            await trio.sleep(_UPKEEP_SECONDS)
