"""Every other host: those that this server logs in to, and those that have logged in here."""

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
from zerotui.agents.inbox import Inbox
from zerotui.agents.limits import Limits
from zerotui.agents.post import Post
from zerotui.agents.roster import Roster
from zerotui.agents.switchboard import failure_of
from zerotui.core.bus import Bus
from zerotui.core.callers import Caller, Origin
from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.option_types import Host
from zerotui.core.settings import Config, SettingsChanged
from zerotui.core.store import Store
from zerotui.core.supervisor import Supervisor, Task
from zerotui.core.text import listing
from zerotui.core.transport import Channel
from zerotui.core.userfiles import write_whole
from zerotui.core.verbs import Emit, Progress
from zerotui.core.wire import LinkState, Message
from zerotui.mux import variables
from zerotui.mux.service import Mux
from zerotui.mux.tree import unique
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import Viewers
from zerotui.remote import dialling, ssh
from zerotui.remote.answering import Verbs
from zerotui.remote.calling import BRIEF_SECONDS, Request
from zerotui.remote.conversation import Conversation, Home
from zerotui.remote.outbox import Outbox
from zerotui.remote.peer import Peer
from zerotui.remote.schema import HostChanged
from zerotui.remote.tours import Tour

log = logging.getLogger(__name__)


