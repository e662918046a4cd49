"""This service words the inbox's item for an agent that a limit has stopped, and acts on the answer."""

import math
import time
from dataclasses import dataclass

import trio

from zerotui.agents.delivery.agent_readiness import delay_for_agent
from zerotui.agents.delivery.turn_stopper import TurnStopper
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import RefusedError
from zerotui.mux.pane_record import UsageLimit
from zerotui.mux.service import Mux
from zerotui.protocol.wire import InboxItem, LimitOffer
from zerotui.text.redaction import redact
from zerotui.text.strings import abridge, clock_time, count

_SHOWN = 600


@dataclass(eq=False)
class LimitOffers:
    """This service offers to continue at the reset, to try now, to give a turn up, or to hand it over."""

    _turns: Turns
    _stopper: TurnStopper
    _holds: AccountHolds
    _mux: Mux

    def is_stopped(self, monitor: PaneMonitor) -> bool:
        """Return whether a limit is what the pane's agent waits on, now or for a person's word after it."""
        agent, limit = monitor.agent, monitor.limits.of(monitor.agent)
        if agent is None or limit is None or not monitor.pane.alive or limit.is_brief:
            return self._unseen_hold(monitor) is not None
        if limit.is_lifted:
            return not agent.is_in_turn and bool(self._undecided(monitor) or self._obstacle(monitor))
        return monitor.evidence.why == limit.reason

    def item(self, monitor: PaneMonitor) -> InboxItem | None:
        pane, agent = monitor.pane, monitor.agent
        if limit := self._unseen_hold(monitor):
            turns = []
        elif (limit := monitor.limits.of(agent)) and not (limit.is_dismissed or pane.record.successor):
            turns = self._turns.open_in(pane.id)
        else:
            return None
        dialog = agent.dialog if agent else None
        state = "its limit has ended" if limit.is_due and not _waits_by_itself(monitor) else limit.summary
        outlook, advice = self._outlook(monitor, limit, turns)
        lines = [f"{state[0].upper()}{state[1:]}. {advice}", "", f"It said: {limit.message}"]
        if turns and turns[0].prompt:
            lines.append(f"Its task: {abridge(redact(abridge(turns[0].prompt, 8 * _SHOWN)), _SHOWN)}")
        if not limit.is_due and limit.kind == "usage":  # a row says "limited" already, and has little room
            state = (
                f"until {clock_time(limit.resets_at)}"
                if limit.resets_at
                else f"next try {clock_time(limit.retry_at or 0)}"
            )
        offers: dict[LimitOffer, object] = {
            "approve": self._undecided(monitor) or limit.kind == "credit",
            "deny": turns or dialog,
            "continue": not (limit.is_due or limit.kind == "credit"),
            "handover": True,
        }
        return InboxItem(
            id=pane.id,
            kind="error" if limit.kind == "credit" else "limited",
            pane=pane.id,
            name=pane.name,
            since=limit.first_since,
            summary=f"{state}; {outlook}" if outlook else state,
            question="\n".join(lines),
            options=list(dialog.options) if dialog else [],
            approves_at=None,
            offers=[offer for offer, applies in offers.items() if applies],
        )

    def _outlook(self, monitor: PaneMonitor, limit: UsageLimit, turns: list[Turn]) -> tuple[str, str]:
        """Return what will happen, in a few words and in a sentence."""
        queued = monitor.pane.status.queued
        waiting = f", with {count(queued, 'queued message')}" if queued else ""
        when = "at the reset" if limit.resets_at else "once the limit ends"
        if limit.kind == "credit":
            return (
                "add some, then continue",
                "Its work waits until you have added credit, and said to continue.",
            )
        if _waits_by_itself(monitor):
            return f"it waits by itself{waiting}", "The CLI is waiting by itself, and is left alone."
        if self._undecided(monitor):
            question = "now" if limit.is_due else when
            return f"continue {question}?", f"Should the turn that you typed continue {question}?"
        if limit.is_lifted and (obstacle := self._obstacle(monitor)):
            return f"but {obstacle}", f"Its work cannot go on, since {obstacle}. See to that in its pane."
        if turns or queued:
            return f"goes on by itself{waiting}", f"Its work goes on by itself {when}."
        return "", "New prompts wait."

    def _unseen_hold(self, monitor: PaneMonitor) -> UsageLimit | None:
        """Return the limit that holds an agent's queue, if the agent that met it has left the inbox."""
        agent, pane = monitor.agent, monitor.pane
        is_waiting = pane.status.queued and pane.state in ("idle", "done") and not monitor.limits.of(agent)
        held = self._holds.on(agent.account) if agent and is_waiting else None
        is_gone = held is not None and (
            held[0].record.successor or not (held[0].alive and held[0].status.agent)
        )
        return held[1] if held and is_gone and not held[1].is_dismissed else None

    def _obstacle(self, monitor: PaneMonitor) -> str:
        """Return what keeps a paused turn from going on until a person acts, such as a draft."""
        agent, pane = monitor.agent, monitor.pane
        has_work = pane.status.queued or self._turns.paused_in(pane.id)
        if agent is None or pane.state not in ("idle", "done", "unknown") or not has_work:
            return ""
        delay = delay_for_agent(agent, pane.typed, trio.current_time())
        return delay.reason if delay and delay.until == math.inf else ""

    def _undecided(self, monitor: PaneMonitor) -> list[Turn]:
        turns = [] if _waits_by_itself(monitor) else self._turns.open_in(monitor.pane.id)
        return [turn for turn in turns if not turn.goes_on]

    def approve(self, monitor: PaneMonitor) -> None:
        """Have its turns continue at the reset. Spent credit has none, so they try at once."""
        for turn in self._turns.open_in(monitor.pane.id):
            turn.goes_on = True
            self._turns.save(turn)
        if (limit := monitor.limits.holding(monitor.agent)) and limit.retry_at is None:
            limit.retry_at = time.time()
            self._mux.changed.fire()

    async def try_now(self, monitor: PaneMonitor) -> None:
        """End the wait for the agent's limit, or for that of another on its account."""
        pane, agent = monitor.pane, monitor.agent
        if agent and _waits_by_itself(monitor) and monitor.limits.holding(agent):
            async with self._stopper.stopped(monitor, agent) as unfinished:
                for turn in unfinished:
                    turn.refusals += 1
        limit = monitor.limits.holding(agent)
        if not (limit or self._turns.paused_in(pane.id) or (agent and self._holds.on(agent.account))):
            raise RefusedError(f"No limit holds {pane.name!r}. It is {pane.state}.")
        if limit:
            limit.retry_at = time.time()
        elif agent:
            self._holds.note_headroom(agent.account, time.time())
        self.approve(monitor)
        monitor.look()

    async def deny(self, monitor: PaneMonitor) -> None:
        """Give its turns up. The queue still waits for the reset."""
        if agent := monitor.agent:
            async with self._stopper.stopped(monitor, agent) as unfinished:
                for turn in unfinished:
                    self._turns.end(turn, "given-up")
        if not monitor.pane.status.queued:
            self.dismiss(monitor)

    def dismiss(self, monitor: PaneMonitor) -> None:
        if limit := self._unseen_hold(monitor) or monitor.pane.record.limit:
            limit.is_dismissed = True
        for turn in self._turns.paused_in(monitor.pane.id):
            if not turn.goes_on:
                self._turns.end(turn, "given-up")
        monitor.pane.mark_seen()
        self._mux.changed.fire()


def _waits_by_itself(monitor: PaneMonitor) -> bool:
    sign = monitor.agent.limit_sign if monitor.agent else None
    return sign is not None and sign.response == "waits"
