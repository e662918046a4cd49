"""Another host's UIs, as viewers here. Each is parked until its person turns to this host."""

from dataclasses import dataclass, replace

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.supervisor import Supervisor, Task
from zerotui.core.wire import Message
from zerotui.mux.service import Mux
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import Viewers, clamp_size
from zerotui.remote.link import Link

_WINDOW_ROWS = 16  # so that an echo does not wait for the last one's round trip
MAX_VIEWERS = 64


@dataclass(frozen=True)
class _Envelope:
    link: Link
    number: int

    async def send(self, message: Message) -> None:
        self.link.send("view", viewer=self.number, message=message)


class Guests:
    """For as long as one link lasts."""

    def __init__(self, link: Link, login: Caller, mux: Mux, viewers: Viewers, supervisor: Supervisor) -> None:
        self._link, self._login = link, login
        self._mux, self._viewers, self._supervisor = mux, viewers, supervisor
        self._guests: dict[int, tuple[Caller, Viewer, Task]] = {}

    @property
    def has_the_leader(self) -> bool:
        return any(viewer is self._viewers.leader for _, viewer, _ in self._guests.values())

    def have_in_sight(self, pane_id: str) -> bool:
        pane = self._mux.tree.panes.get(pane_id)
        return pane is not None and any(viewer.sees(pane) for _, viewer, _ in self._guests.values())

    def caller(self, number: int) -> Caller:
        if number not in self._guests:
            raise RefusedError(f"It shows at most {MAX_VIEWERS} UIs of one host. Detach some.")
        return self._guests[number][0]

    async def flush(self, number: int | None) -> None:
        if number in self._guests:
            await self._guests[number][1].send_state()

    def take(self, number: int, message: Message) -> None:
        if number not in self._guests:
            match message:
                case {"type": "attach", "size": [int(columns), int(lines)]} if (
                    len(self._guests) < MAX_VIEWERS
                ):
                    self._attach(number, clamp_size(columns, lines))
        elif message.get("type") == "leave":
            self._leave(number)
        elif message.get("type") == "park":
            self._viewers.park(self._guests[number][1])
        else:
            try:
                self._viewers.handle(self._guests[number][1], message)
            except ZerotuiError as error:
                self._link.send("view", viewer=number, message={"type": "error", "message": str(error)})

    def _attach(self, number: int, size: tuple[int, int]) -> None:
        tree, caller = self._mux.tree, replace(self._login, pid=None)
        viewer = Viewer(tree, _Envelope(self._link, number), caller, size, list, _WINDOW_ROWS)
        viewer.is_parked = True
        viewer.workspace = tree.tab_of(tree.panes[tree.recent[0]]).workspace if tree.recent else None
        self._viewers.add(caller, viewer, resuming=False)
        self._guests[number] = caller, viewer, self._supervisor.start("remote UI", viewer.keep_painted)

    def _leave(self, number: int) -> None:
        caller, _, painting = self._guests.pop(number)
        painting.scope.cancel()
        self._viewers.remove(caller)

    def close(self) -> None:
        for number in list(self._guests):
            self._leave(number)
