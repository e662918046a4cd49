"""This module follows one turn to its end, by its agent's reports, hooks, transcript and screen."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

import trio

from zerotui.agents import transcripts
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.hook_history import HookEvent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.transcripts import TranscriptTurn
from zerotui.agents.turns import recorded_turn
from zerotui.agents.turns.output_capture import OutputAfterEcho, OutputCapture, capture_pane_output
from zerotui.agents.turns.record import Turn

_RECORD_SECONDS = 5.0  # a hook or a transcript can lag behind the screen
_NO_RECORD_SECONDS = 1.0
_WIND_DOWN_SECONDS = 2.0  # some report the end of a turn before they have printed it
_HELPERS_SECONDS = 2.5  # Claude Code is at rest for a second before it reads what a teammate has said
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 3.0  # the end of a turn, for an agent whose state cannot be told
_LAST_OUTPUT_SECONDS = 0.1


@dataclass(frozen=True)
class Ending:
    """An ending is how an agent came to rest, with its reply or error and where that was read."""

    outcome: Literal["done", "error", "interrupted", "rejected", "unanswered", "exited"]
    text: str = ""
    source: str = ""


class TurnFollower:
    """A follower waits until an agent has really finished a turn, and finds the best record of its reply."""

    def __init__(self, monitor: PaneMonitor, agent: Agent, turn: Turn, began: float | None = None) -> None:
        self.monitor = monitor
        self.agent = agent
        self.turn = turn
        self.began = trio.current_time() if began is None else began
        self.scope = trio.CancelScope()
        self.ends_by_quiet = False  # its message was pushed in, though the agent's state is unknown
        self.is_recalled = False  # it is followed only from its middle
        self.is_being_stopped = False  # by zerotui, which then decides what becomes of the turn
        self._pane = monitor.pane
        self._turns_before = agent.progress.turns
        self._reading_before = agent.reading
        self._recorded: TranscriptTurn | None = None
        self._has_candidates = False
        self._resources = ExitStack()
        self._output: OutputCapture | OutputAfterEcho = OutputAfterEcho(self._pane)

    def capture_output(self) -> None:
        """Keep what the agent prints from now on, in case it leaves no other record."""
        self._output = self._resources.enter_context(capture_pane_output(self._pane, self._box_top()))

    def close(self) -> None:
        self._resources.close()
        self.scope.cancel()

    @property
    def has_met_limit(self) -> bool:
        """Whether a limit has begun in this turn, and still holds."""
        limit = self._pane.record.limit
        return limit is not None and not limit.is_lifted and limit.since >= self.turn.sent_at

    @property
    def next_prompt(self) -> HookEvent | None:
        """The hook of a person's next prompt, if that has begun the next turn."""
        is_entered = self._pane.typed.entered_at > self.began
        return self.agent.hooks.prompt_after_ending(self.began) if is_entered else None

    @property
    def was_unnoticed(self) -> bool:
        """Whether it began and ended between two looks, so that the agent's state never told of it."""
        return self.agent.progress.turns == self._turns_before and not self.is_recalled

    @property
    def has_acted(self) -> bool | None:
        """Whether the agent has called a tool since the text went in, or None if nothing tells."""
        hooks, recorded = self.agent.hooks, self._recorded
        if hooks.worked_at >= self.began or (recorded and recorded.has_acted):
            return True
        is_all_known = hooks.first_prompt_since(self.began) or (recorded and recorded.error is not None)
        return False if is_all_known else None

    def take_prompt_from_hook(self) -> bool:
        """Give a turn that was typed by hand its prompt from a hook. Return whether that is news."""
        turn = self.turn
        hook = None if turn.is_exact or turn.refusals else self.agent.hooks.first_prompt_since(self.began)
        if hook is None or not hook.text:
            return False
        turn.prompt, turn.is_exact = transcripts.without_added_tags(hook.text).strip(), True
        turn.sender = self.agent.kind if hook.is_own else turn.sender
        return True

    async def has_gone_in(self) -> bool:
        """Return whether the text that an earlier server was typing reached the agent."""
        is_active = self._pane.state in ("working", "blocked", "done", "limited") or bool(self._hook())
        echo = OutputAfterEcho(self._pane).following(self.turn.sent, self._box_top())
        is_echoed = echo is not None and not self.turn.refusals  # or it may be that of the refused try
        return is_active or is_echoed or bool(await recorded_turn.candidates(self.turn, self.agent))

    async def wait(self) -> Ending:
        """Wait for the end. An agent that waits for a subagent, a dialog or a limit has not come to it."""
        rested_at = None
        while True:
            has_left = not self._pane.alive or self.monitor.agent is not self.agent
            is_overtaken = self._is_overtaken()
            if not (has_left or is_overtaken or self._is_at_rest()):
                rested_at = None
                with trio.move_on_after(_QUIET_SECONDS if self.ends_by_quiet else math.inf):
                    await self.monitor.changed.wait()
                continue
            rested_at = rested_at or trio.current_time()
            waited = math.inf if has_left or is_overtaken else trio.current_time() - rested_at
            if ending := await self._ending(waited, has_left=has_left):
                return ending
            await trio.sleep(_POLL_SECONDS)

    async def read_transcript(self) -> TranscriptTurn | None:
        """Find the turn in its transcript, and note what that adds to the record."""
        turn = self.turn
        found = await recorded_turn.candidates(turn, self.agent)
        self._has_candidates = bool(found)
        if own := recorded_turn.own_among(found, turn, self.agent, self._pane):
            self._recorded = own
            turn.transcript, turn.session = own.path, own.session
            self.agent.recorded_in = own.session or self.agent.recorded_in
            if not (turn.is_exact or turn.continuation) and own.prompt:
                turn.prompt, turn.is_exact = own.prompt, True
        return own

    def _hook(self) -> HookEvent | None:
        next_prompt = self.next_prompt
        return self.agent.hooks.ending_between(self.began, next_prompt.at if next_prompt else math.inf)

    def _box_top(self) -> int | None:
        reading = self.agent.reading
        return reading.box.rows[0] if reading and reading.box else None

    def _is_at_rest(self) -> bool:
        state = self.agent.progress.state
        if state == "unknown":
            return self.ends_by_quiet and trio.current_time() - self._pane.last_output > _QUIET_SECONDS
        return state in ("idle", "error")

    def _is_overtaken(self) -> bool:
        """Return whether a person's next prompt has begun a turn, with no rest to be seen between."""
        progress = self.agent.progress
        if self.next_prompt:
            return True
        has_ended_one = progress.turns != self._turns_before and progress.state == "working"
        return has_ended_one and self._pane.typed.entered_at > self.began

    def _is_wait_cancelled(self) -> bool:
        """Return whether a person has stopped the CLI's own wait for a reset, which it does not record."""
        is_cancelled = self._pane.typed.ends_with_cancel and self._pane.typed.at > self.began
        return is_cancelled and self.has_met_limit and self.monitor.limits.last_response == "waits"

    async def _ending(self, waited: float, *, has_left: bool) -> Ending | None:
        """Return the ending, or None if a better record of it may yet come."""
        agent, hook = self.agent, self._hook()
        if hook and hook.has_helpers and waited < _HELPERS_SECONDS:
            return None
        if self._is_wait_cancelled():
            return Ending("interrupted")
        has_failed = agent.progress.state == "error" and not has_left
        if hook and hook.awaits_helpers and not has_failed:  # its reply was only an interim one
            is_sure = has_left or waited > _NO_RECORD_SECONDS
            return Ending("exited" if has_left else "interrupted") if is_sure else None
        if hook and hook.meaning == "reply" and hook.text is not None and not has_failed:
            return Ending("done", _trimmed(hook.text), "hook")
        said = agent.error_text if has_failed else ""
        recorded = await self.read_transcript()
        if has_failed:
            if said := (recorded and recorded.error) or said or agent.error_text:
                return Ending("error", said)
            is_coming = agent.profile.transcript is not None and waited < _NO_RECORD_SECONDS
            return None if is_coming else Ending("error", "its turn failed")
        if recorded and recorded.error is not None:
            return Ending("error", recorded.error)
        if recorded and recorded.reply is not None:
            return Ending("done", _trimmed(recorded.reply), "transcript")
        if hook and hook.meaning == "error":
            return Ending("error", hook.text or "its turn failed")
        if has_left:
            return Ending("exited")
        if (hook and hook.meaning == "interrupted") or (recorded and recorded.interrupted):
            return Ending("interrupted")
        return self._ending_on_screen(waited, is_recorded=recorded is not None)

    def _ending_on_screen(self, waited: float, *, is_recorded: bool) -> Ending | None:
        agent, turn = self.agent, self.turn
        # An agent that recorded the prompt would record a reply too, unless that was its own command.
        is_prompted = agent.hooks.first_prompt_since(self.began) is not None and not self._hook()
        is_unanswered = is_prompted or (is_recorded and not turn.is_command)
        patience = _NO_RECORD_SECONDS if agent.profile.transcript else _LAST_OUTPUT_SECONDS
        if (is_unanswered or (self._has_candidates and not turn.is_command)) and agent.is_awaited:
            patience = _RECORD_SECONDS
        if turn.message and waited > _POLL_SECONDS and (reason := self._rejection()):
            return Ending("rejected", reason)
        if waited < patience:
            return None
        if is_unanswered:
            return Ending("unanswered")
        self.monitor.look()
        text = self._output.text(turn.sent, self._box_top())
        is_silent = not (text or turn.is_command)
        is_printing = is_silent or trio.current_time() - self._pane.last_output < _LAST_OUTPUT_SECONDS
        is_worth_waiting = is_printing and agent.is_awaited and waited < _WIND_DOWN_SECONDS
        return None if is_worth_waiting else Ending("done", text, "screen")

    def _rejection(self) -> str:
        """Return why a hook of the user's has turned the prompt down, if one has."""
        reading, before = self.agent.reading, self._reading_before
        if reading is None or (before and reading.screen.text == before.screen.text):
            return ""
        # Claude Code puts it back, and a long one pushes the reason off the screen.
        is_back = bool(reading.box and reading.box.text) and self._pane.typed.at < self.began
        is_sure = is_back and self.agent.profile.box.always_shown and not self.turn.is_command
        return reading.rejection_since(before) or (
            "it was put back in the input box, as when a hook blocks it" if is_sure else ""
        )


def _trimmed(reply: str) -> str:
    return reply.strip("\n").rstrip()
