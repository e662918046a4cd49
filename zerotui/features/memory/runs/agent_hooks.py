"""This connects agent CLIs to memory: their hooks open and close runs, and their tools act within one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from zerotui.agents import processes
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.profile import Profile
from zerotui.agents.profile_loader import Profiles
from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.learning import tool_calls
from zerotui.features.memory.runs.run_lifecycle import AgentRun, RunLifecycle
from zerotui.runtime.callers import Caller
from zerotui.text.strings import replace_surrogates

_MAX_OPEN = 500


def _text(event: Mapping[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := event.get(name), str)), "")


@dataclass(eq=False)
class MemoryHooks:
    """Memory's hooks keep track of each agent's open run, from the events that its CLI sends."""

    _lifecycle: RunLifecycle
    _monitors: PaneMonitors
    _profiles: Profiles
    _open: dict[tuple[int, str], AgentRun] = field(default_factory=dict)  # by the agent's process and session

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
        if run and meaning in ("prompt", "reply", "interrupted", "error"):
            del self._open[pid, session]
            # A new prompt ends a run that was left without a word, as Claude Code's is at Esc.
            signals = RunSignals.model_construct(
                response_summary=_text(event, "last_assistant_message", "prompt_response"),
                user_interrupted=meaning == "interrupted" or None,
                session_error=(_text(event, "error") or True) if meaning == "error" else None,
            )
            self._lifecycle.memories.in_background("postflight", partial(self._lifecycle.after, run, signals))
        prompt = _text(event, "prompt")
        if meaning != "prompt" or not (profile.takes_context and prompt.strip()):
            return ""
        folder = _text(event, "cwd")
        here = replace(caller, folder=folder) if os.path.isabs(folder) and "\0" not in folder else caller
        self._open[pid, session] = run = AgentRun(here, profile.name, prompt, session)
        if len(self._open) > _MAX_OPEN:
            del self._open[next(iter(self._open))]
        with suppress(ZerotuiError):
            return (await self._lifecycle.before(run)).injection.text
        return ""
