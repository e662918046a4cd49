"""This module finds an agent for a task, and starts one or makes its worktree if need be."""

import os
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace

import trio

from zerotui.agents import processes
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.limits.accounts import Account, account_of
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.workspace_agents import agents_in, usual_agent
from zerotui.config.trust import git_for
from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import GraphTask, TaskGraph
from zerotui.features.task_graphs.remote_attempt import RemoteAssignee
from zerotui.features.worktrees import lifecycle
from zerotui.features.worktrees.settings import WorktreeSettings
from zerotui.git.checkouts import checkout_of
from zerotui.git.commands import Git
from zerotui.mux.pane_tree import unique_name
from zerotui.mux.service import Mux
from zerotui.remote.service import Hosts
from zerotui.runtime.callers import Caller
from zerotui.text.strings import listing


@dataclass(eq=False)
class AgentAssigner:
    """An assigner finds agents for one graph's tasks.

    A target is what a task or ``--agent`` names: a pane or a CLI, here or on another host.
    """

    _graph: TaskGraph
    _caller: Caller
    _mux: Mux
    _monitors: PaneMonitors
    _delivery: DeliveryQueue
    _delays: TurnDelays
    _holds: AccountHolds
    _profiles: Profiles
    _hosts: Hosts
    _launcher: Launcher
    _launched: set[tuple[str, str]] = field(default_factory=set)  # each one's CLI and folder

    def _local_targets(self, task: GraphTask) -> list[str]:
        return [target for target in self._all_targets(task) if not self._hosts.split(target)]

    def _all_targets(self, task: GraphTask) -> list[str]:
        """Return the targets that have headroom, or else all. Of a task's own list, only the first."""
        named = task.agents or self._graph.pool
        free = [each for each in named if len(named) > 1 and self._has_headroom(each, task)] or named
        return free[:1] if task.agents else free

    def _remote_targets(self, task: GraphTask) -> list[RemoteAssignee]:
        return list(filter(None, map(self._remote, self._all_targets(task))))

    def _remote(self, target: str) -> RemoteAssignee | None:
        workspace = self._mux.tree.workspace_around(self._graph.folder)
        name = workspace.name if workspace else os.path.basename(self._graph.folder)
        found = self._hosts.split(target)
        return RemoteAssignee(*found, name, self._is_kind) if found else None

    def _has_headroom(self, target: str, task: GraphTask) -> bool:
        try:
            if remote := self._remote(target):
                return remote.has_headroom()
            monitors = self._meant_by(target, task.folder or self._graph.folder)
        except ZerotuiError:  # such as a pane that has been closed
            return False
        if agents := [(each, each.agent) for each in monitors if each.agent]:
            return any(
                self._holds.has_headroom(agent.account) and not monitor.limits.holding(agent)
                for monitor, agent in agents
            )
        return self._is_kind(target) and self._holds.has_headroom(self._account_of_new(target.lower()))

    def _account_of_new(self, kind: str) -> Account:
        definition = self._launcher.definition(kind, self._caller.environment)
        profile = self._profiles.by_name.get(kind) or self._profiles.of_program(
            processes.program_of(definition.command)
        )
        added = {name: os.path.expanduser(value) for name, value in definition.env.items()}
        return account_of(profile.name if profile else kind, {**self._caller.environment, **added})

    def _is_kind(self, target: str) -> bool:
        definition = self._launcher.definitions(self._caller.environment).get(target.lower())
        return definition is not None and definition.agent

    def _named(self, target: str) -> PaneMonitor:
        tree = self._mux.tree
        workspace = tree.workspace_around(self._graph.folder)
        pane = tree.find(target, next(iter(workspace.pane_ids), None) if workspace else None)
        monitor = self._monitors.successor_of(self._monitors.by_pane[pane.id])
        pane = monitor.pane
        if not (monitor.agent or pane.record.agent or pane.is_paused):
            raise ZerotuiError(f"{pane.name!r} holds no agent. Start one there, or name another pane.")
        return monitor

    def _meant_by(self, target: str, folder: str) -> list[PaneMonitor]:
        """Return all the agents of a CLI's kind in a folder's workspace, or else the pane of that name."""
        if not self._is_kind(target):
            return [self._named(target)]
        local = agents_in(self._mux, self._monitors, folder)
        return [
            each for each in local if target.lower() in (each.pane.record.definition, each.pane.status.agent)
        ]

    def _candidates(self, task: GraphTask, folder: str) -> list[PaneMonitor]:
        """Return the agents here that could take it."""
        targets = self._local_targets(task)
        if task.worktree is not None:
            targets = [kind] if targets and (kind := self._kind_for(task)) else []
        if not targets:
            return agents_in(self._mux, self._monitors, folder)
        return [each for target in targets for each in self._meant_by(target, folder)]

    def _kind_for(self, task: GraphTask) -> str | None:
        """Return the CLI to start for it, if one can be."""
        targets = self._local_targets(task)
        kinds = [target.lower() for target in targets if self._is_kind(target)]
        if kinds or task.worktree is None:
            return next(iter(kinds), None)
        if targets:
            pane = self._named(targets[0]).pane
            kind = pane.record.definition or pane.status.agent or ""
        else:
            kind = usual_agent(self._mux, self._monitors, self._launcher, self._caller, self._graph.folder)
        if not self._is_kind(kind):
            raise ZerotuiError(
                "There is no agent CLI to start in its worktree. Name one from `zerotui clis`."
            )
        return kind

    def check(self, task: GraphTask) -> None:
        """Raise for what would certainly fail later."""
        if len(task.agents or self._graph.pool) > 1:
            for named in task.agents or self._graph.pool:
                self.check(replace(task, agent=named))
            return
        remote = self._remote_targets(task)
        for target in remote:
            target.check()
        if remote and not self._local_targets(task):
            return
        if task.worktree is not None:
            Git.around(self._graph.folder, self._caller.environment)
        if not (self._kind_for(task) or self._candidates(task, self._graph.folder)):
            raise ZerotuiError(
                f"No agent is open in {self._graph.folder}. Start one, or name a pane or CLI with --agent."
            )

    async def assign(self, task: GraphTask, taken: Container[str]) -> None:
        """Queue the task for an agent that is free just now, or else note on it why there is none."""
        reasons = []
        for target in self._hosts_to_try(task):
            reasons += target.assign(task, taken) if target else await self._assign_here(task, taken)
            if task.stage == "queued":
                return
        task.reason = f"waits for {listing(reasons) or 'an agent to be started'}"

    async def stand_in(
        self, task: GraphTask, limited: PaneMonitor, taken: Container[str]
    ) -> PaneMonitor | None:
        """Return a free agent for a limited task, of those that a person has named. It may start one."""
        for target in (each for each in task.agents or self._graph.pool if not self._hosts.split(each)):
            with suppress(ZerotuiError):  # such as a CLI that is not installed
                if not self._has_headroom(target, task):
                    continue
                local = agents_in(self._mux, self._monitors, task.folder)
                found = [
                    each
                    for each in self._meant_by(target, task.folder)
                    if each in local and each is not limited
                ]
                if (
                    not found
                    and self._is_kind(target)
                    and (target.lower(), task.folder) not in self._launched
                ):
                    self._launched.add((target.lower(), task.folder))
                    found = [await self._launch(target.lower(), task.folder)]
                if found:
                    return next((each for each in found if not self._why_not_free(each, taken)), None)
        return None

    def _hosts_to_try(self, task: GraphTask) -> list[RemoteAssignee | None]:
        """Return the hosts on which to look for an agent.

        None is this host, and comes first. Tasks with worktrees never wait, so hosts take turns.
        """
        targets: list[RemoteAssignee | None] = [*self._remote_targets(task)]
        if self._local_targets(task) or not targets:
            targets.insert(0, None)
        if task.worktree is None:
            return targets
        turn = [each for each in self._graph.tasks if each.worktree is not None].index(task)
        return [targets[turn % len(targets)]]

    async def _assign_here(self, task: GraphTask, taken: Container[str]) -> list[str]:
        folder = await self._folder_for(task)
        candidates = self._candidates(task, folder)
        if not candidates and (kind := self._kind_for(task)):
            # Only once, since one that keeps exiting would fill the workspace.
            if (kind, folder) in self._launched:
                raise ZerotuiError(f"{kind} has exited. See its pane.")
            self._launched.add((kind, folder))
            candidates = [await self._launch(kind, folder)]
        reasons = []
        for monitor in reversed(candidates):  # the one that the person last used comes last
            reason = self._why_not_free(monitor, taken)
            if not reason:
                own = self._mux.tree.tab_of(monitor.pane).workspace
                task.folder = folder if own is self._mux.tree.workspace_around(folder) else own.folder
                task.queue_for(monitor.pane.id, monitor.pane.name)
                return []
            reasons.append(f"{monitor.pane.name} ({reason})")
        return reasons

    def _why_not_free(self, monitor: PaneMonitor, taken: Container[str]) -> str:
        pane = monitor.pane
        if not (pane.alive and monitor.agent):
            return "it is starting" if pane.alive else "it is not running"
        if pane.record.successor:
            return "its work has been handed over"
        if pane.id in taken or self._delivery.queues.get(pane.id):
            return "it has another task"
        delay = self._delays.for_new_prompt(monitor, monitor.agent)
        return delay.reason if delay else ""

    async def _folder_for(self, task: GraphTask) -> str:
        if task.worktree is None:
            return self._graph.folder
        git = git_for(self._mux.config, self._caller, self._graph.folder, is_asked=True)
        workspace = self._mux.tree.workspace_around(task.folder or "/")
        if not (task.folder and workspace and workspace.git and workspace.git["branch"] == task.worktree):
            task.worktree = task.worktree or self._branch_for(task)
            with trio.CancelScope(shield=True):
                existing = await checkout_of(git, task.worktree)
                parent = self._mux.config.of(WorktreeSettings).worktree_folder
                checkout = existing or await lifecycle.add(git, task.worktree, None, parent)
                await lifecycle.open_workspace(self._mux, git, checkout)
            same = trio.Path(checkout.folder) / trio.Path(self._graph.folder).relative_to(git.folder)
            task.folder = str(same) if await same.is_dir() else checkout.folder
        return task.folder

    def _branch_for(self, task: GraphTask) -> str:
        """Return a branch that no other task has, since keys such as C++ and C# come to the same name."""
        name = lifecycle.branch_name(f"{self._graph.id} {task.key}")
        return unique_name(name, (each.worktree for each in self._graph.tasks if each.worktree))

    async def _launch(self, kind: str, folder: str) -> PaneMonitor:
        environment = self._caller.environment
        around = self._mux.tree.workspace_around(folder)
        program = self._launcher.choose(environment, kind, [])
        pane = await self._mux.open(program, folder, environment, place=around.folder if around else folder)
        return self._monitors.by_pane[pane.id]
