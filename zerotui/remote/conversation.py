"""All that passes between this server and one other, over one link after another."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from zerotui.agents.inbox import Inbox
from zerotui.agents.post import Post
from zerotui.agents.roster import Roster
from zerotui.core.bus import Bus
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError
from zerotui.core.store import Store
from zerotui.core.supervisor import Supervisor
from zerotui.core.text import one_line
from zerotui.core.transport import Channel
from zerotui.core.wire import Message
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.remote import events, importing
from zerotui.remote.answering import Answers, Verbs
from zerotui.remote.calling import PATIENT_SECONDS, Calls
from zerotui.remote.dialling import StoppedError
from zerotui.remote.guests import Guests
from zerotui.remote.link import Link
from zerotui.remote.peer import Peer
from zerotui.remote.reporting import Reporter
from zerotui.remote.tours import Tour

_MAX_ABANDONED = 4096


@dataclass(frozen=True)
class Home:
    """This server's parts."""

    mux: Mux
    viewers: Viewers
    roster: Roster
    inbox: Inbox
    post: Post
    store: Store
    bus: Bus
    supervisor: Supervisor
    verbs: Verbs
    instance: str
    tour: Callable[[int], Tour | None]
    # Keys of calls. They are kept here, since a host that is added again gets a new conversation.
    abandoned: deque[str] = field(default_factory=lambda: deque(maxlen=_MAX_ABANDONED))


class Conversation:
    def __init__(self, peer: Peer, home: Home) -> None:
        self.peer = peer
        self.calls = Calls(peer)
        self._home = home
        self._answers = Answers(
            peer,
            home.verbs,
            home.roster,
            home.store,
            home.supervisor,
            home.instance,
            home.abandoned,
            self._viewer,
            self._flush,
        )
        self._guests: Guests | None = None
        self._reporter: Reporter | None = None
        self._link: Link | None = None  # the peer gets it once its first survey has come
        self._is_stopping = False
        self._has_ui: bool | None = None
        self._turn = trio.Lock()
        self._orphans = trio.CancelScope()

    def hang_up(self, reason: str) -> None:
        if self._link:
            self._link.close(reason)

    def end(self, reason: str) -> None:
        """For a host that has been removed."""
        self.hang_up(reason)
        self._answers.abandon()

    def revoke(self) -> None:
        self._answers.revoke()

    async def hold(self, channel: Channel, login: Caller, theirs: Message) -> str:
        """Until the link ends. Return why it has."""
        self.hang_up("It has connected again.")
        async with self._turn:
            peer, home = self.peer, self._home
            link = self._link = Link(channel, peer.announce)
            peer.machine, peer.instance, peer.version = (
                one_line(str(theirs.get(name)), 64) for name in ("machine", "instance", "version")
            )
            self._orphans.cancel()
            self._answers.login, self._is_stopping, self._has_ui = login, False, None
            self._guests = guests = Guests(link, login, home.mux, home.viewers, home.supervisor)
            self._reporter = reporter = Reporter(peer, link, home.mux, home.roster, home.inbox, home.post)
            link.send("keep", keys=self.calls.keys)
            self.report()
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(reporter.send_surveys)
                    if peer.is_visitor:
                        nursery.start_soon(reporter.send_events, home.bus, guests)
                    peer.reason = await link.run(self._take)
                    nursery.cancel_scope.cancel()
            finally:
                self._link = peer.link = self._guests = self._reporter = None
                peer.is_connecting = False
                home.viewers.afar.discard(self)
                guests.close()
                home.supervisor.start("abandoned calls", self._end_orphans, restart=False)
                peer.announce()
        if self._is_stopping and not peer.is_visitor:
            raise StoppedError(f"Its server was stopped. `zerotui host connect {peer.name}` starts it.")
        return peer.reason

    async def _end_orphans(self) -> None:
        with trio.CancelScope() as self._orphans:
            await trio.sleep(PATIENT_SECONDS * (not self.peer.is_removed))
            if self._link is None:
                self._answers.abandon()

    def report(self) -> None:
        """Send what has changed here, at once."""
        if self._reporter:
            self._reporter.flush()
        self.tell_of_uis()

    def tell_of_uis(self) -> None:
        has_ui = bool(self._home.viewers)
        if self._link and has_ui != self._has_ui and not self.peer.is_visitor:
            self._has_ui = has_ui
            self._link.send("attended", is_attended=has_ui)

    def _viewer(self, number: int) -> Caller:
        if self._guests is None:
            raise RefusedError("The link was cut. Try again.")
        return self._guests.caller(number)

    async def _flush(self, viewer: int | None) -> None:
        if self._guests:
            await self._guests.flush(viewer)
        self.report()

    def _take(self, message: Message) -> None:
        peer, home = self.peer, self._home
        match message:
            case {"type": "view", "viewer": int(number), "message": dict(inner)}:
                if not peer.is_visitor:
                    if tour := home.tour(number):
                        tour.take(peer, inner)
                elif self._guests:
                    self._guests.take(number, inner)
            case {"type": "result" | "error" | "item" | "progress"}:
                self.calls.take(message)
            case {"type": "call"}:
                self._answers.take(message)
            case {"type": "end", "key": str(key)}:
                self._answers.end(key)
            case {"type": "keep", "keys": list(keys)}:
                self._answers.keep_only([str(key) for key in keys])
            case {"type": "survey", "survey": survey, "allows": bool(allows)}:
                peer.survey, peer.has_survey = importing.survey(peer.name, survey), True
                peer.we_may_call = allows
                peer.link, peer.reason = self._link, ""
                peer.announce()
            case {"type": "event", "data": dict(data), "public": bool(is_public)} if not peer.is_visitor:
                home.bus.publish(events.received(peer.name, data, is_public=is_public))
            case {"type": "attended", "is_attended": bool(is_attended)} if peer.is_visitor:
                (home.viewers.afar.add if is_attended else home.viewers.afar.discard)(self)
            case {"type": "bye"}:
                self._is_stopping = message.get("reason") == "stop"
                self.hang_up("Its server is restarting.")
