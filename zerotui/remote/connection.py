"""All that passes between this server and one other goes through here, link after link."""

from collections.abc import Callable
from functools import partial

import trio

from zerotui.platform.deadlines import deadline
from zerotui.protocol.transport import Channel
from zerotui.protocol.wire import Message
from zerotui.remote import events, sanitize
from zerotui.remote.dialer import ServerStoppedError
from zerotui.remote.inbound_viewers import InboundViewers
from zerotui.remote.link_stream import HostLink
from zerotui.remote.local_services import LocalServices
from zerotui.remote.peer import Peer
from zerotui.remote.remote_views import RemoteView
from zerotui.remote.rpc_client import PATIENT_SECONDS
from zerotui.remote.rpc_server import RpcServer
from zerotui.remote.survey_reporter import SurveyReporter
from zerotui.runtime.callers import Caller
from zerotui.text.strings import one_line


class HostConnection:
    """A connection lasts as long as its host is known, and dispatches what each of its links brings."""

    def __init__(
        self, peer: Peer, local: LocalServices, find_remote_view: Callable[[int], RemoteView | None]
    ) -> None:
        self.peer = peer
        self._local = local
        self._find_remote_view = find_remote_view
        self.answers = RpcServer(peer, local, self.report)
        self._reporter: SurveyReporter | None = None
        self._link: HostLink | None = None  # the peer gets it once its first survey has come
        self._is_stopping = False
        self._link_lock = trio.Lock()
        self._orphans = trio.CancelScope()

    def hang_up(self, reason: str) -> None:
        if self._link:
            self._link.close(reason)

    def end(self, reason: str) -> None:
        """Hang up and abandon the calls, for a host that has been removed."""
        self.hang_up(reason)
        self.answers.abandon()

    async def serve_link(self, channel: Channel, login: Caller, theirs: Message) -> str:
        """Serve one link until it ends, and return why it has."""
        self.hang_up("It has connected again.")
        async with self._link_lock:
            peer, local = self.peer, self._local
            link = self._link = HostLink(channel, peer.announce)
            peer.machine = one_line(str(theirs.get("machine")), 64)
            peer.instance = one_line(str(theirs.get("instance")), 64)
            peer.version = one_line(str(theirs.get("version")), 64)
            self._orphans.cancel()
            self.answers.login = login
            self._is_stopping = False
            self.answers.viewers = inbound = InboundViewers(link, login, local)
            self._reporter = reporter = SurveyReporter(peer, link, local)
            link.send("keep", keys=list(peer.replies))
            reporter.flush()
            local.mux.changed.listeners.add(reporter.note_change)
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(reporter.send_surveys)
                    if peer.is_visitor:
                        nursery.start_soon(reporter.send_events, inbound)
                    peer.reason = await link.run(partial(self._take, link, inbound))
                    nursery.cancel_scope.cancel()
            finally:
                local.mux.changed.listeners.discard(reporter.note_change)
                self._link = peer.link = self.answers.viewers = self._reporter = None
                peer.is_connecting = False
                local.viewers.attending_hosts.discard(self)
                inbound.close()
                local.supervisor.start("abandoned calls", self._end_orphans, restart=False)
                peer.announce()
        if self._is_stopping and not peer.is_visitor:
            raise ServerStoppedError(f"Its server was stopped. `zerotui host connect {peer.name}` starts it.")
        return peer.reason

    async def _end_orphans(self) -> None:
        with trio.CancelScope() as self._orphans:
            await trio.sleep(0 if self.peer.is_removed else deadline("host_return", PATIENT_SECONDS))
            if self._link is None:
                self.answers.abandon()

    def report(self) -> None:
        """Send what has changed here, at once."""
        if self._reporter:
            self._reporter.flush()

    def _take(self, link: HostLink, inbound: InboundViewers, message: Message) -> None:
        peer, local = self.peer, self._local
        match message:
            case {"type": "view", "viewer": int(number), "message": dict(inner)}:
                if peer.is_visitor:
                    inbound.take(number, inner)
                elif remote_view := self._find_remote_view(number):
                    remote_view.take(peer, inner)
            case {"type": "result" | "error" | "item" | "progress"}:
                if (replies := peer.replies.get(str(message.get("key")))) is not None:
                    replies.append(message)
                    peer.changed.fire()
            case {"type": "call"}:
                self.answers.take(message, link.opened_at)
            case {"type": "end", "key": str(key)}:
                self.answers.end(key)
            case {"type": "keep", "keys": list(keys)}:
                self.answers.keep_only([str(key) for key in keys])
            case {"type": "survey", "survey": survey, "allows": bool(allows)}:
                peer.survey = sanitize.survey(peer.name, survey)
                peer.has_survey = True
                peer.we_may_call = allows
                peer.link = link
                peer.reason = ""
                peer.announce()
            case {"type": "event", "data": dict(data), "public": bool(is_public)} if not peer.is_visitor:
                local.bus.publish(events.wrap_event(peer.name, data, is_public=is_public))
            case {"type": "attended", "is_attended": bool(is_attended)} if peer.is_visitor:
                if is_attended:
                    local.viewers.attending_hosts.add(self)
                else:
                    local.viewers.attending_hosts.discard(self)
            case {"type": "bye"}:
                self._is_stopping = message.get("reason") == "stop"
                self.hang_up("Its server is restarting.")
