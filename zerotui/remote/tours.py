"""Other hosts in a UI here. It lists them all, and gets frames only from the one that it shows."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from zerotui.agents.inbox import inbox_order
from zerotui.core.callers import Origin
from zerotui.core.errors import ZerotuiError
from zerotui.core.supervisor import Supervisor
from zerotui.core.text import one_line
from zerotui.core.transport import DisconnectedError
from zerotui.core.wire import EMPTY_STATE, Message, PaneFrame, State, host_of
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import Viewers
from zerotui.remote import importing
from zerotui.remote.calling import Request
from zerotui.remote.link import Link
from zerotui.remote.peer import Peer

_MAX_FRAMES = 64  # more than any host's window
_FOR_A_PANE = ("keys", "paste", "mouse")
_FOR_EVERY_HOST = ("size", "colors", "outer-focus", "redraw")


@dataclass
class _Stay:
    """This UI's viewer on one host."""

    link: Link | None = None
    state: State | None = None
    wanted: dict[str, str] = field(default_factory=dict)  # what to show, once the host answers
    is_shown: bool = False  # there, and on this link
    frames: list[list[PaneFrame]] = field(default_factory=list)


class Tour:
    def __init__(
        self,
        number: int,
        viewer: Viewer,
        viewers: Viewers,
        supervisor: Supervisor,
        hosts: Callable[[], list[Peer]],
        call: Callable[[Peer, Request], Awaitable[Any]],
    ) -> None:
        self.number = number
        self.shown: Peer | None = None
        self._viewer, self._viewers, self._supervisor = viewer, viewers, supervisor
        self._hosts, self._call = hosts, call
        self._stays: dict[Peer, _Stay] = {}
        self._trail: list[str] = []  # the last two panes with the focus, on whichever hosts

    @property
    def pane(self) -> str | None:
        state = self._stays[self.shown].state if self.shown else None
        return state["pane"] if state else None

    # For the viewer

    def extend(self, state: State) -> State:
        if not (hosts := self._hosts()):
            return state
        there = self._stays[self.shown].state if self.shown else None
        workspaces, inbox = list(state["workspaces"]), list(state["inbox"])
        for peer in hosts:
            workspaces += there["workspaces"] if there and peer is self.shown else peer.survey.workspaces
            inbox += peer.survey.inbox if peer.link else []
        inbox.sort(key=inbox_order)
        view = (there or EMPTY_STATE) if self.shown else state
        if view["pane"] and view["pane"] not in self._trail[-1:]:
            self._trail = [*self._trail[-1:], view["pane"]]
        panes = {pane["id"] for each in workspaces for tab in each["tabs"] for pane in tab["panes"]}
        earlier = (pane for pane in reversed(self._trail) if pane in panes and pane != view["pane"])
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
        stay = self._stays[self.shown]
        batches, stay.frames = stay.frames, []
        for _ in batches:
            self._tell(stay, {"type": "ack"})
        return [frame for batch in batches for frame in batch]

    def come_home(self) -> None:
        self._turn_to(None)

    # Moving

    async def visit(self, peer: Peer, **place: str) -> None:
        """Show a pane or a workspace there. A host that is not up is shown as that, until it is."""
        if peer.state == "up":
            await self._show(peer, place)
            self._turn_to(peer)
        else:
            self.head_for(peer, **place)

    def head_for(self, peer: Peer, **place: str) -> None:
        stay = self._stays.setdefault(peer, _Stay())
        if place and not (peer is self.shown and self.pane == f"{peer.name}:{place.get('target')}"):
            stay.wanted, stay.state = place, None
        peer.wanted.fire()
        self._turn_to(peer)
        self.follow(peer)

    async def _show(self, peer: Peer, place: dict[str, str]) -> None:
        stay = self.open(peer)
        stay.is_shown, stay.wanted = True, {}
        try:
            await self._call(peer, Request("visit", place, Origin("you"), viewer=self.number))
        except BaseException:
            if peer is not self.shown:
                self._park(stay)
            raise

    def _turn_to(self, peer: Peer | None) -> None:
        before, self.shown = self.shown, peer
        if before and before is not peer:
            self._park(self._stays[before])
        if peer and not before:
            self._viewers.park(self._viewer)
        elif before and not peer:
            self._viewers.unpark(self._viewer)
        self._viewer.restate()

    def _park(self, stay: _Stay) -> None:
        stay.is_shown = False
        self._tell(stay, {"type": "park"})

    def open(self, peer: Peer) -> _Stay:
        stay, viewer = self._stays.setdefault(peer, _Stay()), self._viewer
        if stay.link is not peer.link:
            stay.link, stay.is_shown, stay.frames = peer.link, False, []
            self._tell(stay, {"type": "attach", "size": viewer.size})
            self._tell(stay, {"type": "outer-focus", "focused": viewer.has_outer_focus})
            if viewer.colors:
                self._tell(stay, {"type": "colors", "colors": viewer.colors})
        return stay

    def follow(self, peer: Peer) -> None:
        """Something about that host has changed."""
        if peer is self.shown and peer.is_removed:
            self.come_home()
        elif peer is self.shown and peer.state == "up":
            stay = self.open(peer)
            if not stay.is_shown or stay.wanted:
                place = stay.wanted or ({"target": self.pane.partition(":")[2]} if self.pane else {})
                stay.is_shown, stay.wanted = True, {}
                self._supervisor.start(f"show {peer.name}", partial(self._return, peer, place), restart=False)
        if peer.is_removed:
            self._stays.pop(peer, None)
        self._viewer.restate()

    async def _return(self, peer: Peer, place: dict[str, str]) -> None:
        for attempt in (place, {}):  # the pane may have closed
            with suppress(ZerotuiError):
                if peer is self.shown:
                    await self._show(peer, attempt)
                return

    def end(self) -> None:
        for stay in self._stays.values():
            self._tell(stay, {"type": "leave"})
        self.shown = None

    # Messages

    def _tell(self, stay: _Stay, message: Message) -> None:
        if stay.link:
            stay.link.send("view", viewer=self.number, message=message)

    def pass_on(self, message: Message) -> bool:
        """Take what the UI has sent. Return whether it was for another host only."""
        kind = message["type"]
        if kind in _FOR_EVERY_HOST:
            for stay in self._stays.values():
                self._tell(stay, message)
        elif kind in _FOR_A_PANE and (host := host_of(str(message.get("pane")))):
            peer = next((each for each in self._hosts() if each.name == host), None)
            if peer and peer.link:
                self._tell(self.open(peer), message | {"pane": message["pane"].partition(":")[2]})
                peer.link.probe()
                if kind != "mouse":
                    self._viewers.lead(self._viewer)
            return True
        return False

    def take(self, peer: Peer, message: Message) -> None:
        """Take what this UI's viewer on that host has sent."""
        if (stay := self._stays.get(peer)) is None:
            return
        if message.get("type") == "frame":
            if len(stay.frames) >= _MAX_FRAMES:
                raise ValueError("frames were sent without being acknowledged")
            stay.frames.append(importing.frames(peer.name, message.get("panes")))
            self._viewer.repaint()
        elif message.get("type") == "state":
            stay.state = importing.state(peer.name, message.get("state"))
            self._viewer.restate()
        elif message.get("type") == "error":
            error = {
                "type": "error",
                "status": 1,
                "message": f"{peer.name}: {one_line(str(message.get('message')))}",
            }
            self._supervisor.start("remote error", partial(self._complain, error), restart=False)

    async def _complain(self, error: Message) -> None:
        with suppress(DisconnectedError):
            await self._viewer.channel.send(error)
