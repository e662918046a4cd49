"""This module keeps a connected watch's HUD up to date. With no agent, or no change, it reads nothing."""

import logging
import math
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
        self._crew = HudSlots()  # kept, since the watch still shows its slots after a short break
        self._costs: list[CostLine] = []
        self._contexts: dict[str, int | None] = {}  # by pane
        self._changed = trio.Event()
        self._costs_due = trio.Event()

    async def run(self, link: WatchLink) -> None:
        self._crew.assume_nothing_shown()
        self._mux.changed.listeners.add(self._wake)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._follow_costs)
                await self._follow_agents(link)
        finally:
            self._mux.changed.listeners.discard(self._wake)

    def _wake(self) -> None:
        self._changed.set()

    def _members(self) -> list[HudAgent]:
        members = []
        for monitor in self._monitors.by_pane.values():
            pane, conversation = monitor.pane, monitor.pane.record.conversation
            if (kind := pane.status.agent) and (pane.alive or pane.state == "error"):
                folder = conversation.folder if conversation else pane.record.folder
                context = self._contexts.get(pane.id)
                members.append(
                    HudAgent(pane.id, pane.name, kind, folder, pane.state, monitor.summary, context)
                )
        return members

    async def _follow_agents(self, link: WatchLink) -> None:
        reminded_at = trio.current_time()
        turns: set[tuple[str, bool]] = set()
        while True:
            self._changed = trio.Event()
            members = self._members()
            before, turns = turns, {(member.pane, member.state == "working") for member in members}
            states = {member.state for member in members}
            pause = BUSY_SECONDS if states & {"working", "blocked", "error"} else RESTING_SECONDS
            lines = self._crew.changes(members, self._costs)
            if is_due := trio.current_time() >= reminded_at + pause:
                lines += self._crew.reminders()
                reminded_at = trio.current_time()
            if turns - before or (is_due and "working" in states):
                self._costs_due.set()
            if lines:
                await link.write(*dict.fromkeys(lines))
            with trio.move_on_at(reminded_at + pause if members else math.inf):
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