class Hosts:
    def __init__(
        self,
        mux: Mux,
        viewers: Viewers,
        roster: Roster,
        limits: Limits,
        inbox: Inbox,
        post: Post,
        store: Store,
        config: Config,
        bus: Bus,
        supervisor: Supervisor,
        environment: Mapping[str, str],
    ) -> None:
        self.peers: dict[str, Peer] = {}
        self.outbox = Outbox(store, post, supervisor, self.peers.get, self._call_once)
        self.tours: dict[Viewer, Tour] = {}
        self.environment = environment  # of whoever last asked to connect, since ssh needs a login's
        self._parts = mux, viewers, roster, inbox, post, store, bus, supervisor
        self._mux, self._viewers, self._roster, self._limits = mux, viewers, roster, limits
        self._config, self._bus, self._supervisor = config, bus, supervisor
        self._instance = secrets.token_hex(8)
        self._conversations: dict[Peer, Conversation] = {}
        self._dialled: dict[str, tuple[Host, Task]] = {}
        self._visitors: dict[tuple[str, str], Peer] = {}
        self._told: dict[Peer, LinkState] = {}
        self._numbers = itertools.count(1)

    async def start(self, verbs: Verbs) -> None:
        self._home = Home(*self._parts, verbs, self._instance, self._tour_numbered)
        await self.apply_settings()
        self._supervisor.start("hosts", self._follow_settings)

    # Finding them

    def added(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if not peer.is_visitor]

    def find(self, name: str) -> Peer:
        if peer := self.peers.get(name.lower()):
            return peer
        known = listing(list(self.peers), 20)
        raise UsageError(
            f"No host is called {name!r}. " + (f"Hosts: {known}." if known else "See `zerotui host add`.")
        )

    def split(self, target: str) -> tuple[Peer, str] | None:
        """The host in HOST:TARGET, and the rest. A colon after any other word is part of a name."""
        name, colon, rest = target.partition(":")
        is_drive = sys.platform == "win32" and len(name) == 1 and rest.startswith(("/", "\\"))
        return (
            (self.peers[name.lower()], rest)
            if colon and name.lower() in self.peers and not is_drive
            else None
        )

    # Calling them

    def origin_of(self, caller: Caller) -> Origin:
        watch = self._roster.of(caller)
        is_agent = watch is not None and watch.agent is not None
        return Origin(self._limits.name_of(caller), caller.pane, self._limits.next_hop(caller), is_agent)

    async def call(
        self,
        peer: Peer,
        request: Request,
        patience: float,
        emit: Emit | None = None,
        progress: Progress | None = None,
    ) -> Any:
        peer.check_allowed()
        if peer.is_removed:
            raise peer.unreachable()
        return await self._conversations[peer].calls.run(request, patience, emit, progress)

    async def _call_once(self, peer: Peer, request: Request) -> Any:
        return await self.call(peer, request, 0)

    async def send(
        self, caller: Caller, peer: Peer, target: str, *, wait: bool, may_answer: bool, **arguments: Any
    ) -> dict[str, str]:
        """As `send` does, but ``wait`` lasts only until that host has the message."""
        peer.check_allowed()
        self._limits.count_message(caller)
        origin = replace(self.origin_of(caller), may_answer=may_answer)
        return await self.outbox.send(peer, target, arguments, origin, caller.agent, wait=wait)

    async def tell(
        self, caller: Caller, peer: Peer, target: str, text: str, *, plain: bool = False
    ) -> dict[str, str]:
        """Send a feature's text, which answers no prompt. Raise unless it is queued or delivered."""
        sent = await self.send(caller, peer, target, wait=False, may_answer=False, text=text, plain=plain)
        if failure := failure_of(sent.get("name", ""), sent["id"], sent["status"], sent.get("reason", "")):
            raise failure
        return sent

    async def call_now(self, caller: Caller, peer: Peer, verb: str, /, **arguments: Any) -> Any:
        """For a caller that waits for the link by itself."""
        if peer.state != "up":
            raise peer.unreachable()
        return await self._call_once(peer, Request(verb, arguments, self.origin_of(caller), caller.agent))

    async def run(self, caller: Caller, peer: Peer, verb: str, /, **arguments: Any) -> Any:
        """For a feature here. The result's ids are as that host gave them."""
        if not await peer.reach():
            raise peer.unreachable()
        return await self.call(
            peer, Request(verb, arguments, self.origin_of(caller), caller.agent), BRIEF_SECONDS
        )

    # UIs

    def begin_tour(self, viewer: Viewer) -> Tour:
        tour = Tour(next(self._numbers), viewer, self._viewers, self._supervisor, self.added, self._call_once)
        self.tours[viewer] = viewer.detour = tour
        return tour

    def end_tour(self, viewer: Viewer) -> None:
        if tour := self.tours.pop(viewer, None):
            tour.end()

    def tour_for(self, caller: Caller) -> Tour | None:
        viewer = self._viewers.acting_for(caller)
        return self.tours.get(viewer) if viewer else None

    def _tour_numbered(self, number: int) -> Tour | None:
        return next((tour for tour in self.tours.values() if tour.number == number), None)

    def tell_of_uis(self) -> None:
        for conversation in self._conversations.values():
            conversation.tell_of_uis()

    def _changed(self, peer: Peer) -> None:
        self.outbox.changed.fire()
        if peer.is_visitor:
            return
        for tour in self.tours.values():
            tour.follow(peer)
        if not peer.is_removed and self._told.get(peer) != peer.state:
            self._told[peer], reason = peer.state, peer.describe()["reason"]
            log.info("Host %s is %s. %s", peer.name, peer.state, reason)
            self._bus.publish(HostChanged(peer.name, peer.state, reason))

    # Links

    @cached_property
    def _machine(self) -> str:
        """It ties grants and receipts to this home, whatever others call it."""
        path = self._mux.paths.state_folder / "machine-id"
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
            "instance": self._instance,
            "version": __version__,
            "name": self._config.settings.machine_name or platform.node().partition(".")[0],
            "alias": peer.name,
        }

    def ssh_environment(self) -> dict[str, str]:
        return {**self.environment, **self._mux.ssh_agent.for_pane(self.environment)}

    def _add(self, name: str, *, is_visitor: bool) -> Peer:
        peer = self.peers[name] = Peer(name, self._changed, is_visitor=is_visitor)
        self._conversations[peer] = Conversation(peer, self._home)
        self._mux.observers.add(self.tell_of_uis)
        return peer

    async def welcome(self, channel: Channel, caller: Caller, theirs: Message) -> None:
        """Serve a host that has logged in here, until it leaves."""
        if caller.agent:
            raise RefusedError("Agents may not link hosts, since a link has the rights of a person.")
        if theirs.get("instance") == self._instance:
            raise RefusedError("That is this very zerotui. Name another machine, or another user there.")
        key = str(theirs.get("machine")), str(theirs.get("alias"))
        if (peer := self._visitors.get(key)) is None or peer.is_removed:
            name = re.sub(r"[^\w.-]", "", str(theirs.get("name")))[:40].lower() or "visitor"
            peer = self._visitors[key] = self._add(unique(name, self.peers), is_visitor=True)
        await channel.send(self._greeting(peer))
        await self._conversations[peer].hold(channel, caller, theirs)

    async def _follow_settings(self) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            while True:
                await self.apply_settings()
                await anext(changes)

    async def apply_settings(self) -> None:
        wanted, gone = self._config.settings.hosts, []
        for name, (host, task) in list(self._dialled.items()):
            if name not in wanted or wanted[name].model_copy(update={"allow": host.allow}) != host:
                task.scope.cancel()
                del self._dialled[name]
                self._remove(self.peers[name])
                gone += [name] * (name not in wanted)
        for name, host in wanted.items():
            if name not in self._dialled:
                if name in self.peers:  # a visitor, which gets another name when it returns
                    self._remove(self.peers[name])
                peer = self._add(name, is_visitor=False)
                peer.address = ssh.by_hand(host)
                self._dialled[name] = (
                    host,
                    self._supervisor.start(f"host {name}", partial(self._dial, peer, host)),
                )
                peer.announce()
            self.peers[name].may_call_us = host.allow
            if not host.allow:
                self._conversations[self.peers[name]].revoke()
            self._conversations[self.peers[name]].report()
        for name in gone:
            await self.outbox.abandon(name)

    def _remove(self, peer: Peer) -> None:
        del self.peers[peer.name]
        self._told.pop(peer, None)
        peer.is_removed, peer.is_connecting, peer.reason = True, False, "It has been removed."
        self._conversations.pop(peer).end(peer.reason)
        peer.announce()

    async def _dial(self, peer: Peer, host: Host) -> None:
        conversation = self._conversations[peer]

        async def converse(channel: Channel, theirs: Message) -> str:
            # That host has not logged in here, so the panes that it opens get none of the person's keys.
            login = Caller(self.environment.get("HOME", "/"), variables.only_named("", self.environment, {}))
            return await conversation.hold(channel, login, theirs)

        await dialling.keep_linked(peer, host, self.ssh_environment, partial(self._greeting, peer), converse)
