"""This module runs a task on this host."""

import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

import trio

from zerotui.agents.delivery.agent_asks import AgentAsk, PaneReply
from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.handover.service import HandOver
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import MAX_REPLY, GraphTask, TaskGraph
from zerotui.features.task_graphs.schema import TaskStage
from zerotui.platform import expiry_clock, shells, subprocesses
from zerotui.runtime.bus import Signal
from zerotui.runtime.callers import Caller
from zerotui.text.strings import abridge, duration, without_controls

_KEPT_BYTES = 2000  # of a check's output
_SIGN_SECONDS = 5.0
_LOOK_SECONDS = 1.0  # a task can move to another pane, and another agent can gain headroom
_MOVE_AGAIN_SECONDS = 60.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LocalAttempt:
    """An attempt sends one task to its agent once, collects the reply and runs the check."""

    _graph: TaskGraph
    _task: GraphTask
    _caller: Caller
    _save: Callable[[GraphTask], Awaitable[None]]  # returns once the task is stored
    # This finds an agent in place of a limited one.
    _stand_in: Callable[[PaneMonitor], Awaitable[PaneMonitor | None]]
    _monitors: PaneMonitors
    _router: MessageRouter
    _delivery: DeliveryQueue
    _delays: TurnDelays
    _turns: Turns
    _hand_over: HandOver

    def __post_init__(self) -> None:
        self._clock = expiry_clock.steady_clock()  # so that setting the time fails no task
        self._tag = self._graph.tag_of(self._task)
        self._may_move_at = -math.inf
        self._is_taken_back = False  # from the queue of an agent that met a limit first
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
                nursery.start_soon(self._follow_agent)
                stage, reason = await self._outcome(monitor)
                nursery.cancel_scope.cancel()
        if stage is None:  # the deadline has passed
            self._turns.abandon(self._tag)
            remark = "" if task.stage == "checking" else ". Its agent was not interrupted"
            reason = f"it took longer than {duration(task.timeout or 0)}{remark}"
        if stage == "pending":
            task.reset()
        else:
            task.move_to(stage or "failed", reason)
            task.finished = self._clock()
            task.is_limited = False
        await self._save(task)

    async def _outcome(self, monitor: PaneMonitor | None) -> tuple[TaskStage, str]:
        task = self._task
        try:
            if task.stage != "checking":
                reply = await (self._ask(monitor) if task.stage == "queued" else self._resume(monitor))
                if reply is None:
                    return "pending", ""
                task.reply = abridge(reply.text, MAX_REPLY)
                self._note_holder()
                self._note_wait("")
            if task.check:
                task.move_to("checking")
                self._set_deadline()
                await self._save(task)
                await _run_check(task.check, task.folder, self._caller.environment)
        except ZerotuiError as error:
            return "failed", str(error)
        return "done", ""

    def _question(self, monitor: PaneMonitor, agent: Agent) -> PaneMessage:
        text = self._graph.message_for(self._task)
        options = SendOptions(sender=f"graph {self._graph.id}")
        return replace(self._router.question(self._caller, monitor, agent, text, options), tag=self._tag)

    async def _before_typing(self) -> None:
        self._clock = expiry_clock.steady_clock()  # the agent's records are found by this time
        self._task.stage = "sending"
        self._task.started = self._clock()
        self._task.blocked_seconds = 0
        await self._save(self._task)
        self._set_deadline()

    async def _ask(self, monitor: PaneMonitor | None) -> PaneReply | None:
        """Send the task and return the reply, or None if its agent left before anything was typed."""
        await self._save(self._task)
        if monitor is None or (agent := monitor.agent) is None:
            return None
        self._task.pid = agent.pid
        question = self._question(monitor, agent)
        await self._delivery.add(monitor, question, self._before_typing)
        try:
            return await self._router.answer(question)
        except ZerotuiError:
            has_left = not (monitor.pane.alive and monitor.agent is agent)
            if self._task.stage == "queued" and (has_left or self._is_taken_back):
                return None
            raise

    async def _resume(self, monitor: PaneMonitor | None) -> PaneReply:
        """Collect the reply after a restart. The agent has run on meanwhile, and may have finished."""
        await self._delivery.resume()
        message = self._queued_message()
        turn = None if message else self._turns.tagged(self._tag) or await self._recalled_turn(monitor)
        if turn and turn.outcome == "exited":
            raise ZerotuiError(f"{self._task.pane_name} was ended before it answered")
        reply = await AgentAsk(self._delivery, self._turns, message, turn).answer()
        if monitor:
            monitor.pane.mark_seen()
        return reply

    async def _recalled_turn(self, monitor: PaneMonitor | None) -> Turn:
        """Make the turn anew, since the last server died before it had stored it, or just after its end."""
        task = self._task
        if monitor:
            await monitor.search()
        if not (monitor and monitor.pane.alive and (agent := monitor.agent) and agent.pid == task.pid):
            raise ZerotuiError(f"{task.pane_name} was ended before it answered")
        turn = self._turns.new(monitor, agent)
        self._question(monitor, agent).begin(turn)
        turn.message = -turn.number  # no message has that number
        turn.started = turn.sent_at = task.started or 0
        turn.is_unconfirmed = task.stage == "sending"
        self._turns.recall(monitor, agent, turn)
        return turn

    def _queued_message(self) -> PaneMessage | None:
        waiting = self._delivery.waiting()
        return next((each for each in waiting if each.tag == self._tag and not each.continues), None)

    def _own_turn(self) -> Turn | None:
        """Return the task's turn, which an earlier attempt's is not."""
        turn, started = self._turns.tagged(self._tag), self._task.started
        return turn if turn and started and turn.started > started - _SIGN_SECONDS else None

    async def _follow_agent(self) -> None:
        """Note which agent has the task, stop the clock while it waits, and move it on at a limit."""
        task = self._task
        while task.stage != "checking":
            before = task.stage, task.reason, task.pane
            self._note_holder()
            monitor = self._monitors.by_pane.get(task.pane or "")
            if monitor:
                await self._look_at(monitor)
            self._set_deadline()
            if (task.stage, task.reason, task.pane) != before:
                await self._save(task)
            else:
                with trio.move_on_after(_LOOK_SECONDS):
                    await (monitor.changed if monitor else Signal()).wait()

    def _note_holder(self) -> None:
        """Follow the task to the pane that it has been handed over to."""
        task = self._task
        holder = self._queued_message() or self._own_turn()
        if holder and holder.pane != task.pane and not (isinstance(holder, Turn) and holder.successor):
            task.pane, task.pane_name, task.pid = holder.pane, holder.name, holder.pid
            task.has_moved = True

    async def _look_at(self, monitor: PaneMonitor) -> None:
        task, message, turn = self._task, self._queued_message(), self._own_turn()
        held = self._delays.for_limit(monitor)
        if task.stage == "queued":
            if held and message and message.status == "queued" and not task.has_moved:
                self._is_taken_back = True
                await self._delivery.withdraw(message)
            return
        is_active = monitor.agent is not None and monitor.agent.latest.state in ("working", "blocked")
        if task.stage == "sending" and (is_active or (turn and turn.is_paused)):
            task.stage = "running"
        limit = monitor.limits.holding(monitor.agent)
        is_stopped = turn is not None and (turn.is_paused or monitor.pane.state == "limited")
        if is_stopped or (message and message.status == "queued" and task.has_moved):
            self._note_wait(
                f"waits for {task.pane_name}" + (f": {held.reason}" if held else ""), is_limited=True
            )
        else:
            is_blocked = task.stage == "running" and monitor.pane.state == "blocked"
            self._note_wait(f"waits for you: {monitor.summary}" if is_blocked else "")
        if turn and is_stopped and limit and not limit.is_brief and not limit.is_due:
            await self._move_on(monitor, turn)

    def _note_wait(self, reason: str, *, is_limited: bool = False) -> None:
        """Stop the clock for a reason, or with none let it run."""
        task = self._task
        task.reason, task.is_limited = reason, is_limited
        if reason:
            task.blocked_at = task.blocked_at or self._clock()
        elif task.blocked_at:
            task.blocked_seconds += self._clock() - task.blocked_at
            task.blocked_at = None

    async def _move_on(self, limited: PaneMonitor, turn: Turn) -> None:
        if self._task.has_moved or trio.current_time() < self._may_move_at:
            return
        self._set_deadline()
        if other := await self._stand_in(limited):
            try:
                await self._hand_over.move_turn(limited, other, turn)
            except ZerotuiError as error:
                self._may_move_at = trio.current_time() + _MOVE_AGAIN_SECONDS
                log.warning("The task %s stays with %s: %s", self._tag, limited.pane.name, error)
            self._note_holder()

    def _set_deadline(self) -> None:
        task = self._task
        if task.blocked_at:
            self._deadline_scope.deadline = math.inf
        elif task.timeout and task.started:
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
