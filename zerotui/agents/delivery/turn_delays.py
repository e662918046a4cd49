"""These rules hold an agent's prompts back for its turns, and for its own or its account's limits."""

from dataclasses import dataclass, field

import trio

from zerotui.agents.delivery.agent_readiness import Delay, delay_for_agent
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.turns.service import Turns

_LOOK_AGAIN_SECONDS = 0.5


@dataclass(eq=False)
class TurnDelays:
    """This service says why a prompt must wait, though its agent may look ready for one."""

    _turns: Turns
    _holds: AccountHolds
    stopping: set[str] = field(default_factory=set)  # the panes whose turns zerotui is stopping or moving
    clearing: list[str] = field(default_factory=list)  # a pane for each rejected prompt that is being seen to

    def for_limit(self, monitor: PaneMonitor, message: PaneMessage | None = None) -> Delay | None:
        """Return the delay that a limit causes. A person can push a message past that."""
        agent, limit = monitor.agent, monitor.pane.record.limit
        if message and (message.pushed or not message.is_for_agent):
            return None
        if limit and not limit.is_lifted and (agent is None or monitor.limits.of(agent)):
            return Delay(limit.reason)
        if message and message.continues:
            return None
        if any(turn.goes_on for turn in self._turns.paused_in(monitor.pane.id)):
            return Delay("it first carries on with what a limit stopped")
        if agent and (held := self._holds.on(agent.account, may_try=monitor.limits.of(agent) is not None)):
            pane, limit = held
            return Delay(f"it shares an account with {pane.name}: {limit.summary}")
        return None

    def for_turn(self, monitor: PaneMonitor, agent: Agent, *, pushed: bool = False) -> Delay | None:
        """Return the delay until the last turn is on record, since it may yet prove to have met a limit."""
        if monitor.pane.id in self.stopping:
            return Delay("its turn is being stopped")
        if monitor.pane.id in self.clearing:
            return Delay("a rejected prompt is being erased", trio.current_time() + _LOOK_AGAIN_SECONDS)
        is_past_telling = pushed and agent.progress.state == "unknown" and not agent.is_awaited
        if monitor.pane.id not in self._turns.current or is_past_telling:
            return None
        if agent.progress.state == "unknown":
            return Delay("it has yet to answer the last message")
        return Delay("it is finishing its turn", trio.current_time() + _LOOK_AGAIN_SECONDS)

    def for_new_prompt(self, monitor: PaneMonitor, agent: Agent) -> Delay | None:
        """Return why the agent could not take an ordinary prompt just now, whatever is queued."""
        return (
            self.for_limit(monitor)
            or delay_for_agent(agent, monitor.pane.typed, trio.current_time())
            or self.for_turn(monitor, agent)
        )
