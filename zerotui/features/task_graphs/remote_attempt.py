"""This module runs tasks on other hosts.

Each runs there as a graph of one task, so it carries on while the link is down.
"""

import secrets
import time
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import dataclass

from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import MAX_REPLY, UNDER_WAY, GraphTask, RemoteAssignment, TaskGraph
from zerotui.features.task_graphs.schema import RemoteTaskReport
from zerotui.remote import sanitize
from zerotui.remote.peer import Peer, UnreachableError
from zerotui.remote.rpc_client import LinkLostError
from zerotui.remote.sanitize import SurveyRow
from zerotui.remote.service import Hosts
from zerotui.runtime.callers import Caller
from zerotui.text.strings import abridge, listing, without_controls


class RemoteAssignee:
    """A remote assignee is ``HOST:AGENT`` or ``HOST:WORKSPACE/AGENT``, found in that host's last survey."""

    def __init__(self, peer: Peer, words: str, own_workspace: str, is_kind: Callable[[str], bool]) -> None:
        if peer.is_visitor:
            raise ZerotuiError(
                f"{peer.name} has logged in here, so tasks cannot go to it. Run the graph there."
            )
        self.peer = peer
        self._workspace, _, self._agent = words.rpartition("/")
        self._own_workspace = own_workspace
        self._is_kind = not self._agent or is_kind(self._agent)

    def _look_up(self) -> tuple[str, list[SurveyRow]]:
        """Return the workspace's name there, and the agents that are meant."""
        peer = self.peer
        prefix = f"{peer.name}:"
        if not self._is_kind:
            pane = peer.pane("/".join(filter(None, (self._workspace, self._agent))))
            if pane["alive"] and not pane["agent"]:
                raise ZerotuiError(f"{prefix}{pane['name']} holds no agent. Start one, or name another pane.")
            return pane["workspace"].removeprefix(prefix), [pane]
        names = [each["name"].removeprefix(prefix) for each in peer.survey.workspaces]
        wanted = self._workspace or self._own_workspace
        name = next((each for each in names if each.casefold() == wanted.casefold()), None)
        if name is None:
            raise ZerotuiError(
                f"{peer.name} has no workspace called {wanted!r}. Name one, as in "
                f"{prefix}WORKSPACE/{self._agent or 'AGENT'}. It has: {listing(names, 10) or 'none'}."
            )
        agents = (
            p for p in peer.survey.panes if p["workspace"] == prefix + name and p["alive"] and p["agent"]
        )
        return name, [pane for pane in agents if self._agent.lower() in ("", pane["agent"])]

    def check(self) -> None:
        if self.peer.has_survey and not (self._look_up()[1] or self._agent):
            raise ZerotuiError(f"No agent is open there. Name a CLI, as in {self.peer.name}:claude.")

    def has_headroom(self) -> bool:
        """Return whether the host is up, and has an agent that is not limited, or could start one."""
        if self.peer.state != "up":
            return False
        panes = self._look_up()[1]
        return not panes or any(pane["state"] != "limited" for pane in panes)

    def assign(self, task: GraphTask, taken: Container[str]) -> list[str]:
        """Queue the task for an agent that is free, or else return why there is none."""
        host = self.peer.name
        if self.peer.state != "up":
            return [f"{host} (it is unreachable)"]
        self.check()
        workspace, panes = self._look_up()
        at_rest = (each for each in panes if each["state"] in ("idle", "done", "error"))
        agent = name = self._agent
        if task.worktree is not None:  # it starts an agent of its own
            pane_id = ""
        elif not panes:
            pane_id = f"{host}:{workspace}/{agent}"  # a stand-in, until it has been started
            if pane_id in taken:
                return [f"{pane_id} (it is starting)"]
        elif free := [each for each in at_rest if not each["queued"] and each["id"] not in taken]:
            pane_id = free[0]["id"]
            agent = pane_id.partition(":")[2]
            name = free[0]["name"]
        else:
            return [", ".join(f"{host}:{each['name']} (it is not free)" for each in panes)]
        assignment = RemoteAssignment(host, secrets.token_hex(12), workspace, agent)
        task.queue_for(pane_id, f"{host}:{name}", assignment)
        return []


