"""A UI here lists all other hosts, and gets frames only from the one that it shows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from zerotui.agents.inbox import inbox_order
from zerotui.errors import ZerotuiError
from zerotui.mux.viewer import Viewer
from zerotui.protocol.transport import DisconnectedError
from zerotui.protocol.wire import EMPTY_STATE, Message, PaneFrame, State, host_of
from zerotui.remote import sanitize
from zerotui.remote.link_stream import HostLink
from zerotui.remote.local_services import LocalServices
from zerotui.remote.peer import Peer
from zerotui.remote.rpc_client import RpcRequest, call_host
from zerotui.runtime.callers import Origin
from zerotui.text.strings import one_line

_MAX_FRAMES = 64  # more than any host's window
_FOR_A_PANE = ("keys", "paste", "mouse")
_FOR_EVERY_HOST = ("size", "colors", "outer-focus", "redraw")


@dataclass
class _RemoteViewer:
    """This stands for the UI's viewer on one other host."""

    link: HostLink | None = None
    state: State | None = None
    wanted: dict[str, str] = field(default_factory=dict)  # what to show, once the host answers
    is_shown: bool = False  # there, and on this link
    frames: list[list[PaneFrame]] = field(default_factory=list)


@dataclass(eq=False)
class RemoteView:
    """A remote view adds the other hosts to one UI, and relays between it and the host in sight."""

    number: int
    _viewer: Viewer
    _local: LocalServices
    _hosts: Callable[[], list[Peer]]
    shown: Peer | None = None
    _remotes: dict[Peer, _RemoteViewer] = field(default_factory=dict)
    _last_focused: list[str] = field(default_factory=list)  # two panes, on whichever hosts

    @property
    def pane(self) -> str | None:
        state = self._remotes[self.shown].state if self.shown else None
        return state["pane"] if state else None

    # For the viewer

    def extend(self, state: State) -> State:
        if not (hosts := self._hosts()):
            return state
        there = self._remotes[self.shown].state if self.shown else None
        workspaces, inbox = list(state["workspaces"]), list(state["inbox"])
        for peer in hosts:
            workspaces += there["workspaces"] if there and peer is self.shown else peer.survey.workspaces
            inbox += peer.survey.inbox if peer.link else []
        inbox.sort(key=inbox_order)
        view = (there or EMPTY_STATE) if self.shown else state
        if view["pane"] and view["pane"] not in self._last_focused[-1:]:
            self._last_focused = [*self._last_focused[-1:], view["pane"]]
        panes = {pane["id"] for each in workspaces for tab in each["tabs"] for pane in tab["panes"]}
        earlier = (pane for pane in reversed(self._last_focused) if pane in panes and pane != view["pane"])
        return {
            **view,
            "workspaces": workspaces,
            "inbox": inbox,
            "previous": next(earlier, view["previous"]),
            "hosts": [peer.describe() for peer in hosts],
            "host": self.shown.name if self.shown else None,
        }

    def take_frames(self) -> list[PaneFrame]:
        if self.shown is None:
            return []
        remote = self._remotes[self.shown]
        batches, remote.frames = remote.frames, []
        for _ in batches:
            self._send(remote, {"type": "ack"})
        return [frame for batch in batches for frame in batch]

    def show_this_host(self) -> None:
        self._switch_to(None)

    # Moving

    async def visit(self, peer: Peer, **place: str) -> None:
        """Show a pane or a workspace there. A host that is not up is shown as that, until it is."""
        if peer.state == "up":
            await self._show(peer, place)
            self._switch_to(peer)
        else:
            self.show_when_up(peer, **place)

    def show_when_up(self, peer: Peer, **place: str) -> None:
        remote = self._remotes.setdefault(peer, _RemoteViewer())
        if place and not (peer is self.shown and self.pane == f"{peer.name}:{place.get('target')}"):
            remote.wanted = place
            remote.state = None
        peer.wanted.fire()
        self._switch_to(peer)
        self.follow(peer)

    async def _show(self, peer: Peer, place: dict[str, str]) -> None:
        remote = self.open(peer)
        remote.is_shown = True
        remote.wanted = {}
        try:
            await call_host(peer, RpcRequest("visit", place, Origin("you"), viewer=self.number))
        except BaseException:
            if peer is not self.shown:
                self._park(remote)
            raise

    def _switch_to(self, peer: Peer | None) -> None:
        before, self.shown = self.shown, peer
        if before and before is not peer:
            self._park(self._remotes[before])
        if peer and not before:
            self._local.viewers.park(self._viewer)
        elif before and not peer:
            self._local.viewers.unpark(self._viewer)
        self._viewer.mark_state_stale()

    def _park(self, remote: _RemoteViewer) -> None:
        remote.is_shown = False
        self._send(remote, {"type": "park"})

    def open(self, peer: Peer) -> _RemoteViewer:
        viewer = self._viewer
        remote = self._remotes.setdefault(peer, _RemoteViewer())
        if remote.link is not peer.link:
            remote.link = peer.link
            remote.is_shown = False
            remote.frames = []
            self._send(remote, {"type": "attach", "size": viewer.size})
            self._send(remote, {"type": "outer-focus", "focused": viewer.has_outer_focus})
            if viewer.colors:
                self._send(remote, {"type": "colors", "colors": viewer.colors})
        return remote

    def follow(self, peer: Peer) -> None:
        """Catch up with a change in that host's link or survey."""
        if peer is self.shown and peer.is_removed:
            self.show_this_host()
        elif peer is self.shown and peer.state == "up":
            remote = self.open(peer)
            if not remote.is_shown or remote.wanted:
                place = remote.wanted or ({"target": self.pane.partition(":")[2]} if self.pane else {})
                remote.is_shown = True
                remote.wanted = {}
                show = partial(self._show_again, peer, place)
                self._local.supervisor.start(f"show {peer.name}", show, restart=False)
        if peer.is_removed:
            self._remotes.pop(peer, None)
        self._viewer.mark_state_stale()

    async def _show_again(self, peer: Peer, place: dict[str, str]) -> None:
        for attempt in (place, {}):  # the pane may have closed
            with suppress(ZerotuiError):
                if peer is self.shown:
                    await self._show(peer, attempt)
                return

    def end(self) -> None:
        for remote in self._remotes.values():
            self._send(remote, {"type": "leave"})
        self.shown = None

    # Messages

    def _send(self, remote: _RemoteViewer, message: Message) -> None:
        if remote.link:
            remote.link.send("view", viewer=self.number, message=message)

    def relay_from_ui(self, message: Message) -> bool:
        """Take what the UI has sent. Return whether it was for another host only."""
        kind = message["type"]
        if kind in _FOR_EVERY_HOST:
            for remote in self._remotes.values():
                self._send(remote, message)
        elif kind in _FOR_A_PANE and (host := host_of(str(message.get("pane")))):
            peer = next((each for each in self._hosts() if each.name == host), None)
            if peer and peer.link:
                self._send(self.open(peer), message | {"pane": message["pane"].partition(":")[2]})
                peer.link.probe()
                if kind != "mouse":
                    self._local.viewers.lead(self._viewer)
            return True
        return False

    def take(self, peer: Peer, message: Message) -> None:
        """Take what this UI's viewer on that host has sent."""
        if (remote := self._remotes.get(peer)) is None:
            return
        if message.get("type") == "frame":
            if len(remote.frames) >= _MAX_FRAMES:
                raise ValueError("frames were sent without being acknowledged")
            remote.frames.append(sanitize.frames(peer.name, message.get("panes")))
            self._viewer.repaint()
        elif message.get("type") == "state":
            remote.state = sanitize.state(peer.name, message.get("state"))
            self._viewer.mark_state_stale()
        elif message.get("type") == "error":
            text = one_line(str(message.get("message")))
            error = {"type": "error", "status": 1, "message": f"{peer.name}: {text}"}
            self._local.supervisor.start("remote error", partial(self._send_error, error), restart=False)

    async def _send_error(self, error: Message) -> None:
        with suppress(DisconnectedError):
            await self._viewer.channel.send(error)
