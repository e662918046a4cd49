"""This connects agent CLIs to memory: their hooks open and close runs, and their tools act within one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from zerotui.agents import processes
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.profile import Profile, is_found
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.feature import TURN_TASK
from zerotui.features.memory.learning import tool_calls
from zerotui.features.memory.runs.run_lifecycle import AgentRun, RunLifecycle
from zerotui.runtime.callers import Caller
from zerotui.text.strings import replace_surrogates

_MAX_OPEN = 500


def _text(event: Mapping[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := event.get(name), str)), "")


def task_of(turn: Turn) -> str:
    return TURN_TASK + turn.id


@dataclass(eq=False)
class MemoryHooks:
    """Memory's hooks open a run at each prompt. It ends with its turn, or outside the panes at a hook."""

    _lifecycle: RunLifecycle
    _monitors: PaneMonitors
    _profiles: Profiles
    _turns: Turns
    _open: dict[tuple[int, str], AgentRun] = field(default_factory=dict)  # by the agent's process and session
    _turn_of: dict[str, Turn] = field(default_factory=dict)  # by the loop id of a run in a pane

    def _agent_of(self, caller: Caller) -> tuple[Profile, int] | None:
        """Return the nearest agent above the caller, and its process.

        One agent can run another, and it need not be in a pane.
        """
        monitor = self._monitors.of(caller)
        agent = monitor and monitor.agent
        for pid in processes.with_ancestors(caller.pid or 0):
            if agent and pid == agent.pid:
                break
            if found := processes.agent_at(pid, self._profiles):
                return found.profile, pid
        return (agent.profile, agent.pid) if agent else None

    def name_of(self, caller: Caller, otherwise: str) -> str:
        if not (monitor := self._monitors.of(caller)):
            found = self._agent_of(caller)
            return found[0].name if found else otherwise
        if monitor.agent:
            return monitor.agent.kind
        return monitor.pane.name if caller.agent else otherwise

    def loop_of(self, caller: Caller) -> str | None:
        """Return the loop id of the run that the caller's agent has open."""
        found = self._agent_of(caller)
        loops = (run.loop for (pid, _), run in reversed(self._open.items()) if found and pid == found[1])
        return next(loops, None)

    async def hear(self, caller: Caller, event: Mapping[str, Any]) -> str:
        """Return what to add to the agent's prompt. It never fails."""
        if not (found := self._agent_of(caller)):
            return ""
        profile, pid = found
        session = replace_surrogates(_text(event, "session_id"))
        meaning = profile.hooks.get(_text(event, "hook_event_name"))
        run = self._open.get((pid, session))
        if run and meaning == "working" and (call := tool_calls.from_hook(event)):
            run.tried.append(call)
        turn = await self._turn_in_pane(caller, pid) if meaning == "prompt" else None
        run = self._open.get((pid, session))
        if run and turn and self._turn_of.get(run.loop) is turn and turn.refusals:
            return ""  # the turn goes on after a limit
        if run and meaning in ("prompt", "reply", "interrupted", "error") and run.loop not in self._turn_of:
            # A new prompt ends a run that was left without a word, as Claude Code's is at Esc.
            error = (_text(event, "error") or True) if meaning == "error" else None
            reply = _text(event, "last_assistant_message", "prompt_response")
            self._close((pid, session), run, reply, error, is_interrupted=meaning == "interrupted")
        prompt = _text(event, "prompt")
        is_own = is_found(profile.background.own_prompt, prompt)
        if meaning != "prompt" or is_own or not (profile.takes_context and prompt.strip()):
            return ""
        folder = _text(event, "cwd")
        here = replace(caller, folder=folder) if os.path.isabs(folder) and "\0" not in folder else caller
        run = AgentRun(here, profile.name, prompt, session, task_of(turn) if turn else "")
        self._open[pid, session] = run
        if turn:
            self.follow(pid, run, turn)
        if len(self._open) > _MAX_OPEN:
            del self._open[next(iter(self._open))]
        with suppress(ZerotuiError):
            return (await self._lifecycle.before(run)).injection.text
        return ""

    def follow(self, pid: int, run: AgentRun, turn: Turn) -> None:
        """Have a run end with its turn, which may be over already."""
        key = pid, run.session
        self._open.setdefault(key, run)
        self._turn_of[run.loop] = turn
        if turn.ended is None:
            turn.listeners.append(partial(self._end_with, key, run))
        else:
            self._end_with(key, run, turn)

    def is_following(self, loop: str) -> bool:
        return loop in self._turn_of

    async def _turn_in_pane(self, caller: Caller, pid: int) -> Turn | None:
        """Return the turn that a prompt belongs to, if it is the prompt of a pane's own agent."""
        monitor = self._monitors.of(caller)
        return (
            await self._turns.of_latest_prompt(monitor)
            if monitor and monitor.agent and monitor.agent.pid == pid
            else None
        )

    def _end_with(self, key: tuple[int, str], run: AgentRun, turn: Turn) -> None:
        del self._turn_of[run.loop]
        reply = turn.reply if turn.outcome == "done" and turn.source != "screen" else ""
        error = (turn.reply or True) if turn.outcome == "error" else None
        self._close(key, run, reply, error, is_interrupted=turn.outcome == "interrupted")

    def _close(
        self,
        key: tuple[int, str],
        run: AgentRun,
        reply: str,
        error: str | bool | None,
        *,
        is_interrupted: bool,
    ) -> None:
        if self._open.get(key) is run:
            del self._open[key]
        signals = RunSignals.model_construct(
            response_summary=reply, user_interrupted=is_interrupted or None, session_error=error
        )
        self._lifecycle.memories.in_background("postflight", partial(self._lifecycle.after, run, signals))
