"""This module types a message into an agent, and opens the turn that it begins or carries on."""

from collections.abc import Awaitable, Callable

from zerotui.agents.delivery.continuation import continuation_of
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.submission import Submission
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError

TURN_IS_GONE = "its turn has gone on or ended"

# Awaited just before a message goes in, which an error prevents.
BeforeTyping = Callable[[], Awaitable[None]]


async def type_into(
    monitor: PaneMonitor, agent: Agent, message: PaneMessage, turns: Turns, before_typing: BeforeTyping | None
) -> None:
    agent.hops = message.hops
    if not message.submit:
        await Submission(monitor, agent, message.whole).enter(submit=False)
        return
    async with turns.sending(monitor, agent, _turn_for(monitor, agent, message, turns)) as follower:
        follower.ends_by_quiet = message.pushed
        if before_typing:
            await before_typing()
        submission = Submission(monitor, agent, message.whole)
        await submission.enter(submit=True)
        await submission.confirm()


def _turn_for(monitor: PaneMonitor, agent: Agent, message: PaneMessage, turns: Turns) -> Turn:
    if turn := turns.paused_numbered(message.continues):
        message.text = continuation_of(turn, agent)  # only now, since a person may have typed meanwhile
        turn.continuation = "" if message.text == turn.prompt else message.text
        return turn
    if message.continues:
        raise ZerotuiError(TURN_IS_GONE)
    turn = turns.new(monitor, agent)
    message.begin(turn)
    return turn
