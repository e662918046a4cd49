"""This module runs a task on this host."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

import trio

from zerotui.agents.delivery.agent_asks import AgentAsk, PaneReply
from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.submission import Submission
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import MAX_REPLY, GraphTask, TaskGraph
from zerotui.features.task_graphs.schema import TaskStage
from zerotui.platform import expiry_clock, shells, subprocesses
from zerotui.runtime.callers import Caller
from zerotui.text.strings import abridge, duration, without_controls

_KEPT_BYTES = 2000  # of a check's output
_SIGN_SECONDS = 5.0
_POLL_SECONDS = 0.2
_DRAFT_SECONDS = 1.0  # for which text must stay in the box before it counts as never entered


@dataclass(eq=False)
class LocalAttempt:
    """An attempt sends one task to its agent once, collects the reply and runs the check."""

    _graph: TaskGraph
    _task: GraphTask
    _caller: Caller
    _save: Callable[[GraphTask], Awaitable[None]]  # returns once the task is stored
    _monitors: PaneMonitors
    _router: MessageRouter
    _delivery: DeliveryQueue

    def __post_init__(self) -> None:
        self._clock = expiry_clock.steady_clock()  # so that setting the time fails no task
        self._deadline_scope = trio.CancelScope()
        # After a restart, an answer that is already there still counts.
        self._grace_until = trio.current_time() + (0 if self._task.stage == "queued" else _SIGN_SECONDS)

    async def run(self) -> None:
        """Carry on from whichever stage the task is at."""
        task = self._task
        monitor = self._monitors.by_pane.get(task.pane or "")
        stage: TaskStage | None = None
        with self._deadline_scope:
            async with trio.open_nursery() as nursery:
                if monitor:
                    nursery.start_soon(self._follow_agent, monitor)
                stage, reason = await self._outcome(monitor)
                nursery.cancel_scope.cancel()
        if stage is None:  # the deadline has passed
            remark = "" if task.stage == "checking" else ". Its agent was not interrupted"
            reason = f"it took longer than {duration(task.timeout or 0)}{remark}"
        if stage == "pending":
            task.reset()
        else:
            task.move_to(stage or "failed", reason)
            task.finished = self._clock()
        await self._save(task)

    async def _outcome(self, monitor: PaneMonitor | None) -> tuple[TaskStage, str]:
        task = self._task
        try:
            if task.stage != "checking":
                reply = await (self._ask(monitor) if task.stage == "queued" else self._resume(monitor))
                if reply is None:
                    return "pending", ""
                task.reply = abridge(reply.text, MAX_REPLY)
            if task.check:
                task.move_to("checking")
                self._set_deadline()
                await self._save(task)
                await _run_check(task.check, task.folder, self._caller.environment)
        except ZerotuiError as error:
            return "failed", str(error)
        return "done", ""

    def _question(self, monitor: PaneMonitor, agent: Agent) -> AgentAsk:
        text = self._graph.message_for(self._task)
        options = SendOptions(sender=f"graph {self._graph.id}")
        return self._router.question(self._caller, monitor, agent, text, options, self._before_typing)

    async def _before_typing(self) -> None:
        self._clock = expiry_clock.steady_clock()  # the agent's records are found by this time
        self._task.stage = "sending"
        self._task.started = self._clock()
        await self._save(self._task)
        self._set_deadline()

    async def _ask(self, monitor: PaneMonitor | None) -> PaneReply | None:
        """Send the task and return the reply, or None if its agent left before anything was typed."""
        await self._save(self._task)
        if monitor is None or (agent := monitor.agent) is None:
            return None
        self._task.pid = agent.pid
        question = self._question(monitor, agent)
        await question.put(self._delivery)
        try:
            return await self._router.answer(question)
        except ZerotuiError:
            if self._task.stage == "queued" and not (monitor.pane.alive and monitor.agent is agent):
                return None
            raise

    async def _resume(self, monitor: PaneMonitor | None) -> PaneReply:
        """Collect the reply after a restart. The agent has run on meanwhile, and may have finished."""
        task = self._task
        if monitor:
            await monitor.search()
        if not (monitor and monitor.pane.alive and (agent := monitor.agent) and agent.pid == task.pid):
            raise ZerotuiError(f"{task.pane_name} was ended before it answered")
        question = self._question(monitor, agent)
        question.recall(task.started or 0)
        if task.stage == "sending":
            await self._finish_sending(monitor, agent, question)
        return await question.late_answer()

    async def _finish_sending(self, monitor: PaneMonitor, agent: Agent, question: AgentAsk) -> None:
        """Find out whether the task went in.

        The last server died as it typed. Only Enter may be missing; the text never goes in again.
        """
        pane = monitor.pane
        began = trio.current_time()
        while self._task.stage == "sending" and not await question.has_gone_in():
            waited = trio.current_time() - began
            box = agent.reading and agent.reading.box
            # The box was empty before, and nobody has typed since, so what it holds is the task.
            is_whole = pane.emulator.input_modes.bracketed_paste and pane.typed.at < began
            if box and box.text and is_whole and waited > _DRAFT_SECONDS:
                await Submission(monitor, agent, question.message.whole).finish()
                return
            if waited > _SIGN_SECONDS:
                raise ZerotuiError(f"the server stopped as it went in, and {pane.name} shows no sign of it")
            await trio.sleep(_POLL_SECONDS)

    async def _follow_agent(self, monitor: PaneMonitor) -> None:
        """Note that the agent has taken the task, and stop the clock while it waits for a person."""
        task = self._task
        self._set_deadline()
        while True:
            before = task.stage, task.reason
            is_taken = monitor.agent and monitor.agent.latest.state in ("working", "blocked")
            if task.stage == "sending" and is_taken:
                task.stage = "running"
            if task.stage == "running" and monitor.pane.state == "blocked":
                task.blocked_at = task.blocked_at or self._clock()
                task.reason = f"waits for you: {monitor.summary}"
                self._deadline_scope.deadline = math.inf
            elif task.blocked_at:
                task.blocked_seconds += self._clock() - task.blocked_at
                task.blocked_at = None
                task.reason = ""
                self._set_deadline()
            if (task.stage, task.reason) != before:
                await self._save(task)
            else:
                await monitor.changed.wait()

    def _set_deadline(self) -> None:
        task = self._task
        if task.timeout and task.started and not task.blocked_at:
            left = task.started + task.blocked_seconds + task.timeout - self._clock()
            self._deadline_scope.deadline = max(trio.current_time() + left, self._grace_until)


async def _run_check(command: str, folder: str, environment: Mapping[str, str]) -> None:
    """Run a check, and raise with the end of its output unless it passes.

    Cancelling ends it and what it has started.
    """
    output = bytearray()
    argv = shells.shell_command(command, environment)

    def keep_end(data: bytes) -> bool:
        output[:] = (output + data)[-_KEPT_BYTES:]
        return True

    async with subprocesses.started(argv, folder, environment, ends_jobs=False) as process:
        await subprocesses.follow(process, keep_end)
    if process.returncode:
        said = without_controls(output.decode(errors="replace")).strip()
        raise ZerotuiError(f"its check exited with status {process.returncode}\n{said}".strip())
