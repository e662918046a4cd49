"""Seeing one task through: sending it once, collecting its reply and running its check."""

import math
from collections.abc import Awaitable, Callable

import trio

from zerotui.agents.agent import Agent
from zerotui.agents.replies import Question, Reply
from zerotui.agents.submitting import Submission
from zerotui.agents.switchboard import Options
from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.core import ageing
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import abridge, duration
from zerotui.workbench.graphs.checks import run_check
from zerotui.workbench.graphs.graph import MAX_REPLY, Graph, Stage, Task

_SIGN_SECONDS, _LOOK_SECONDS = 5.0, 0.2
_DRAFT_SECONDS = 1.0  # for which text must stay in the box before it counts as never entered


class Attempt:
    def __init__(
        self,
        office: Office,
        graph: Graph,
        task: Task,
        caller: Caller,
        changed: Callable[[Task], Awaitable[None]],
    ) -> None:
        self._office = office
        self._graph = graph
        self._task = task
        self._caller = caller
        self._changed = changed  # returns once the task is stored
        self._clock = ageing.steady_clock()  # so that setting the time fails no task
        self._limit = trio.CancelScope()
        # After a restart, an answer that is already there still counts.
        self._grace_until = trio.current_time() + _SIGN_SECONDS * (task.stage != "queued")

    async def run(self) -> None:
        """Carry on from whichever stage the task is at."""
        task = self._task
        watch, stage, reason = self._office.roster.watches.get(task.pane or ""), None, ""
        with self._limit:
            async with trio.open_nursery() as nursery:
                if watch:
                    nursery.start_soon(self._follow_agent, watch)
                stage, reason = await self._outcome(watch)
                nursery.cancel_scope.cancel()
        if stage == "pending":
            task.reset()
        else:
            late = f"it took longer than {duration(task.timeout or 0)}"
            reason = (
                reason if stage else late + ". Its agent was not interrupted" * (task.stage != "checking")
            )
            task.stage, task.reason, task.finished = stage or "failed", reason, self._clock()
        await self._changed(task)

    async def _outcome(self, watch: Watch | None) -> tuple[Stage, str]:
        task = self._task
        try:
            if task.stage != "checking":
                reply = await (self._ask(watch) if task.stage == "queued" else self._recall(watch))
                if reply is None:
                    return "pending", ""
                task.reply = abridge(reply.text, MAX_REPLY)
            if task.check:
                task.stage, task.reason = "checking", ""
                self._set_deadline()
                await self._changed(task)
                await run_check(task.check, task.folder, self._caller.environment)
        except ZerotuiError as error:
            return "failed", str(error)
        return "done", ""

    def _question(self, watch: Watch, agent: Agent) -> Question:
        text, options = self._graph.message_for(self._task), Options(sender=f"graph {self._graph.id}")
        return self._office.switchboard.question(self._caller, watch, agent, text, options, self._entering)

    async def _entering(self) -> None:
        self._clock = ageing.steady_clock()  # the agent's records are found by this time
        self._task.stage, self._task.started = "sending", self._clock()
        await self._changed(self._task)
        self._set_deadline()

    async def _ask(self, watch: Watch | None) -> Reply | None:
        """None if its agent left before anything was typed."""
        await self._changed(self._task)
        if watch is None or (agent := watch.agent) is None:
            return None
        self._task.pid, question = agent.pid, self._question(watch, agent)
        await question.put(self._office.post)
        try:
            return await self._office.switchboard.answer(question)
        except ZerotuiError:
            if self._task.stage == "queued" and not (watch.pane.alive and watch.agent is agent):
                return None
            raise

    async def _recall(self, watch: Watch | None) -> Reply:
        """After a restart. The agent has run on meanwhile, and may have finished."""
        task = self._task
        if watch:
            await watch.search()
        if not (watch and watch.pane.alive and (agent := watch.agent) and agent.pid == task.pid):
            raise ZerotuiError(f"{task.pane_name} was ended before it answered")
        question = self._question(watch, agent)
        question.recall(task.started or 0)
        if task.stage == "sending":
            await self._settle_doubt(watch, agent, question)
        return await question.late_answer()

    async def _settle_doubt(self, watch: Watch, agent: Agent, question: Question) -> None:
        """The last server died as it typed. Only Enter may be missing; the text never goes in again."""
        began = trio.current_time()
        while self._task.stage == "sending" and not await question.has_gone_in():
            waited, box = trio.current_time() - began, agent.reading and agent.reading.box
            # The box was empty before, and nobody has typed since, so what it holds is the task.
            is_whole = watch.pane.emulator.input_modes.bracketed_paste and watch.pane.typed.at < began
            if box and box.text and is_whole and waited > _DRAFT_SECONDS:
                await Submission(watch, agent, question.message.whole).finish()
                return
            if waited > _SIGN_SECONDS:
                raise ZerotuiError(
                    f"the server stopped as it went in, and {watch.pane.name} shows no sign of it"
                )
            await trio.sleep(_LOOK_SECONDS)

    async def _follow_agent(self, watch: Watch) -> None:
        """Note that the agent has taken the task, and stop the clock while it waits for a person."""
        task = self._task
        self._set_deadline()
        while True:
            state, before = watch.pane.state, (task.stage, task.reason)
            is_taken = watch.agent and watch.agent.latest.state in ("working", "blocked")
            if task.stage == "sending" and is_taken:
                task.stage = "running"
            if task.stage == "running" and state == "blocked":
                task.blocked_at, task.reason = (
                    task.blocked_at or self._clock(),
                    f"waits for you: {watch.summary}",
                )
                self._limit.deadline = math.inf
            elif task.blocked_at:
                task.blocked_seconds += self._clock() - task.blocked_at
                task.blocked_at, task.reason = None, ""
                self._set_deadline()
            if (task.stage, task.reason) != before:
                await self._changed(task)
            else:
                await watch.changed.wait()

    def _set_deadline(self) -> None:
        task = self._task
        if task.timeout and task.started and not task.blocked_at:
            left = task.started + task.blocked_seconds + task.timeout - self._clock()
            self._limit.deadline = max(trio.current_time() + left, self._grace_until)
