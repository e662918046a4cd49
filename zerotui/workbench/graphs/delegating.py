"""Tasks for other hosts. Each runs there as a graph of one task, so it carries on while the link is down."""

import secrets
import time
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import abridge, listing, without_controls
from zerotui.remote import importing
from zerotui.remote.calling import LostError
from zerotui.remote.importing import Entry
from zerotui.remote.peer import Peer, UnreachableError
from zerotui.remote.service import Hosts
from zerotui.workbench.graphs.graph import MAX_REPLY, UNDER_WAY, Errand, Graph, Report, Task


@dataclass(frozen=True)
class Berth:
    """An agent on another host that can take a task now."""

    errand: Errand
    pane: str  # its id, or a stand-in until it has been started
    name: str


class Wish:
    """``HOST:AGENT`` or ``HOST:WORKSPACE/AGENT``, looked up in that host's last survey."""

    def __init__(self, peer: Peer, words: str, own_workspace: str, is_kind: Callable[[str], bool]) -> None:
        if peer.is_visitor:
            raise ZerotuiError(
                f"{peer.name} has logged in here, so tasks cannot go to it. Run the graph there."
            )
        self.peer = peer
        self._workspace, _, self._agent = words.rpartition("/")
        self._own_workspace = own_workspace
        self._is_kind = not self._agent or is_kind(self._agent)

    def _place(self) -> tuple[str, list[Entry]]:
        """The workspace's name there, and the agents that are meant."""
        peer, prefix = self.peer, f"{self.peer.name}:"
        if not self._is_kind:
            pane = peer.pane("/".join(filter(None, (self._workspace, self._agent))))
            if pane["alive"] and not pane["agent"]:
                raise ZerotuiError(f"{prefix}{pane['name']} holds no agent. Start one, or name another pane.")
            return pane["workspace"].removeprefix(prefix), [pane]
        names = [each["name"].removeprefix(prefix) for each in peer.survey.workspaces]
        wanted = self._workspace or self._own_workspace
        if (name := next((each for each in names if each.casefold() == wanted.casefold()), None)) is None:
            raise ZerotuiError(
                f"{peer.name} has no workspace called {wanted!r}. Name one, as in "
                f"{prefix}WORKSPACE/{self._agent or 'AGENT'}. It has: {listing(names, 10) or 'none'}."
            )
        agents = (
            p for p in peer.survey.panes if p["workspace"] == prefix + name and p["alive"] and p["agent"]
        )
        return name, [pane for pane in agents if self._agent.lower() in ("", pane["agent"])]

    def check(self) -> None:
        if self.peer.has_survey and not (self._place()[1] or self._agent):
            raise ZerotuiError(f"No agent is open there. Name a CLI, as in {self.peer.name}:claude.")

    def berth(self, taken: Container[str], *, starts_its_own: bool) -> Berth | str:
        """Or else why there is none."""
        host = self.peer.name
        if self.peer.state != "up":
            return f"{host} (it is unreachable)"
        self.check()
        workspace, panes = self._place()

        def berth(agent: str, pane: str, name: str) -> Berth:
            return Berth(Errand(host, secrets.token_hex(12), workspace, agent), pane, f"{host}:{name}")

        if starts_its_own:
            return berth(self._agent, "", self._agent)
        if not panes:
            stand_in = f"{host}:{workspace}/{self._agent}"
            is_starting = stand_in in taken
            return (
                f"{stand_in} (it is starting)" if is_starting else berth(self._agent, stand_in, self._agent)
            )
        for pane in panes:
            if pane["state"] in ("idle", "done", "error") and not (pane["queued"] or pane["id"] in taken):
                return berth(pane["id"].partition(":")[2], pane["id"], pane["name"])
        return ", ".join(f"{host}:{pane['name']} (it is not free)" for pane in panes)


class Delegation:
    """Sees one task through, from whichever stage it is at."""

    def __init__(
        self,
        office: Office,
        graph: Graph,
        task: Task,
        caller: Caller,
        changed: Callable[[Task], Awaitable[None]],
    ) -> None:
        assert task.errand
        self._hosts, self._graph, self._task, self._errand = office.hosts, graph, task, task.errand
        self._caller, self._changed = caller, changed

    async def run(self) -> None:
        task = self._task
        await self._changed(task)  # the ticket is stored first, so that the host takes the task once
        try:
            await self._follow()
        except (ZerotuiError, ValueError) as error:
            task.stage, task.reason, task.finished = "failed", str(error), time.time()
            await self._changed(task)

    async def _follow(self) -> None:
        task, errand = self._task, self._errand
        if task.stage == "queued":
            await self._call(
                "task-take",
                name=f"{self._graph.name}: {task.key}",
                key=task.key,
                prompt=self._graph.message_for(task),
                workspace=errand.workspace,
                agent=errand.agent or None,
                worktree=task.worktree,
                check=task.check,
                limit=task.timeout,
            )
            task.stage = "sending"
        seen = None
        while task.stage in UNDER_WAY:
            report = importing.checked(Report, await self._call("task-follow", seen=seen))
            seen = [report.stage, report.reason]
            self._take(report)
            await self._changed(task)

    def _take(self, report: Report) -> None:
        task, host = self._task, self._errand.host
        task.stage = "sending" if report.stage in ("pending", "queued") else report.stage
        task.reason = importing.words(host, without_controls(report.reason))
        task.reply = report.reply and abridge(report.reply, MAX_REPLY)
        if report.pane:
            task.pane, task.pane_name = (importing.qualify(host, n) for n in (report.pane, report.pane_name))
            task.folder = importing.qualify(host, report.folder)
        now = time.time()
        task.started = None if report.seconds is None else now - report.seconds
        task.finished = None if task.stage in UNDER_WAY else now

    async def _call(self, verb: str, **arguments: Any) -> Any:
        """Each of these verbs can be repeated."""
        task, host = self._task, self._errand.host
        while True:
            with suppress(LostError, UnreachableError):
                return await _call_once(self._hosts, self._caller, self._errand, verb, **arguments)
            before, task.reason = task.reason, f"waits for {host}, which is unreachable"
            await self._changed(task)
            await _wait_for_link(self._hosts, host)
            task.reason = before
            await self._changed(task)


async def take_back(hosts: Hosts, caller: Caller, errand: Errand) -> None:
    """Have its host stop and forget a task, as soon as that can be reached."""
    with suppress(ZerotuiError):  # then it stays in that host's list, where a person can remove it
        while True:
            with suppress(LostError, UnreachableError):
                await _call_once(hosts, caller, errand, "task-drop")
                return
            await _wait_for_link(hosts, errand.host)


async def _call_once(hosts: Hosts, caller: Caller, errand: Errand, verb: str, /, **arguments: Any) -> Any:
    return await hosts.call_now(caller, hosts.find(errand.host), verb, ticket=errand.ticket, **arguments)


async def _wait_for_link(hosts: Hosts, host: str) -> None:
    """Or until that host has been removed."""
    while (peer := hosts.peers.get(host)) and peer.state != "up":
        await peer.changed.wait()
