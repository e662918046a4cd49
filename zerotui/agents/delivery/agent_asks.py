"""This module asks an agent, and waits for the turn that the question begins."""

from dataclasses import dataclass

import trio

from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.outcomes import delivery_error
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError
from zerotui.text.strings import one_line


@dataclass(frozen=True)
class PaneReply:
    """A reply is the text that answers an ask, with where it was read."""

    text: str
    source: str
    exit_code: int | None = None


@dataclass(eq=False)
class AgentAsk:
    """An ask is a message whose reply is awaited, through any limit and any hand-over."""

    _delivery: DeliveryQueue
    _turns: Turns
    message: PaneMessage | None = None  # the latest. After a restart, only its turn may be known
    turn: Turn | None = None

    async def answer(self) -> PaneReply:
        """Wait for the reply, or raise why there is none."""
        try:
            turn = await self._ended_turn()
            while turn.successor:
                self.turn = None
                self.message = self._delivery.numbered(turn.successor)
                turn = await self._ended_turn()
            return _reply_of(turn)
        finally:
            if self.message and self.message.status == "queued" and self.message.is_ask:
                with trio.CancelScope(shield=True):
                    await self._delivery.withdraw(self.message)

    async def _ended_turn(self) -> Turn:
        message, turn = self.message, self.turn
        with self._turns.awaiting(turn.message if turn else message.number if message else 0):
            if message and not turn:
                await self._delivery.until_settled(message)
                if error := delivery_error(message.name, message.pane, message.status, message.reason):
                    raise error
                turn = self.turn = self._turns.of_message(message.number)
            if turn is None:
                raise ZerotuiError("Its turn has been lost track of. See `zerotui timeline`.")
            await turn.over.wait()
        return turn


def _reply_of(turn: Turn) -> PaneReply:
    if turn.outcome == "done":
        return PaneReply(turn.reply, turn.source)
    look = f"See `zerotui read {turn.pane}`."
    complaints = {
        "error": f"stopped with an error: {one_line(turn.reply)}",
        "rejected": f"did not take the prompt: {one_line(turn.reply)}",
        "given-up": "met a limit, and was not continued.",
        "interrupted": "was interrupted before it answered. Ask again.",
        "exited": f"exited before it answered. {look}",
    }
    raise ZerotuiError(
        f"{turn.name!r} {complaints.get(turn.outcome, f'ended its turn with no reply. {look}')}"
    )
