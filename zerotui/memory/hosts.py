"""Agent CLIs as memory's hosts: their hooks open and close runs, and their tools act within one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from zerotui.agents import processes
from zerotui.agents.catalog import Profiles
from zerotui.agents.profile import Profile
from zerotui.agents.roster import Roster
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import whole
from zerotui.memory import calls
from zerotui.memory.flights import Flights, Run
from zerotui.memory.requests import Signals

_MAX_OPEN = 500


def _text(event: Mapping[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := event.get(name), str)), "")


class Hosts:
    def __init__(self, flights: Flights, roster: Roster, profiles: Profiles) -> None:
        self._flights = flights
        self._roster = roster
        self._profiles = profiles
        self._open: dict[tuple[int, str], Run] = {}  # by the agent's process and its session

    def _agent_of(self, caller: Caller) -> tuple[Profile, int] | None:
        """The nearest, since one agent can run another. It need not be in a pane."""
        watch = self._roster.of(caller)
        agent = watch and watch.agent
        for pid in processes.lineage(caller.pid or 0):
            if agent and pid == agent.pid:
                break
            if found := processes.agent_at(pid, self._profiles):
                return found.profile, pid
        return (agent.profile, agent.pid) if agent else None

    def name_of(self, caller: Caller, otherwise: str) -> str:
        if watch := self._roster.of(caller):
            return watch.agent.kind if watch.agent else watch.pane.name if caller.agent else otherwise
        return found[0].name if (found := self._agent_of(caller)) else otherwise

    def loop_of(self, caller: Caller) -> str | None:
        """Of its agent's open run."""
        found = self._agent_of(caller)
        return next(
            (run.loop for (pid, _), run in reversed(self._open.items()) if found and pid == found[1]), None
        )

    async def hear(self, caller: Caller, event: Mapping[str, Any]) -> str:
        """Return what to add to the agent's prompt. It never fails."""
        if not (found := self._agent_of(caller)):
            return ""
        (profile, pid), session = found, whole(_text(event, "session_id"))
        meaning = profile.hooks.get(_text(event, "hook_event_name"))
        if (
            meaning == "working"
            and (run := self._open.get((pid, session)))
            and (call := calls.from_hook(event))
        ):
            run.tried.append(call)
        if meaning in ("prompt", "reply", "interrupted", "error") and (
            run := self._open.pop((pid, session), None)
        ):
            # A new prompt ends a run that was left without a word, as Claude Code's is at Esc.
            signals = Signals.model_construct(
                response_summary=_text(event, "last_assistant_message", "prompt_response"),
                user_interrupted=meaning == "interrupted" or None,
                session_error=(_text(event, "error") or True) if meaning == "error" else None,
            )
            self._flights.memories.behind("postflight", partial(self._flights.after, run, signals))
        if meaning != "prompt" or not (profile.takes_context and (prompt := _text(event, "prompt")).strip()):
            return ""
        folder = _text(event, "cwd")
        here = replace(caller, folder=folder) if os.path.isabs(folder) and "\0" not in folder else caller
        self._open[pid, session] = run = Run(here, profile.name, prompt, session)
        if len(self._open) > _MAX_OPEN:
            del self._open[next(iter(self._open))]
        with suppress(ZerotuiError):
            return (await self._flights.before(run)).injection.text
        return ""
