"""This takes up the runs in panes that an earlier server left open."""

from dataclasses import dataclass
from functools import partial

from zerotui.agents import processes
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.agents.turns.table import TurnTable
from zerotui.features.memory.feature import LEFT_RUNS
from zerotui.features.memory.learning import turns
from zerotui.features.memory.runs.agent_hooks import MemoryHooks, task_of
from zerotui.features.memory.runs.run_lifecycle import AgentRun
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import BackgroundService

_MAX_ENDED = 1000


@dataclass(eq=False)
class LeftRuns(BackgroundService):
    """This service has each such run end with its turn, or at once if its turn or its agent is gone."""

    _memories: MemoryService
    _hooks: MemoryHooks
    _delivery: DeliveryQueue
    _turns: Turns
    _table: TurnTable

    async def catch_up(self) -> None:
        await self._delivery.resume()  # which takes up the open turns
        if self._memories.is_on:
            self._memories.in_background("left runs", self._take_up)

    async def _take_up(self) -> None:
        rows = await self._memories.use(lambda db: db.find(MemoryTurn, LEFT_RUNS))
        if not rows:
            return
        still_open = self._turns.open()
        ended = await self._table.ended_since(min(row.started for row in rows), None, _MAX_ENDED)
        by_task = {task_of(turn): turn for turn in (*ended, *still_open)}
        for row in rows:
            turn = by_task.get(row.task)
            # A turn that left no record gives its number to a later one.
            is_own = turn is not None and turn.started <= row.started
            if not (self._hooks.is_following(row.loop) or (turn and is_own and self._follow(row, turn))):
                await self._memories.use(partial(_end, row.loop))

    def _follow(self, row: MemoryTurn, turn: Turn) -> bool:
        """Follow a run if its agent is still there, since only that one has the secrets to redact."""
        environment = processes.environment_of(turn.pid)
        if not environment or processes.start_time(turn.pid) > row.started:
            return False
        run = AgentRun(
            Caller(turn.folder, environment), row.host, row.asked, row.session, row.task, loop=row.loop
        )
        self._hooks.follow(turn.pid, run, turn)
        return True


def _end(loop: str, db: Transaction) -> None:
    if row := db.first(MemoryTurn, "loop = ? AND ended IS NULL", loop):
        turns.end_unreported(db, row)
