"""Another host's UIs are viewers here. Each is parked until its person turns to this host."""

from dataclasses import dataclass, replace

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import clamp_size
from zerotui.protocol.wire import Message
from zerotui.remote.link_stream import HostLink
from zerotui.remote.local_services import LocalServices
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Task

_WINDOW_ROWS = 16  # so that an echo does not wait for the last one's round trip
MAX_VIEWERS = 64


@dataclass(frozen=True)
class _LinkSink:
    link: HostLink
    number: int

    async def send(self, message: Message) -> None:
        self.link.send("view", viewer=self.number, message=message)


class InboundViewers:
    """These are the viewers of one other host's UIs, for as long as one link lasts."""

    def __init__(self, link: HostLink, login: Caller, local: LocalServices) -> None:
        self._link = link
        self._login = login
        self._local = local
        self._viewers: dict[int, Viewer] = {}
        self._painting: dict[int, Task] = {}

    @property
    def has_the_leader(self) -> bool:
        return any(viewer is self._local.viewers.leader for viewer in self._viewers.values())

    def have_in_sight(self, pane_id: str) -> bool:
        pane = self._local.mux.tree.panes.get(pane_id)
        return pane is not None and any(viewer.sees(pane) for viewer in self._viewers.values())

    def caller(self, number: int) -> Caller:
        if number not in self._viewers:
            raise RefusedError(f"It shows at most {MAX_VIEWERS} UIs of one host. Detach some.")
        return self._viewers[number].caller

    async def flush(self, number: int | None) -> None:
        if number in self._viewers:
            await self._viewers[number].send_state()

    def take(self, number: int, message: Message) -> None:
        if (viewer := self._viewers.get(number)) is None:
            has_room = len(self._viewers) < MAX_VIEWERS
            match message:
                case {"type": "attach", "size": [int(columns), int(lines)]} if has_room:
                    self._attach(number, clamp_size(columns, lines))
        elif message.get("type") == "leave":
            self._leave(number)
        elif message.get("type") == "park":
            self._local.viewers.park(viewer)
        else:
            try:
                self._local.viewers.handle(viewer, message)
            except ZerotuiError as error:
                self._link.send("view", viewer=number, message={"type": "error", "message": str(error)})

    def _attach(self, number: int, size: tuple[int, int]) -> None:
        tree = self._local.mux.tree
        caller = replace(self._login, pid=None)
        viewer = Viewer(tree, _LinkSink(self._link, number), caller, size, inbox=list, window=_WINDOW_ROWS)
        viewer.is_parked = True
        viewer.workspace = tree.tab_of(tree.panes[tree.recent[0]]).workspace if tree.recent else None
        self._local.viewers.add(caller, viewer, resuming=False)
        self._viewers[number] = viewer
        self._painting[number] = self._local.supervisor.start("remote UI", viewer.keep_painted)

    def _leave(self, number: int) -> None:
        self._painting.pop(number).scope.cancel()
        self._local.viewers.remove(self._viewers.pop(number).caller)

    def close(self) -> None:
        for number in list(self._viewers):
            self._leave(number)