@dataclass(eq=False)
class RemoteAttempt:
    """An attempt on another host sees one task through, from whichever stage it is at."""

    _hosts: Hosts
    _assignment: RemoteAssignment
    _graph: TaskGraph
    _task: GraphTask
    _caller: Caller
    _save: Callable[[GraphTask], Awaitable[None]]

    async def run(self) -> None:
        task = self._task
        await self._save(task)  # the ticket is stored first, so that the host takes the task once
        try:
            await self._follow()
        except (ZerotuiError, ValueError) as error:
            task.move_to("failed", str(error))
            task.finished = time.time()
            await self._save(task)

    async def _follow(self) -> None:
        task = self._task
        if task.stage == "queued":
            await self._call(
                "task-take",
                name=f"{self._graph.name}: {task.key}",
                key=task.key,
                prompt=self._graph.message_for(task),
                workspace=self._assignment.workspace,
                agent=self._assignment.agent or None,
                worktree=task.worktree,
                check=task.check,
                limit=task.timeout,
            )
            task.stage = "sending"
        seen = None
        while task.stage in UNDER_WAY:
            report = sanitize.checked(RemoteTaskReport, await self._call("task-follow", seen=seen))
            seen = [report["stage"], report["reason"]]
            self._apply(report)
            await self._save(task)

    def _apply(self, report: RemoteTaskReport) -> None:
        task = self._task
        host = self._assignment.host
        task.stage = "sending" if report["stage"] in ("pending", "queued") else report["stage"]
        task.reason = sanitize.qualify_text(host, without_controls(report["reason"]))
        task.reply = report["reply"] and abridge(report["reply"], MAX_REPLY)
        task.is_limited = report.get("is_limited", False)
        if report["pane"]:
            task.pane = sanitize.qualify(host, report["pane"])
            task.pane_name = sanitize.qualify(host, report["pane_name"])
            task.folder = sanitize.qualify(host, report["folder"])
        now = time.time()
        task.started = None if report["seconds"] is None else now - report["seconds"]
        task.finished = None if task.stage in UNDER_WAY else now

    async def _call(self, verb: str, **arguments: object) -> object:
        """Call a verb there, again after each loss of the link. Each of these can be repeated."""
        task = self._task
        host = self._assignment.host
        while True:
            with suppress(LinkLostError, UnreachableError):
                return await _call_once(self._hosts, self._caller, self._assignment, verb, **arguments)
            before = task.reason
            task.reason = f"waits for {host}, which is unreachable"
            await self._save(task)
            await _wait_for_link(self._hosts, host)
            task.reason = before
            await self._save(task)


async def drop_remote_task(hosts: Hosts, caller: Caller, assignment: RemoteAssignment) -> None:
    """Have its host stop and forget a task, as soon as that can be reached."""
    with suppress(ZerotuiError):  # then it stays in that host's list, where a person can remove it
        while True:
            with suppress(LinkLostError, UnreachableError):
                await _call_once(hosts, caller, assignment, "task-drop")
                return
            await _wait_for_link(hosts, assignment.host)


async def _call_once(
    hosts: Hosts, caller: Caller, assignment: RemoteAssignment, verb: str, /, **arguments: object
) -> object:
    return await hosts.call_now(
        caller, hosts.find(assignment.host), verb, ticket=assignment.ticket, **arguments
    )


async def _wait_for_link(hosts: Hosts, host: str) -> None:
    """Wait until the link is up, or that host has been removed."""
    while (peer := hosts.peers.get(host)) and peer.state != "up":
        await peer.changed.wait()
