"""The server tells who is at the other end of a connection from its process, and not from its words."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import NamedTuple

from zerotui.agents import processes
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.tool_processes import TOOLS_AGENT, ToolProcesses
from zerotui.errors import UsageError
from zerotui.platform import process_marks, process_traits
from zerotui.platform.process_traits import Environment
from zerotui.protocol.wire import Message
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import ServerEnvironment

_LAUNCHERS = 2 if sys.platform == "win32" else 0  # with no exec, zerotui.exe and a venv's python.exe stay


class _Identity(NamedTuple):
    monitor: PaneMonitor | None = None
    agent: str | None = None
    agent_pid: int | None = None  # of the agent whose tool the caller is


def _is_sound(folder: str, variables: dict[str, str]) -> bool:
    texts = (folder, *variables, *variables.values())
    return os.path.isabs(folder) and all(isinstance(each, str) and "\0" not in each for each in texts)


def _outside_the_panes(agent_pid: int) -> _Identity:
    """Identify an agent that is in no pane. A later process with its id gets another key."""
    return _Identity(None, f"process {agent_pid} at {processes.start_time(agent_pid)}", agent_pid)


def _home_of(environment: Mapping[str, str]) -> str:
    return Caller("/", environment).path(environment.get("ZEROTUI_HOME") or "~")


def _started_with(agent_pid: int, monitor: PaneMonitor | None) -> Environment | None:
    """Return an agent's variables. One started by hand has its own, unless the system hides them."""
    is_own_program = (
        monitor is not None and monitor.pane.pty.pid == agent_pid and not monitor.pane.record.is_shell
    )
    if not is_own_program and (variables := processes.environment_of(agent_pid)):
        return Environment(variables, process_traits.of_process(agent_pid))
    if monitor and (variables := dict(monitor.pane.pty.environment)):
        return Environment(
            variables, monitor.pane.record.started_with() or process_traits.of_process(agent_pid)
        )
    return None


