"""Telling who is at the other end of a connection, from its process and not from its words."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from zerotui.agents import processes
from zerotui.agents.catalog import Profiles
from zerotui.agents.roster import Roster
from zerotui.agents.watch import Watch
from zerotui.assistant.delegates import Delegates
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError
from zerotui.core.wire import Message

_LAUNCHERS = 2 if sys.platform == "win32" else 0  # with no exec, zerotui.exe and a venv's python.exe stay


def _is_c_string(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _key_of(pid: int) -> str:
    """For an agent outside the panes. A later process with its id gets another."""
    return f"process {pid} at {processes.start_time(pid)}"


def _home_of(environment: Mapping[str, str]) -> str:
    return Caller("/", environment).path(environment.get("ZEROTUI_HOME") or "~")


class Identities:
    def __init__(
        self, roster: Roster, profiles: Profiles, delegates: Delegates, environment: Mapping[str, str]
    ) -> None:
        self._home = _home_of(environment)
        self._delegates = delegates
        self._roster = roster
        self._profiles = profiles

    def identify(self, hello: Message, pid: int | None) -> Caller:
        match hello:
            case {"type": "hello", "cwd": str(folder), "env": dict(environment)} if os.path.isabs(
                folder
            ) and all(_is_c_string(each) for each in (folder, *environment, *environment.values())):
                if pid is None:
                    return Caller(folder, environment)
                if self._delegates.include(pid):
                    return Caller(folder, environment, pid, None, "the assistant's tools")
                watch, lineage = self._enclosing(pid)
                agent = self._agent_in(watch, lineage) if watch else self._agent_outside(hello, pid)
                return Caller(folder, environment, pid, watch.pane.id if watch else None, agent)
        raise UsageError('The first message must be a "hello" with "protocol", an absolute "cwd" and "env".')

    def more_closely(self, caller: Caller) -> Caller:
        """Also for an agent outside the panes. One that has another home is only testing this one."""
        if caller.agent or caller.pane or caller.pid is None:
            return caller
        for pid in (
            each for each in processes.lineage(caller.pid) if processes.agent_at(each, self._profiles)
        ):
            if _home_of(processes.environment_of(pid)) == self._home:
                return replace(caller, agent=_key_of(pid))
        return caller

    def _enclosing(self, pid: int) -> tuple[Watch | None, list[int]]:
        """Ancestry finds a process that left its session; the session finds one whose parent has gone."""
        by_pid = {watch.pane.pty.pid: watch for watch in self._roster.watches.values() if watch.pane.alive}
        lineage = []
        for ancestor in processes.lineage(pid) if by_pid else ():
            lineage.append(ancestor)
            if ancestor in by_pid:
                return by_pid[ancestor], lineage
        return next((watch for watch in by_pid.values() if watch.pane.pty.holds(pid)), None), lineage[:1]

    def _agent_in(self, watch: Watch, lineage: list[int]) -> str | None:
        watch.look()
        record = watch.pane.record
        if known := record.maker or (watch.agent and watch.agent.key) or record.driver:
            return known
        # An agent need not have the keyboard: it may be a background job, or run under a script.
        found = next((pid for pid in reversed(lineage) if processes.agent_at(pid, self._profiles)), None)
        return f"{record.id}:{found}" if found else None

    def _agent_outside(self, hello: Message, pid: int) -> str | None:
        """Codex's shared daemon starts MCP servers for agents in panes, and is itself in none."""
        for starter in islice(processes.lineage(pid), 1, 2 + _LAUNCHERS) if hello.get("mcp") else ():
            if processes.agent_at(starter, self._profiles):
                return _key_of(starter)
        return None
