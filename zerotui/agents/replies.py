"""Asking an agent, and collecting the whole of its reply."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from zerotui.agents import transcripts
from zerotui.agents.agent import Agent
from zerotui.agents.messages import Message
from zerotui.agents.post import Post
from zerotui.agents.printout import AfterEcho, Printout, printout_of
from zerotui.agents.transcripts import Turn
from zerotui.agents.watch import Watch
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import letters, one_line

_RECORD_SECONDS = 5.0  # a hook or a transcript can lag behind the screen
_NO_RECORD_SECONDS = 1.0
_WIND_DOWN_SECONDS = 2.0  # from its last hook to its being at rest, which background jobs can put off
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 3.0  # the end of a turn, for an agent whose state cannot be told
_LAST_OUTPUT_SECONDS = 0.1
_TAIL = 40


# Awaited just before the message goes in, which an error prevents.
Entering = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Reply:
    text: str
    source: str
    exit_code: int | None = None


class Question:
    """One ask. It keeps the agent's next message back until it has the reply, so none is mixed up."""

    def __init__(
        self, watch: Watch, agent: Agent, message: Message, entering: Entering | None = None
    ) -> None:
        self._entering = entering
        self._watch, self._pane, self._agent, self.message = watch, watch.pane, agent, message
        self._over = trio.Event()
        self._printout: Printout | AfterEcho | None = None
        self._began = self._began_by_clock = 0.0

    async def put(self, post: Post) -> None:
        """Queue it. :meth:`answer` must follow."""
        await post.add(self._watch, self.message, self._escort)

    async def answer(self, post: Post) -> Reply | None:
        """None means that the message did not go in. It says why."""
        message, reply = self.message, None
        try:
            await post.follow(self._watch, message, to_the_end=True)
            if message.status != "delivered":
                return None
            reply = await self._collect()
            with trio.move_on_after(_WIND_DOWN_SECONDS):
                while self._pane.state == "working":
                    await self._watch.changed.wait()
            return reply
        finally:
            if self._printout and reply is None:
                self._agent.awaited_turn = 0
            self._over.set()
            if message.status == "queued" and message.is_ask:
                with trio.CancelScope(shield=True):
                    await post.withdraw(message)

    def recall(self, began: float) -> None:
        """Take it over from an earlier server, which began to type it at that time of the clock."""
        self._began, self._began_by_clock = trio.current_time(), began
        self._printout = AfterEcho(self._pane)

    async def has_gone_in(self) -> bool:
        """For one that is recalled."""
        is_active = self._pane.state in ("working", "blocked", "done") or self._ending()
        is_echoed = AfterEcho(self._pane).following(self.message.whole, self._box_top()) is not None
        return is_active or is_echoed or bool(await trio.to_thread.run_sync(self._recorded_turns))

    async def late_answer(self) -> Reply:
        """For one that is recalled, and has gone in."""
        reply = await self._collect()
        self._pane.mark_seen()
        return reply

    @asynccontextmanager
    async def _escort(self) -> AsyncIterator[None]:
        if self._entering:
            await self._entering()
        self._began, self._began_by_clock = trio.current_time(), time.time()
        with printout_of(self._pane, self._box_top()) as self._printout:
            self._agent.awaited_turn = 0 if self._over.is_set() else self._agent.progress.turns + 1
            yield
            await self._over.wait()

    def _box_top(self) -> int | None:
        reading = self._agent.reading
        return reading.box.rows[0] if reading and reading.box else None

    async def _collect(self) -> Reply:
        agent, rested_at = self._agent, 0.0
        while True:
            has_left = not self._pane.alive or self._watch.agent is not agent
            if not (has_left or self._is_at_rest() or (self._ending() and agent.latest.source == "report")):
                rested_at = 0.0
                await self._wait_for_change()
                continue
            rested_at = rested_at or trio.current_time()
            if reply := await self._reply(waited=trio.current_time() - rested_at, has_left=has_left):
                return reply
            await trio.sleep(_POLL_SECONDS)

    def _ending(self) -> bool:
        return self._agent.hooks.ending_since(self._began) is not None

    def _is_at_rest(self) -> bool:
        state, quiet = self._agent.progress.state, trio.current_time() - self._pane.last_output
        return state in ("idle", "error") or (
            state == "unknown" and self.message.pushed and quiet > _QUIET_SECONDS
        )

    async def _wait_for_change(self) -> None:
        with trio.move_on_after(_QUIET_SECONDS) if self.message.pushed else trio.CancelScope():
            await self._watch.changed.wait()

    async def _reply(self, *, waited: float, has_left: bool) -> Reply | None:
        """None means that a better record may yet come."""
        agent, name = self._agent, self._pane.name
        hook = agent.hooks.ending_since(self._began)
        if agent.progress.state == "error" and self._pane.alive:
            raise self._failed(self._watch.summary)
        if hook and hook.meaning == "reply" and hook.text is not None:
            return Reply(hook.text.strip("\n").rstrip(), "hook")
        turns = await trio.to_thread.run_sync(self._recorded_turns)
        turn = self._own_turn(turns)
        if turn and turn.error is not None:
            raise self._failed(turn.error)
        if turn and turn.reply is not None:
            agent.recorded_in = turn.session
            return Reply(turn.reply.strip("\n").rstrip(), "transcript")
        if has_left:
            raise ZerotuiError(f"{name!r} exited before it answered. See `zerotui read {self._pane.id}`.")
        if (hook and hook.meaning == "interrupted") or (turn and turn.interrupted):
            raise ZerotuiError(f"{name!r} was interrupted before it answered. Ask again.")
        # An agent that recorded the prompt would record a reply too.
        is_unanswered = turn is not None or (agent.hooks.prompted_since(self._began) and not hook)
        patience = _NO_RECORD_SECONDS if agent.profile.transcript else _LAST_OUTPUT_SECONDS
        if waited < (_RECORD_SECONDS if turns or is_unanswered else patience) or self._printout is None:
            return None
        if is_unanswered:
            raise ZerotuiError(f"{name!r} ended its turn with no reply. See `zerotui read {self._pane.id}`.")
        self._watch.look()
        text = self._printout.text(self.message.whole, self._box_top())
        # Some report the end of a turn before they have printed it.
        is_printing = not text or trio.current_time() - self._pane.last_output < _LAST_OUTPUT_SECONDS
        return None if is_printing and waited < _WIND_DOWN_SECONDS else Reply(text, "screen")

    def _failed(self, error: str) -> ZerotuiError:
        return ZerotuiError(f"{self._pane.name!r} stopped with an error: {one_line(error)}")

    def _recorded_turns(self) -> list[Turn]:
        agent = self._agent
        if (transcript := agent.profile.transcript) is None:
            return []
        files = [agent.hooks.transcript] if agent.hooks.transcript else []
        files = files or transcripts.files_of(agent.pid, transcript, self._began_by_clock)
        return transcripts.find_turns(transcript.format, files, self.message.whole, self._began_by_clock)

    def _own_turn(self, turns: list[Turn]) -> Turn | None:
        """Several agents may have had the same prompt. This one's reply ends as its screen does."""
        if len(turns) > 1:
            known = [
                turn for turn in turns if turn.session in (self._agent.recorded_in, self._agent.hooks.session)
            ]
            shown = letters("".join(self._pane.emulator.screen_lines()))
            turns = known or [turn for turn in turns if turn.reply and letters(turn.reply)[-_TAIL:] in shown]
            if not known and len({turn.reply for turn in turns}) == 1 < len(turns):
                return Turn("", turns[0].reply)
        return turns[0] if len(turns) == 1 else None
