"""This service hands an agent's unfinished turns, and perhaps all its work, to another agent."""

import time
from contextlib import suppress
from dataclasses import dataclass

import trio

from zerotui.agents.delivery.messages import PaneMessage, message_for
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.turn_stopper import TurnStopper
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.handover.briefing import write_briefing
from zerotui.agents.schema import HandedOver
from zerotui.agents.turns import recorded_turn
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.agents.turns.table import TurnTable
from zerotui.errors import RefusedError
from zerotui.git.commands import Git, checkout_around
from zerotui.mux.service import Mux
from zerotui.runtime.bus import Bus
from zerotui.runtime.services import ServerEnvironment
from zerotui.runtime.store import StoreError

_EARLIER_TURNS = 20
_JUST_SECONDS = 3600


@dataclass(eq=False)
class HandOver:
    """A hand-over stops the first agent, and queues a briefing for the second before all else."""

    _turns: Turns
    _table: TurnTable
    _stopper: TurnStopper
    _delivery: DeliveryQueue
    _mux: Mux
    _bus: Bus
    _environment: ServerEnvironment

    async def move_all(self, old: PaneMonitor, new: PaneMonitor) -> None:
        """Move the unfinished turns and the queue. The first agent gets nothing more."""
        first, second = _agent_in(old), _agent_in(new)
        with trio.CancelScope(shield=True):
            async with self._stopper.stopped(old, first) as unfinished:
                await self._move_turns(old, new, unfinished, is_all=True)
                old.pane.record.successor = new.pane.id
                await self._delivery.move(old, new, second)
                workspace = self._mux.tree.tab_of(new.pane).workspace.name
                self._bus.publish(
                    HandedOver(old.pane.id, old.pane.name, workspace, new.pane.id, new.pane.name)
                )
                self._mux.changed.fire()

    async def move_turn(self, old: PaneMonitor, new: PaneMonitor, turn: Turn) -> None:
        """Move one turn, unless it ends meanwhile."""
        with trio.CancelScope(shield=True):
            async with self._stopper.stopped(old, _agent_in(old)) as unfinished:
                if turn in unfinished:
                    await self._move_turns(old, new, [turn], is_all=False)

    async def _move_turns(
        self, old: PaneMonitor, new: PaneMonitor, turns: list[Turn], *, is_all: bool
    ) -> None:
        first = _agent_in(old)
        earlier: list[Turn] = []
        with suppress(StoreError):
            earlier = await self._table.ended_since(0, old.pane.id, _EARLIER_TURNS)
        earlier = sorted(
            (each for each in earlier if _is_own(each, old, first)), key=lambda each: each.number
        )
        is_last_unfinished = is_all and not turns and bool(earlier) and _was_just_cut_off(earlier[-1])
        task = earlier.pop() if is_last_unfinished else next(iter(turns), None)
        if task in turns and not task.transcript:
            await self._turns.take_up(old, first, task).read_transcript()
        base = task or self._turns.new(old, first)
        root = checkout_around(base.folder)
        text = await write_briefing(
            old.pane, first, earlier, task, Git(root, self._environment) if root else None
        )
        for turn in turns or [base]:
            message = await self._queue(new, turn, text if turn is base else turn.prompt)
            if turn in turns:
                self._turns.hand_over(turn, message.number, message.name, message.pane)
        with suppress(StoreError):
            await self._table.catch_up()

    async def _queue(self, new: PaneMonitor, turn: Turn, text: str) -> PaneMessage:
        message = message_for(turn, (new.pane, _agent_in(new)))
        message.text = text
        message.takes_over = turn.number
        message.goes_first = True
        await self._delivery.add(new, message)
        return message


def _is_own(turn: Turn, monitor: PaneMonitor, agent: Agent) -> bool:
    """Return whether an earlier turn of the pane is this agent's, and not that of one before it."""
    return turn.pid == agent.pid or recorded_turn.is_of_conversation(turn.session, agent, monitor.pane)


def _was_just_cut_off(turn: Turn) -> bool:
    """Return whether a turn is still the task in hand. A person may have interrupted it to hand it over."""
    is_recent = time.time() < (turn.ended or 0) + _JUST_SECONDS
    return is_recent and not turn.is_ask and turn.outcome in ("interrupted", "error", "unanswered")


def _agent_in(monitor: PaneMonitor) -> Agent:
    monitor.look()
    if monitor.agent is None or not monitor.pane.alive:
        raise RefusedError(
            f"No agent is running in {monitor.pane.name!r}. See `zerotui read {monitor.pane.id}`."
        )
    return monitor.agent
