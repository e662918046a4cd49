"""This service waits out each limit, and then carries on the turns that it stopped."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents import processes
from zerotui.agents.approvals import dialog_answers
from zerotui.agents.delivery.messages import PaneMessage, message_for
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.recipient_checks import is_resuming
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.supervisor import Supervisor, Task

_CLOCK_SECONDS = 2.0  # timers stand still while the machine sleeps, so the clock is read this often
_STOP_SECONDS = 10.0
_AT_REST = "idle", "error"


@dataclass(eq=False)
class LimitWaiter(BackgroundService):
    """The waiter has a task for each pane whose limit holds, or whose paused turn is to go on."""

    _mux: Mux
    _monitors: PaneMonitors
    _turns: Turns
    _delivery: DeliveryQueue
    _quotas: Quotas
    _supervisor: Supervisor

    def __post_init__(self) -> None:
        self._tasks: dict[str, Task] = {}
        self._continuations: dict[Turn, PaneMessage] = {}
        self._is_stopped = False
        self._mux.changed.listeners.add(self._review)
        self._quotas.changed.listeners.add(self._follow_meters)

    async def stop(self) -> None:
        self._is_stopped = True
        for task in list(self._tasks.values()):
            await task.stop()

    def _review(self) -> None:
        if self._is_stopped:
            return
        for turn in [each for each in self._turns.paused if self._has_lost_its_agent(each)]:
            self._turns.end(turn, "exited")
        for pane in self._mux.tree.panes.values():
            if pane.id not in self._tasks and self._has_business_in(pane):
                self._tasks[pane.id] = self._supervisor.start(
                    f"limit of {pane.id}", partial(self._attend, pane)
                )

    def _follow_meters(self) -> None:
        for pane_id in list(self._tasks):
            if (monitor := self._monitors.by_pane.get(pane_id)) and monitor.agent:
                monitor.limits.follow_meters(monitor.agent)
                monitor.look()

    def _has_lost_its_agent(self, turn: Turn) -> bool:
        """Return whether a paused turn's agent has gone for good, and not just with the machine."""
        if (pane := self._mux.tree.panes.get(turn.pane)) is None:
            return turn.pane not in self._mux.departed
        if not pane.alive:
            return pane.record.is_over and not pane.is_paused
        conversation = pane.record.conversation
        if processes.is_suspended(turn.pid) or not processes.runs_shell(pane.record):
            return False
        if pane.status.agent:
            is_elsewhere = conversation is not None and conversation.folder != turn.folder
            return pane.status.agent != turn.agent or is_elsewhere
        return conversation is None or (conversation.pid == 0 and not is_resuming(pane))

    def _has_business_in(self, pane: Pane) -> bool:
        limit = pane.record.limit
        is_holding = limit is not None and not limit.is_lifted
        if is_holding and limit and limit.retry_at is None:
            return False  # spent credit waits for a person
        return is_holding or any(turn.goes_on for turn in self._turns.paused_in(pane.id))

    async def _attend(self, pane: Pane) -> None:
        while (monitor := self._monitors.by_pane.get(pane.id)) and self._has_business_in(pane):
            self._review()  # an agent that never comes back causes no change
            limit = pane.record.limit
            with suppress(ZerotuiError):  # such as a dialog that has just changed. It is looked at again
                if limit is None or limit.is_lifted:
                    await self._continue_turn(monitor)
                elif limit.is_due and await self._end_limit(monitor):
                    continue
            left = limit.retry_at - time.time() if limit and limit.retry_at and not limit.is_due else math.inf
            with trio.move_on_after(max(min(left, _CLOCK_SECONDS), 0)):
                await monitor.changed.wait()
        del self._tasks[pane.id]

    async def _end_limit(self, monitor: PaneMonitor) -> bool:
        """Lift a limit whose time has come, unless its CLI or a person is to act. Return whether it was."""
        agent = monitor.agent if monitor.limits.of(monitor.agent) else None
        sign = agent.limit_sign if agent and monitor.pane.alive else None
        follower = self._turns.current.get(monitor.pane.id)
        if agent and sign and sign.response == "asks":
            await self._leave_dialog(monitor, agent, goes_on=follower is not None and follower.turn.goes_on)
            return False
        if (sign and sign.response == "waits") or (follower and follower.has_met_limit):
            return False
        monitor.limits.lift()
        self._monitors.look_at_all()  # its account's other agents are free too
        return True

    async def _leave_dialog(self, monitor: PaneMonitor, agent: Agent, *, goes_on: bool) -> None:
        """Pick the option that tries again, or else stops. Any other may cost, or change the model."""
        rule, pane_id = agent.profile.limit, monitor.pane.id
        retry = dialog_answers.option_matching(monitor, rule.retry_option)
        stop = dialog_answers.option_matching(monitor, rule.stop_option)
        if goes_on and retry is not None:
            try:
                await dialog_answers.choose(monitor, retry)
            finally:  # if it is back already, that is a new refusal
                if (limit := monitor.limits.holding(agent)) and limit.is_due:
                    monitor.limits.lift(has_tried=True)
                    monitor.look()
        elif stop is not None and (goes_on or self._delivery.queues.get(pane_id)):
            with monitor.limits.unchanged():
                await dialog_answers.choose(monitor, stop)
                await monitor.until(lambda: pane_id not in self._turns.current, _STOP_SECONDS)

    async def _continue_turn(self, monitor: PaneMonitor) -> None:
        """Queue the text that carries on the pane's oldest paused turn, unless that has had its reply."""
        turn = next((each for each in self._turns.paused_in(monitor.pane.id) if each.goes_on), None)
        if turn is None or processes.is_suspended(turn.pid):  # what has the keyboard is then another program
            return
        self._continuations = {each: m for each, m in self._continuations.items() if not each.over.is_set()}
        if (message := self._continuations.get(turn)) and message.status != "delivered":
            if message.status == "withdrawn":
                self._turns.end(turn, "given-up")
            elif message.is_settled:
                self._turns.end(turn, "error", f"it could not be continued: {message.reason}")
            return
        agent = monitor.agent
        if not (agent and monitor.pane.alive) or agent.is_in_turn or agent.progress.state not in _AT_REST:
            return
        recorded = await self._turns.take_up(monitor, agent, turn).read_transcript()
        if recorded and recorded.reply is not None and not recorded.is_shared:
            # Its CLI went on while there was no server.
            self._turns.end(turn, "done", recorded.reply, "transcript")
        elif turn in self._turns.paused:
            turn.note_try(recorded.has_acted or recorded.is_shared if recorded else turn.is_try_unknown)
            message = message_for(turn, (monitor.pane, agent))
            message.continues = turn.number
            message.goes_first = True
            await self._delivery.add(monitor, message)
            self._continuations[turn] = message
