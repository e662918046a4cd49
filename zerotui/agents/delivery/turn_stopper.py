"""This service stops an agent's turn for good, so that the CLI does not go on with it by itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from zerotui.agents.approvals import dialog_answers
from zerotui.agents.delivery.submission import Submission
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.evidence import ACTIVE
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import RefusedError
from zerotui.terminal.keyboard import encode_named

_KEY_SECONDS = 1.5  # opencode wants its second Esc within five
_PATIENCE_SECONDS = 20.0
_MOST_DIALOGS = 5


@dataclass(eq=False)
class TurnStopper:
    """A stopper brings an agent to rest with the CLI's own keys, and lets nothing in meanwhile."""

    _turns: Turns
    _delays: TurnDelays

    @asynccontextmanager
    async def stopped(self, monitor: PaneMonitor, agent: Agent) -> AsyncIterator[list[Turn]]:
        """Give the pane's unfinished turns, all paused. Those that the block leaves open go on."""
        pane = monitor.pane
        if pane.id in self._delays.stopping:
            raise RefusedError(f"{pane.name!r} is being stopped or handed over already.")
        self._delays.stopping.add(pane.id)
        try:
            with monitor.limits.unchanged():
                await self._stop(monitor, agent)
            yield self._turns.paused_in(pane.id)
        finally:
            self._delays.stopping.remove(pane.id)
            monitor.look()

    async def _stop(self, monitor: PaneMonitor, agent: Agent) -> None:
        pane = monitor.pane
        await monitor.until(lambda: agent.progress.evidence.source != "message", _PATIENCE_SECONDS)
        had_draft = bool(agent.reading and agent.reading.box and agent.reading.box.text)
        if follower := self._turns.current.get(pane.id):
            follower.is_being_stopped = True
        try:
            await _bring_to_rest(monitor, agent)
            await monitor.until(lambda: pane.id not in self._turns.current, _PATIENCE_SECONDS)
            if pane.id in self._turns.current:
                raise RefusedError(f"{pane.name!r} did not stop. Interrupt it in its pane, and try again.")
        finally:
            if follower:
                follower.is_being_stopped = False
        # Claude Code puts an interrupted prompt back in its box.
        if follower and not had_draft and agent.reading and agent.reading.box and agent.reading.box.text:
            await Submission(monitor, agent, "").take_back()
        pane.mark_seen()


async def _bring_to_rest(monitor: PaneMonitor, agent: Agent) -> None:
    pane = monitor.pane

    def is_at_rest() -> bool:
        return monitor.agent is not agent or not pane.alive or agent.latest.state not in ACTIVE

    for _ in range(_MOST_DIALOGS):
        if agent.latest.state == "blocked" and not is_at_rest():
            await dialog_answers.deny(monitor)
            await monitor.until(is_at_rest, _KEY_SECONDS)
    for key in agent.profile.interrupt:
        if not is_at_rest():
            pane.press(encode_named(key, pane.emulator.input_modes))
            await monitor.until(is_at_rest, _KEY_SECONDS)