@dataclass(eq=False)
class CallerIdentifier:
    """This service finds the pane and agent, if any, that a calling process belongs to."""

    _pane_monitors: PaneMonitors
    _profiles: Profiles
    _tools: ToolProcesses
    _environment: ServerEnvironment

    def __post_init__(self) -> None:
        self._home = _home_of(self._environment)

    def identify(self, hello: Message, pid: int | None) -> Caller:
        match hello:
            case {"type": "hello", "cwd": str(folder), "env": dict(variables)} if _is_sound(
                folder, variables
            ):
                if pid is None:
                    return Caller(folder, variables)
                # Read now, since what it asks for may start after it has gone.
                environment = Environment(variables, process_traits.of_process(pid, hello.get("traits")))
                return self._caller(Caller(folder, environment, pid), pid, is_mcp=bool(hello.get("mcp")))
        raise UsageError('The first message must be a "hello" with "protocol", an absolute "cwd" and "env".')

    def check_outside_panes(self, caller: Caller) -> Caller:
        """Look for an agent outside the panes too. One that has another home is only testing this one."""
        if caller.agent or caller.pane or caller.pid is None:
            return caller
        for pid in processes.with_ancestors(caller.pid):
            is_agent = processes.agent_at(pid, self._profiles)
            if is_agent and _home_of(processes.environment_of(pid)) == self._home:
                return replace(caller, agent=_outside_the_panes(pid).agent)
        return caller

    def _caller(self, caller: Caller, pid: int, *, is_mcp: bool) -> Caller:
        if leader := self._tools.leader_of(pid):
            return replace(caller, agent=TOOLS_AGENT, agent_environment=self._tools.commands.get(leader))
        monitor, agent, agent_pid = (
            self._by_ancestry(pid)
            or self._by_mark(pid, caller.environment)
            or self._by_session(pid)
            or (self._by_starter(pid) if is_mcp else None)
            or _Identity()
        )
        own = _started_with(agent_pid, monitor) if agent_pid else None
        return replace(caller, pane=monitor.pane.id if monitor else None, agent=agent, agent_environment=own)

    def _live_monitors(self) -> list[PaneMonitor]:
        return [monitor for monitor in self._pane_monitors.by_pane.values() if monitor.pane.alive]

    def _by_ancestry(self, pid: int) -> _Identity | None:
        by_pid = {monitor.pane.pty.pid: monitor for monitor in self._live_monitors()}
        lineage = []
        for ancestor in processes.with_ancestors(pid) if by_pid else ():
            lineage.append(ancestor)
            if ancestor in by_pid:
                return self._in_pane(by_pid[ancestor], lineage)
        return None

    def _by_session(self, pid: int) -> _Identity | None:
        """Find the pane of a process whose parent has gone."""
        monitor = next((monitor for monitor in self._live_monitors() if monitor.pane.pty.holds(pid)), None)
        return self._in_pane(monitor, [pid]) if monitor else None

    def _by_mark(self, pid: int, environment: Mapping[str, str]) -> _Identity | None:
        """Identify a process that has detached itself from an agent, or from a pane in which one now runs."""
        if (mark := process_marks.find(pid, environment)) is None:
            return None
        lineage = [
            pid,
            *takewhile(lambda each: _has_mark(each, mark), islice(processes.with_ancestors(pid), 1, None)),
        ]
        found = self._owner_of(mark) if process_marks.has_agent(mark) else self._holder_of(mark, lineage[-1])
        # A detached agent acts for itself. Codex's shared daemon serves other panes than its starter's.
        if found and (agent_pid := self._outermost_agent(lineage)) and not self._by_session(pid):
            return _outside_the_panes(agent_pid)
        return found

    def _owner_of(self, mark: int) -> _Identity:
        if process_marks.stands_for(mark, "", TOOLS_AGENT):
            return _Identity(agent=TOOLS_AGENT)
        for name, monitor in self._pane_monitors.by_pane.items():
            record, agent = monitor.pane.record, monitor.agent if monitor.pane.alive else None
            for key in filter(None, (record.maker, agent.key if agent else None, record.driver)):
                if process_marks.stands_for(mark, name, key):
                    return _Identity(monitor, key, _process_of(monitor))
        return _Identity(agent=f"detached {mark:x}")  # its agent has gone, and that one's grants with it

    def _holder_of(self, mark: int, detached: int) -> _Identity | None:
        """Identify a process by a pane's own mark. What detached before an agent started is the person's."""
        # The server's own children, such as a task's check, have their caller's variables.
        if os.getpid() in processes.with_ancestors(detached):
            return None
        for monitor in self._live_monitors():
            if process_marks.stands_for(mark, monitor.pane.id, None):
                found = self._in_pane(
                    monitor, [each.pid for each in reversed(processes.with_descendants(monitor.pane.pty.pid))]
                )
                since = processes.start_time(found.agent_pid or monitor.job)
                return found if found.agent and processes.start_time(detached) >= since else None
        return None

    def _by_starter(self, pid: int) -> _Identity | None:
        """Identify an MCP server whose agent is in no pane."""
        for starter in islice(processes.with_ancestors(pid), 1, 2 + _LAUNCHERS):
            if processes.agent_at(starter, self._profiles):
                return _outside_the_panes(starter)
        return None

    def _in_pane(self, monitor: PaneMonitor, lineage: list[int]) -> _Identity:
        monitor.look()
        record = monitor.pane.record
        if monitor.agent:
            return _Identity(monitor, record.maker or monitor.agent.key, _process_of(monitor))
        # An agent need not have the keyboard: it may be a background job, or run under a script.
        found = self._outermost_agent(lineage)
        return _Identity(
            monitor, record.maker or record.driver or (f"{record.id}:{found}" if found else None), found
        )

    def _outermost_agent(self, lineage: list[int]) -> int | None:
        return next((pid for pid in reversed(lineage) if processes.agent_at(pid, self._profiles)), None)


def _process_of(monitor: PaneMonitor) -> int | None:
    """Return the pane's program if it was launched as an agent, or else the CLI under any wrapper."""
    if monitor.agent is None or not monitor.pane.alive:
        return None
    return monitor.pane.pty.pid if monitor.pane.record.agent else monitor.agent.pid


def _has_mark(pid: int, mark: int) -> bool:
    return process_marks.find(pid, processes.environment_of(pid)) == mark
