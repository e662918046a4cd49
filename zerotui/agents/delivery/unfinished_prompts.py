"""This service sees to prompts that were typed into an agent, and still did not get through."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents.delivery.messages import message_for
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.submission import Submission
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.turns.follower import TurnFollower
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError
from zerotui.runtime.supervisor import Supervisor

_SIGN_SECONDS = 5.0
_POLL_SECONDS = 0.2
_DRAFT_SECONDS = 1.0  # for which text must stay in the box before it counts as never entered


@dataclass(eq=False)
class UnfinishedPrompts:
    """This service finishes what a crash left half typed, and reports what an agent never acted on."""

    _turns: Turns
    _monitors: PaneMonitors
    _delivery: DeliveryQueue
    _delays: TurnDelays
    _supervisor: Supervisor

    def __post_init__(self) -> None:
        self._turns.finish_typing = _finish_typing
        self._turns.on_end.append(self._look_at)

    def _look_at(self, turn: Turn) -> None:
        if not turn.prompt:
            return
        if turn.outcome == "rejected":
            self._delays.clearing.append(turn.pane)  # at once, or the next message could be what is erased
            self._supervisor.start(f"prompt of {turn.id}", partial(self._clear_up, turn), restart=False)
        elif turn.refusals and turn.outcome in ("exited", "unanswered"):
            self._supervisor.start(f"prompt of {turn.id}", partial(self._report, turn), restart=False)

    async def _report(self, turn: Turn) -> None:
        if turn.is_ask:  # whose sender hears of it
            return
        message = message_for(turn if turn.message else await trio.to_thread.run_sync(turn.redacted))
        message.status = "failed"
        message.reason = turn.reply or "a limit stopped it, and its agent never answered"
        with suppress(ZerotuiError):
            await self._delivery.report_lost(message)

    async def _clear_up(self, turn: Turn) -> None:
        """Report a rejected prompt, and erase it if its CLI has put it back in the input box."""
        monitor = self._monitors.by_pane.get(turn.pane)
        try:
            await self._report(turn)
            if monitor and (agent := monitor.agent):
                monitor.pane.mark_seen()
                box = agent.reading.box if agent.reading else None
                if box and box.text and monitor.pane.typed.at < agent.submitted_at:
                    with suppress(ZerotuiError):
                        await Submission(monitor, agent, "").take_back()
        finally:
            self._delays.clearing.remove(turn.pane)
            if monitor:
                monitor.changed.fire()


async def _finish_typing(follower: TurnFollower) -> bool:
    """Return whether the text that the last server was typing has gone in.

    Only Enter may be missing. The text is never typed again.
    """
    monitor, agent, pane = follower.monitor, follower.agent, follower.monitor.pane
    began = trio.current_time()
    while True:
        waited = trio.current_time() - began
        box = agent.reading and agent.reading.box
        # The box was empty before, and nobody has typed since, so what it holds is that text.
        is_untouched = pane.typed.is_in_doubt or pane.typed.at < began
        is_left_in_box = box and box.text and pane.emulator.input_modes.bracketed_paste and is_untouched
        if not is_left_in_box and await follower.has_gone_in():
            return True
        if is_left_in_box and waited > _DRAFT_SECONDS:
            with suppress(ZerotuiError):
                await Submission(monitor, agent, follower.turn.sent).finish()
                return True
        if waited > _SIGN_SECONDS:
            return False
        await trio.sleep(_POLL_SECONDS)
