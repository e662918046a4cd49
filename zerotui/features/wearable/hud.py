"""This module keeps a connected watch's HUD up to date. With no agent, or no change, it reads nothing."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.errors import ZerotuiError
from zerotui.features.costs import context_windows
from zerotui.features.costs.budget import Budget
from zerotui.features.costs.report import CostLine
from zerotui.features.wearable.hud_slots import HudAgent, HudSlots
from zerotui.features.wearable.watch_link import WatchLink
from zerotui.mux.service import Mux
from zerotui.platform.deadlines import deadline

log = logging.getLogger(__name__)

# The watch greys a session after 45 s without news, and drops it after 180 s.
BUSY_SECONDS = deadline("hud_busy", 35.0)
RESTING_SECONDS = 150.0
_GATHER_SECONDS = 0.2
_LAG_SECONDS = 1.0  # a record can be written after its turn has ended
_REST_FACTOR = 20  # so that reading takes at most a twentieth of the time


@dataclass(eq=False)
class Hud:
    """The HUD follows the agents and their costs, and writes each change to the watch."""

    _mux: Mux
    _monitors: PaneMonitors
    _budget: Budget

    def __post_init__(self) -> None:
        self._slots = HudSlots()  # kept, since the watch still shows its slots after a short break
        self._costs: list[CostLine] = []
        self._contexts: dict[str, int | None] = {}  # by pane
        self._changed = trio.Event()
        self._costs_due = trio.Event()

    async def run(self, link: WatchLink) -> None:
        self._slots.assume_nothing_shown()
        self._mux.changed.listeners.add(self._wake)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._follow_costs)
                await self._follow_agents(link)
        finally:
            self._mux.changed.listeners.discard(self._wake)

    def _wake(self) -> None:
        self._changed.set()

    def _agents(self) -> Iterator[HudAgent]:
        for monitor in self._monitors.by_pane.values():
            pane = monitor.pane
            if (kind := pane.status.agent) and (pane.alive or pane.state == "error"):
                folder = (pane.record.conversation or pane.record).folder
                context = self._contexts.get(pane.id)
                yield HudAgent(pane.id, pane.name, kind, folder, pane.state, monitor.summary, context)

    async def _follow_agents(self, link: WatchLink) -> None:
        reminded_at = trio.current_time()
        turns: set[tuple[str, bool]] = set()
        while True:
            self._changed = trio.Event()
            agents = list(self._agents())
            before, turns = turns, {(agent.pane, agent.state == "working") for agent in agents}
            states = {agent.state for agent in agents}
            pause = BUSY_SECONDS if states & {"working", "blocked", "error"} else RESTING_SECONDS
            lines = self._slots.changes(agents, self._costs)
            if is_due := trio.current_time() >= reminded_at + pause:
                lines += self._slots.reminders()
                reminded_at = trio.current_time()
            if turns - before or (is_due and "working" in states):
                self._costs_due.set()
            if lines:
                await link.write(*dict.fromkeys(lines))
            with trio.move_on_at(reminded_at + pause if agents else math.inf):
                await self._changed.wait()
                await trio.sleep(_GATHER_SECONDS)

    async def _follow_costs(self) -> None:
        """Read the costs apart from the states, which must not wait for a long reading."""
        while True:
            await self._costs_due.wait()
            self._costs_due = trio.Event()
            await trio.sleep(_LAG_SECONDS)
            began = trio.current_time()
            found = await context_windows.rows(self._monitors.by_pane.values())
            self._contexts = {each["id"]: each["percent"] for each in found}
            try:
                self._costs = await self._budget.today()
            except ZerotuiError as error:
                log.warning("The costs on the watch are out of date: %s", error)
            self._wake()
            await trio.sleep(min(_REST_FACTOR * (trio.current_time() - began), BUSY_SECONDS))
