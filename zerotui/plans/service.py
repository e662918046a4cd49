"""The server's side of plans: workers for their jobs, news of their progress, and the inbox."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import trio

from zerotui.core import ageing
from zerotui.core.approvals import Approvals
from zerotui.core.bus import Bus
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.events import Event
from zerotui.core.faults import Faults
from zerotui.core.plan_text import preview
from zerotui.core.settings import Config
from zerotui.core.supervisor import Supervisor, Task
from zerotui.core.workers import Worker

log = logging.getLogger(__name__)

Show = Callable[[str, int, int], None]

_WORKER = "zerotui.plans.worker"
_IDLE_SECONDS = 60
_UPKEEP_SECONDS = 6 * 3600
_MAX_JOBS, _MAX_PROPOSALS = 32, 20
_INBOX_LINES, _INBOX_CHARACTERS = 300, 30_000


@dataclass(frozen=True)
class PlanChanged(Event):
    plan: str
    title: str
    state: str
    reason: str


@dataclass(frozen=True)
class PlanProgress(Event):
    public: ClassVar[bool] = False
    plan: str  # empty while one is being made
    doing: str
    done: int
    total: int


class Rehearsal(NamedTuple):
    conflicts: list[str]
    has_rest: bool  # whether skipping those leaves steps to take


class Plans:
    def __init__(
        self,
        database: Path,
        config: Config,
        approvals: Approvals,
        supervisor: Supervisor,
        bus: Bus,
        faults: Faults,
    ) -> None:
        self._database = database
        self._config = config
        self._approvals = approvals
        self._supervisor = supervisor
        self._bus = bus
        self._faults = faults
        self._desk = Worker("plans", _WORKER, supervisor, lambda: _IDLE_SECONDS)
        self._jobs = 0
        self._proposals: dict[str, Task] = {}

    def apart(self, database: Path, config: Config) -> "Plans":
        """With a history of its own, of which no UI hears."""
        unheard = Bus()
        return Plans(database, config, self._approvals, self._supervisor, unheard, Faults(unheard))

    def _request(self, job: str, caller: Caller | None, **fields: object) -> dict[str, object]:
        settings = self._config.settings
        terms = {
            "expiry_seconds": settings.plan_expiry_seconds,
            "keep_days": settings.plan_keep_days,
            "quota_mb": settings.plan_quota_mb,
            "steady_time": ageing.now(),
        }
        return {
            "job": job,
            "database": str(self._database),
            "author": caller and caller.agent,
            "terms": terms,
            **fields,
        }

    async def _call(
        self, worker: Worker, request: dict[str, object], take_tick: Callable[[Any], None] = lambda _: None
    ) -> Any:
        """Every job first reconciles what was interrupted, so any may bring that news."""

        def take(item: dict[str, Any]) -> None:
            if plan := item.get("interrupted"):
                self._announce_interruption(plan)
            else:
                take_tick(item)

        return await worker.call(request, take)

    async def ask(self, job: str, caller: Caller | None, **fields: object) -> Any:
        """For what takes a moment."""
        return await self._call(self._desk, self._request(job, caller, **fields))

    async def forget(self, conversation: str, plans: list[str]) -> None:
        """Delete a conversation's plans with the contents that they saved, and these ``plans`` too."""
        if await trio.Path(self._database).exists():
            await self.ask("forget", None, conversation=conversation, plans=plans)

    async def rehearse(self, job: str, name: str, only: Sequence[tuple[str, str]] = ()) -> Rehearsal:
        """Look for what would refuse an undo or a resumption, and store nothing."""
        return Rehearsal(**await self.ask(job, None, plan=name, only=only, is_rehearsal=True))

    async def _work(self, job: str, caller: Caller, show: Show, **fields: object) -> Any:
        """In a process of its own, which ends with the job. So a plan's runner lives only as it runs."""
        if self._jobs >= _MAX_JOBS:
            raise RefusedError(f"{_MAX_JOBS} plans are being made or applied. Wait for some to end.")

        def take(tick: dict[str, Any]) -> None:
            show(tick["doing"], tick["done"], tick["total"])
            self._bus.publish(PlanProgress(str(fields["plan"]) if job == "apply" else "", **tick))

        self._jobs += 1
        try:
            await self._config.reload()
            worker = Worker("a plan", _WORKER, self._supervisor, lambda: 0)
            return await self._call(worker, self._request(job, caller, **fields), take)
        finally:
            self._jobs -= 1

    def _announce(self, plan: dict[str, Any]) -> None:
        self._bus.publish(PlanChanged(plan["id"], plan["title"], plan["state"], plan["reason"]))

    def _announce_interruption(self, plan: dict[str, Any]) -> None:
        self._announce(plan)  # a view that loaded meanwhile shows it as running
        name = plan["of"] or plan["id"]
        advice = "Open Plans from the palette to resume or undo it."
        self._faults.begin(f"plan {name}", f"The plan {name} was interrupted. {advice}")

    async def prepare(self, job: str, caller: Caller, show: Show, **fields: object) -> dict[str, Any]:
        plan: dict[str, Any] = await self._work(job, caller, show, **fields)
        self._announce(plan)
        return plan

    async def apply(
        self, caller: Caller, name: str, digest: str, show: Show, *, is_news: bool = True
    ) -> dict[str, Any]:
        """The one way to a claim. Leaving cancels the plan, between two steps."""
        if caller.agent:
            raise RefusedError("Only a person can approve a plan.")
        fields = {"plan": name, "digest": digest, "environment": dict(caller.environment)}
        try:
            plan: dict[str, Any] = await self._work("apply", caller, show, **fields)
        except RefusedError:
            raise
        except ZerotuiError:  # as when its worker has died
            if (plan := await self.ask("status", caller, plan=name))["state"] != "interrupted":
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
            while (plan := await self.ask("status", None, plan=name))["state"] == "running":  # noqa: ASYNC110
                await trio.sleep(0.5)
            self._announce(plan)

    async def start(self, caller: Caller, name: str, digest: str) -> dict[str, Any]:
        """Like :meth:`apply`, but return once it has been claimed, and let it run on."""
        claimed, errors = trio.Event(), []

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
        plan: dict[str, Any] = await self.ask("status", caller, plan=name)
        self._announce(plan)
        return plan

    async def cancel(self, caller: Caller, name: str) -> dict[str, Any]:
        plan: dict[str, Any] = await self.ask("cancel", caller, plan=name)
        self._withdraw(plan["id"])
        self._announce(plan)
        return plan

    def rest(self) -> None:
        self._desk.rest()

    # An agent's proposals

    def propose(self, plan: dict[str, Any], caller: Caller, name: str, person: Callable[[], Caller]) -> None:
        """Put it in the inbox until it is answered, applied or cancelled, or expires."""
        if len(self._proposals) < _MAX_PROPOSALS and plan["actions"]:
            work = partial(self._await_answer, plan, caller, name, person)
            self._proposals[plan["id"]] = self._supervisor.start("proposal", work, restart=False)

    def _withdraw(self, name: str) -> None:
        if task := self._proposals.pop(name, None):
            task.scope.cancel()

    async def _await_answer(
        self, plan: dict[str, Any], caller: Caller, name: str, person: Callable[[], Caller]
    ) -> None:
        text = "\n".join(lines := preview(plan))
        is_whole = len(lines) <= _INBOX_LINES and len(text) <= _INBOX_CHARACTERS
        question = f"proposes {plan['id']}: {plan['title']}\n"
        # Nobody should approve what they cannot see.
        question += text if is_whole else "It is too long to approve here. Open Plans from the palette."
        try:
            with trio.move_on_after(max(plan["expires"] - time.time(), 0)) as patience:
                while (
                    approved := await self._approvals.confirm(caller.pane, name, question, lambda _: None)
                ) and not is_whole:
                    pass
        finally:
            self._proposals.pop(plan["id"], None)
        try:
            if not patience.cancelled_caught and approved:
                await self.apply(person(), plan["id"], plan["digest"], lambda *_: None)
            elif not patience.cancelled_caught and is_whole:
                await self.cancel(caller, plan["id"])
        except ZerotuiError as error:
            self._faults.tell(str(error))

    async def keep_up(self) -> None:
        """Reconcile what a crash interrupted, and let saved contents expire."""
        while True:
            if await trio.Path(self._database).exists():
                try:
                    worker = Worker("plans", _WORKER, self._supervisor, lambda: 0)
                    await self._call(worker, self._request("upkeep", None))
                except ZerotuiError as error:
                    log.warning("No upkeep of plans: %s", error)
            await trio.sleep(_UPKEEP_SECONDS)
