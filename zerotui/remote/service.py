"""This service knows every other host: those that it logs in to, and those that log in here."""

import itertools
import logging
import platform
import re
import secrets
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from zerotui import __version__
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery.outcomes import delivery_error
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.config.setting_types import HostSettings
from zerotui.errors import RefusedError, UsageError
from zerotui.mux import rerun_variables
from zerotui.mux.pane_tree import unique_name
from zerotui.mux.viewer import Viewer
from zerotui.platform.user_files import write_whole
from zerotui.protocol.transport import Channel
from zerotui.protocol.wire import LinkState, Message
from zerotui.remote import dialer, ssh
from zerotui.remote.connection import HostConnection
from zerotui.remote.local_services import LocalServices, VerbRunner
from zerotui.remote.outbox import Outbox
from zerotui.remote.peer import Peer
from zerotui.remote.remote_views import RemoteView
from zerotui.remote.rpc_client import BRIEF_SECONDS, RpcRequest, call_host
from zerotui.remote.schema import HostChanged, VerbArguments, VerbResult
from zerotui.runtime.callers import Caller, Origin
from zerotui.runtime.services import ServerEnvironment
from zerotui.runtime.supervisor import Task
from zerotui.text.strings import listing

log = logging.getLogger(__name__)


class Hosts:
    """This keeps a connection to each host, and lets features and UIs call them."""

    def __init__(
        self, local: LocalServices, permissions: Permissions, config: Config, environment: ServerEnvironment
    ) -> None:
        self.peers: dict[str, Peer] = {}
        self.outbox = Outbox(local.store, local.delivery, local.supervisor, self.peers.get)
        self.remote_views: dict[Viewer, RemoteView] = {}
        # Of whoever last asked to connect, since ssh needs a login's.
        self.environment: Mapping[str, str] = environment
        self._local = local
        self._permissions = permissions
        self.config = config
        self._connections: dict[Peer, HostConnection] = {}
        self._dialled: dict[str, tuple[HostSettings, Task]] = {}
        self._visitors: dict[tuple[str, str], Peer] = {}
        self._published_states: dict[Peer, LinkState] = {}
        self._numbers = itertools.count(1)

    async def start(self, verbs: VerbRunner) -> None:
        self._local.verbs = verbs
        await self.apply_settings()
        self._local.supervisor.start("hosts", self._follow_settings)

    # Finding them

    def added(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if not peer.is_visitor]

    def find(self, name: str) -> Peer:
        if peer := self.peers.get(name.lower()):
            return peer
        known = listing(list(self.peers), 20)
        hint = f"Hosts: {known}." if known else "See `zerotui host add`."
        raise UsageError(f"No host is called {name!r}. {hint}")

    def split(self, target: str) -> tuple[Peer, str] | None:
        """Return the host in HOST:TARGET, and the rest. A colon after any other word is part of a name."""
        name, colon, rest = target.partition(":")
        is_drive = sys.platform == "win32" and len(name) == 1 and rest.startswith(("/", "\\"))
        peer = self.peers.get(name.lower())
        return (peer, rest) if colon and peer and not is_drive else None

    # Calling them

    def _origin_of(self, caller: Caller) -> Origin:
        monitor = self._local.pane_monitors.of(caller)
        is_agent = monitor is not None and monitor.agent is not None
        name = self._permissions.name_of(caller)
        return Origin(name, caller.pane, self._permissions.next_hop(caller), is_agent)

    def request(self, caller: Caller, verb: str, arguments: VerbArguments) -> RpcRequest:
        return RpcRequest(verb, arguments, self._origin_of(caller), caller.agent)

    async def send(
        self, caller: Caller, peer: Peer, target: str, *, wait: bool, may_answer: bool, **arguments: Any
    ) -> dict[str, str]:
        """Send as `send` does, but ``wait`` lasts only until that host has the message."""
        peer.check_allowed()
        self._permissions.count_message(caller)
        origin = replace(self._origin_of(caller), may_answer=may_answer)
        return await self.outbox.send(peer, target, arguments, origin, caller.agent, wait=wait)

    async def tell(
        self, caller: Caller, peer: Peer, target: str, text: str, *, plain: bool = False
    ) -> dict[str, str]:
        """Send a feature's text, which answers no prompt. Raise unless it is queued or delivered."""
        sent = await self.send(caller, peer, target, wait=False, may_answer=False, text=text, plain=plain)
        failure = delivery_error(sent.get("name", ""), sent["id"], sent["status"], sent.get("reason", ""))
        if failure:
            raise failure
        return sent

    async def call_now(self, caller: Caller, peer: Peer, verb: str, /, **arguments: Any) -> VerbResult:
        """Run a verb there if the link is up, for a caller that waits for the link by itself."""
        if peer.state != "up":
            raise peer.unreachable()
        return await call_host(peer, self.request(caller, verb, arguments))

    async def run(self, caller: Caller, peer: Peer, verb: str, /, **arguments: Any) -> VerbResult:
        """Run a verb there for a feature here. The result's ids are as that host gave them."""
        if not await peer.reach():
            raise peer.unreachable()
        return await call_host(peer, self.request(caller, verb, arguments), BRIEF_SECONDS)

    # UIs

    def open_remote_view(self, viewer: Viewer) -> RemoteView:
        remote_view = RemoteView(next(self._numbers), viewer, self._local, self.added)
        self.remote_views[viewer] = viewer.other_hosts = remote_view
        return remote_view

    def close_remote_view(self, viewer: Viewer) -> None:
        if remote_view := self.remote_views.pop(viewer, None):
            remote_view.end()

    def remote_view_for(self, caller: Caller) -> RemoteView | None:
        viewer = self._local.viewers.acting_for(caller)
        return self.remote_views.get(viewer) if viewer else None

    def _remote_view_numbered(self, number: int) -> RemoteView | None:
        return next((each for each in self.remote_views.values() if each.number == number), None)

    def _changed(self, peer: Peer) -> None:
        self.outbox.changed.fire()
        if peer.is_visitor:
            return
        for remote_view in self.remote_views.values():
            remote_view.follow(peer)
        if not peer.is_removed and self._published_states.get(peer) != peer.state:
            self._published_states[peer] = peer.state
            reason = peer.describe()["reason"]
            log.info("Host %s is %s. %s", peer.name, peer.state, reason)
            self._local.bus.publish(HostChanged(peer.name, peer.state, reason))

    # Links

    @cached_property
    def _machine(self) -> str:
        """Return the id that ties grants and receipts to this home, whatever others call it."""
        path = self._local.mux.paths.state_folder / "machine-id"
        with suppress(OSError, ValueError):
            if known := path.read_text().strip():
                return known
        made = secrets.token_hex(8)
        with suppress(OSError):
            write_whole(path, made.encode())
        return made

    def _greeting(self, peer: Peer) -> Message:
        return {
            "type": "link",
            "machine": self._machine,
            "instance": self._local.instance,
            "version": __version__,
            "name": self.config.settings.machine_name or platform.node().partition(".")[0],
            "alias": peer.name,
        }

    def use_login(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self._local.mux.ssh_agent.follow(environment)

    def ssh_environment(self) -> dict[str, str]:
        return {**self.environment, **self._local.mux.ssh_agent.for_pane(self.environment)}

    def _add(self, name: str, *, is_visitor: bool) -> Peer:
        peer = self.peers[name] = Peer(name, self._changed, is_visitor=is_visitor)
        self._connections[peer] = HostConnection(peer, self._local, self._remote_view_numbered)
        return peer

    async def welcome(self, channel: Channel, caller: Caller, theirs: Message) -> None:
        """Serve a host that has logged in here, until it leaves."""
        if caller.agent:
            raise RefusedError("Agents may not link hosts, since a link has the rights of a person.")
        if theirs.get("instance") == self._local.instance:
            raise RefusedError("That is this very zerotui. Name another machine, or another user there.")
        key = str(theirs.get("machine")), str(theirs.get("alias"))
        if (peer := self._visitors.get(key)) is None or peer.is_removed:
            name = re.sub(r"[^\w.-]", "", str(theirs.get("name")))[:40].lower() or "visitor"
            peer = self._visitors[key] = self._add(unique_name(name, self.peers), is_visitor=True)
        await channel.send(self._greeting(peer))
        await self._connections[peer].serve_link(channel, caller, theirs)

    async def _follow_settings(self) -> None:
        with self._local.bus.subscribe(SettingsChanged) as changes:
            while True:
                await self.apply_settings()
                await anext(changes)

    async def apply_settings(self) -> None:
        wanted = self.config.settings.hosts
        gone = [name for name in self._dialled if name not in wanted]
        for name, (host, task) in list(self._dialled.items()):
            if name not in wanted or wanted[name].model_copy(update={"allow": host.allow}) != host:
                task.scope.cancel()
                del self._dialled[name]
                self._remove(self.peers[name])
        for name, host in wanted.items():
            if name not in self._dialled:
                if name in self.peers:  # a visitor, which gets another name when it returns
                    self._remove(self.peers[name])
                peer = self._add(name, is_visitor=False)
                peer.address = ssh.manual_command(host)
                task = self._local.supervisor.start(f"host {name}", partial(self._dial, peer, host))
                self._dialled[name] = host, task
                peer.announce()
            self.peers[name].may_call_us = host.allow
            if not host.allow:
                self._connections[self.peers[name]].answers.revoke()
            self._connections[self.peers[name]].report()
        for name in gone:
            await self.outbox.abandon(name)

    def _remove(self, peer: Peer) -> None:
        del self.peers[peer.name]
        self._published_states.pop(peer, None)
        peer.is_removed = True
        peer.is_connecting = False
        peer.reason = "It has been removed."
        self._connections.pop(peer).end(peer.reason)
        peer.announce()

    async def _dial(self, peer: Peer, host: HostSettings) -> None:
        connection = self._connections[peer]

        async def serve_link(channel: Channel, theirs: Message) -> str:
            # That host has not logged in here, so the panes that it opens get none of the person's keys.
            variables = rerun_variables.only_named("", self.environment, {})
            login = Caller(self.environment.get("HOME", "/"), variables)
            return await connection.serve_link(channel, login, theirs)

        greeting = partial(self._greeting, peer)
        await dialer.keep_linked(peer, host, self.ssh_environment, greeting, serve_link)
