"""This module asks an agent, and collects the whole of its reply."""

import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from zerotui.agents import transcripts
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.transcripts import TranscriptTurn
from zerotui.agents.turns.output_capture import OutputAfterEcho, OutputCapture, capture_pane_output
from zerotui.errors import ZerotuiError
from zerotui.text.strings import letters, one_line

_RECORD_SECONDS = 5.0  # a hook or a transcript can lag behind the screen
_NO_RECORD_SECONDS = 1.0
_WIND_DOWN_SECONDS = 2.0  # from its last hook to its being at rest, which background jobs can put off
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 3.0  # the end of a turn, for an agent whose state cannot be told
_LAST_OUTPUT_SECONDS = 0.1
_TAIL = 40

# Awaited just before the message goes in, which an error prevents.
BeforeTyping = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class PaneReply:
    """A reply is the text that answers an ask, with where it was read."""

    text: str
    source: str
    exit_code: int | None = None


@dataclass(eq=False)
class AgentAsk:
    """An ask is a message whose reply is awaited.

    It keeps the agent's next message back until it has the reply, so that none is mixed up.
    """

    _monitor: PaneMonitor
    _agent: Agent
    message: PaneMessage
    _before_typing: BeforeTyping | None = None

    def __post_init__(self) -> None:
        self._pane = self._monitor.pane
        self._finished = trio.Event()
        self._capture: OutputCapture | OutputAfterEcho | None = None
        self._began = self._began_by_clock = 0.0

    async def put(self, delivery: DeliveryQueue) -> None:
        """Queue it. :meth:`answer` must follow."""
        await delivery.add(self._monitor, self.message, self._around_delivery)

    async def answer(self, delivery: DeliveryQueue) -> PaneReply | None:
        """Wait for the reply. Return None if the message did not go in; its status then says why."""
        message = self.message
        reply = None
        try:
            await delivery.follow(self._monitor, message, to_the_end=True)
            if message.status == "delivered":
                reply = await self._collect()
                await self._monitor.until(lambda: self._pane.state != "working", _WIND_DOWN_SECONDS)
            return reply
        finally:
            if self._capture and reply is None:
                self._agent.awaited_turn = 0
            self._finished.set()
            if message.status == "queued" and message.is_ask:
                with trio.CancelScope(shield=True):
                    await delivery.withdraw(message)

    def recall(self, began: float) -> None:
        """Take it over from an earlier server, which began to type it at that time of the clock."""
        self._began, self._began_by_clock = trio.current_time(), began
        self._capture = OutputAfterEcho(self._pane)

    async def has_gone_in(self) -> bool:
        """Return whether a recalled ask reached the agent."""
        is_active = self._pane.state in ("working", "blocked", "done") or self._hook_has_ended_turn()
        is_echoed = OutputAfterEcho(self._pane).following(self.message.whole, self._box_top()) is not None
        return is_active or is_echoed or bool(await trio.to_thread.run_sync(self._recorded_turns))

    async def late_answer(self) -> PaneReply:
        """Wait for the reply to a recalled ask that has gone in."""
        reply = await self._collect()
        self._pane.mark_seen()
        return reply

    @asynccontextmanager
    async def _around_delivery(self) -> AsyncIterator[None]:
        if self._before_typing:
            await self._before_typing()
        self._began, self._began_by_clock = trio.current_time(), time.time()
        with capture_pane_output(self._pane, self._box_top()) as self._capture:
            self._agent.awaited_turn = 0 if self._finished.is_set() else self._agent.progress.turns + 1
            yield
            await self._finished.wait()

    def _box_top(self) -> int | None:
        reading = self._agent.reading
        return reading.box.rows[0] if reading and reading.box else None

    async def _collect(self) -> PaneReply:
        agent = self._agent
        rested_at = 0.0
        while True:
            has_left = not self._pane.alive or self._monitor.agent is not agent
            is_reported_over = agent.latest.source == "report" and self._hook_has_ended_turn()
            if not (has_left or self._is_at_rest() or is_reported_over):
                rested_at = 0.0
                with trio.move_on_after(_QUIET_SECONDS if self.message.pushed else math.inf):
                    await self._monitor.changed.wait()
                continue
            rested_at = rested_at or trio.current_time()
            if reply := await self._reply(waited=trio.current_time() - rested_at, has_left=has_left):
                return reply
            await trio.sleep(_POLL_SECONDS)

    def _hook_has_ended_turn(self) -> bool:
        return self._agent.hooks.ending_since(self._began) is not None

    def _is_at_rest(self) -> bool:
        if self._agent.progress.state == "unknown":
            return self.message.pushed and trio.current_time() - self._pane.last_output > _QUIET_SECONDS
        return self._agent.progress.state in ("idle", "error")

    async def _reply(self, *, waited: float, has_left: bool) -> PaneReply | None:
        """Return the reply, or None if a better record of it may yet come."""
        agent, name = self._agent, self._pane.name
        hook = agent.hooks.ending_since(self._began)
        if agent.progress.state == "error" and self._pane.alive:
            raise self._failed(self._monitor.summary)
        if hook and hook.meaning == "reply" and hook.text is not None:
            return PaneReply(hook.text.strip("\n").rstrip(), "hook")
        turns = await trio.to_thread.run_sync(self._recorded_turns)
        turn = self._own_turn(turns)
        if turn and turn.error is not None:
            raise self._failed(turn.error)
        if turn and turn.reply is not None:
            agent.recorded_in = turn.session
            return PaneReply(turn.reply.strip("\n").rstrip(), "transcript")
        if has_left:
            raise ZerotuiError(f"{name!r} exited before it answered. See `zerotui read {self._pane.id}`.")
        if (hook and hook.meaning == "interrupted") or (turn and turn.interrupted):
            raise ZerotuiError(f"{name!r} was interrupted before it answered. Ask again.")
        # An agent that recorded the prompt would record a reply too.
        is_unanswered = turn is not None or (agent.hooks.prompted_since(self._began) and not hook)
        patience = _NO_RECORD_SECONDS if agent.profile.transcript else _LAST_OUTPUT_SECONDS
        if waited < (_RECORD_SECONDS if turns or is_unanswered else patience) or self._capture is None:
            return None
        if is_unanswered:
            raise ZerotuiError(f"{name!r} ended its turn with no reply. See `zerotui read {self._pane.id}`.")
        self._monitor.look()
        text = self._capture.text(self.message.whole, self._box_top())
        # Some report the end of a turn before they have printed it.
        is_printing = not text or trio.current_time() - self._pane.last_output < _LAST_OUTPUT_SECONDS
        return None if is_printing and waited < _WIND_DOWN_SECONDS else PaneReply(text, "screen")

    def _failed(self, error: str) -> ZerotuiError:
        return ZerotuiError(f"{self._pane.name!r} stopped with an error: {one_line(error)}")

    def _recorded_turns(self) -> list[TranscriptTurn]:
        agent = self._agent
        if (transcript := agent.profile.transcript) is None:
            return []
        files = [agent.hooks.transcript] if agent.hooks.transcript else []
        files = files or transcripts.files_of(agent.pid, transcript, self._began_by_clock)
        return transcripts.find_turns(transcript.format, files, self.message.whole, self._began_by_clock)

    def _own_turn(self, turns: list[TranscriptTurn]) -> TranscriptTurn | None:
        """Pick this agent's turn.

        Several agents may have had the same prompt. This one's reply ends as its screen does.
        """
        if len(turns) > 1:
            own_sessions = self._agent.recorded_in, self._agent.hooks.session
            known = [turn for turn in turns if turn.session in own_sessions]
            shown = letters("".join(self._pane.emulator.screen_lines()))
            turns = known or [turn for turn in turns if turn.reply and letters(turn.reply)[-_TAIL:] in shown]
            if not known and len(turns) > 1 and len({turn.reply for turn in turns}) == 1:
                return TranscriptTurn("", turns[0].reply)
        return turns[0] if len(turns) == 1 else None
