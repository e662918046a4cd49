"""A viewer is one attached UI as the server knows it."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import trio

from zerotui.errors import RefusedError
from zerotui.mux import frames, layout
from zerotui.mux.frames import PaneTracker
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import PaneTree, Tab, Workspace, most_recent
from zerotui.protocol.wire import InboxItem, Message, PaneFrame, State
from zerotui.runtime.bus import Signal
from zerotui.runtime.callers import Caller

log = logging.getLogger(__name__)

_FRAME_SECONDS, _FLOOD_FRAME_SECONDS = 1 / 60, 1 / 25
_FROZEN_SECONDS = 5.0
_ECHO_FRAMES = 2  # these follow a key at once; the rest keep to the frame rate


class ViewerSink(Protocol):
    """A sink carries a viewer's messages to its UI."""

    async def send(self, message: Message) -> None: ...


class OtherHosts(Protocol):
    """This puts other hosts into a viewer. While it shows one, the viewer is parked."""

    def extend(self, state: State) -> State: ...

    def take_frames(self) -> list[PaneFrame]: ...

    def show_this_host(self) -> None: ...


@dataclass(eq=False)
class Viewer:
    """A viewer keeps one UI's focus, and sends it the state and the frames that it lacks."""

    tree: PaneTree
    channel: ViewerSink
    caller: Caller
    size: layout.Size
    inbox: Callable[[], list[InboxItem]]
    window: int = 1  # it sends no frame while so many rows are unacknowledged

    def __post_init__(self) -> None:
        self.environment = self.caller.environment
        self.colors: tuple[str, str] | None = None
        self.has_outer_focus = True
        self.is_in_ai_mode = False
        self.is_parked = False  # it keeps its focus, but its UI shows another host
        self.other_hosts: OtherHosts | None = None
        self.workspace: Workspace | None = None
        self.tab: Tab | None = None
        self.pane: Pane | None = None
        self.recent = self.tree.recent[:]
        self._trackers: dict[str, PaneTracker] = {}
        self._sent_state: State | None = None
        self._state_stale = self._frame_stale = True
        self._unacknowledged: deque[int] = deque()  # each frame's rows
        self._is_frozen = False
        self._sent_at = 0.0
        self._hurried = 0
        self._wake = Signal()

    def look_at(self, workspace: Workspace | None, pane: Pane | None = None) -> None:
        """Focus a pane, or else the one last used in the present tab or the workspace."""
        tree = self.tree
        if workspace not in tree.workspaces:
            workspace = next(iter(tree.workspaces), None)
        if pane is None and workspace:
            among = self.tab.pane_ids if self.tab and self.tab in workspace.tabs else workspace.pane_ids
            pane = tree.panes.get(most_recent(among, self.recent) or "")
        self.workspace = workspace
        self.tab = tree.tab_of(pane) if pane else None
        self.pane = tree.panes[self.tab.zoomed] if self.tab and self.tab.zoomed else pane
        first = [self.pane.id] if self.pane else []
        self.recent = first + [other for other in self.recent if other in tree.panes and other not in first]
        tab = self.shown_tab
        self._track([each["pane"] for each in tab.arrange().placements] if tab else [])
        self.mark_state_stale()

    @property
    def shown_tab(self) -> Tab | None:
        return None if self.is_parked else self.tab

    def mark_state_stale(self) -> None:
        self._state_stale = True
        self.repaint()

    def _track(self, visible: list[str]) -> None:
        for hidden in self._trackers.keys() - set(visible):
            self._trackers.pop(hidden).pane.painters.discard(self.repaint)
        for shown in set(visible) - self._trackers.keys():
            pane = self.tree.panes[shown]
            self._trackers[shown] = PaneTracker(pane)
            pane.painters.add(self.repaint)
            pane.bell = False
        if self._is_looking():
            for tracker in self._trackers.values():
                tracker.pane.mark_seen()

    def sees(self, pane: Pane) -> bool:
        return pane.id in self._trackers and self._is_looking()

    def has_in_sight(self, pane_id: str) -> bool:
        """Like :meth:`sees`, tell whether a pane is seen, but by what the UI has been sent.

        That covers other hosts' panes.
        """
        placements = self._sent_state["placements"] if self._sent_state else []
        return any(each["pane"] == pane_id for each in placements) and self._is_looking()

    def _is_looking(self) -> bool:
        """Tell whether a person can see this UI. A frozen one has not shown what an agent said."""
        self._check_if_frozen()
        return self.has_outer_focus and not self._is_frozen

    def _check_if_frozen(self) -> None:
        is_awaited = self._unacknowledged and not self._is_frozen
        if is_awaited and trio.current_time() > self._sent_at + _FROZEN_SECONDS:
            self._is_frozen = True
            log.warning(
                "The UI in process %s has stopped drawing. It catches up if it wakes.", self.caller.pid
            )

    def leave(self) -> None:
        self._track([])

    def repaint(self) -> None:
        self._frame_stale = True
        self._check_if_frozen()
        self._wake.fire()

    def redraw(self) -> None:
        self._trackers = {name: PaneTracker(tracker.pane) for name, tracker in self._trackers.items()}
        self.repaint()

    def acknowledge(self) -> None:
        self._is_frozen = False
        if self._unacknowledged:
            self._unacknowledged.popleft()
        if self._frame_stale:
            self._wake.fire()

    def expect_echo(self) -> None:
        self._hurried = _ECHO_FRAMES
        if self._frame_stale:
            self._wake.fire()

    def report_focus(self, pane: Pane | None, focused: bool) -> None:
        """Send a focus report, if the program wants them."""
        if pane and pane.emulator.input_modes.focus_reports and not self.is_parked:
            with suppress(RefusedError):
                pane.write(b"\x1b[I" if focused else b"\x1b[O")

    async def send_state(self) -> None:
        """Send the state if it has changed. Frames that follow may rely on it."""
        while self._state_stale:
            self._state_stale = False
            arrangement = self.tab.arrange() if self.tab else layout.Arrangement([], [])
            state = State(
                workspaces=frames.workspace_states(self.tree, self.recent),
                workspace=self.workspace.id if self.workspace else None,
                tab=self.tab.id if self.tab else None,
                pane=self.pane.id if self.pane else None,
                previous=next((pane for pane in self.recent if not self.pane or pane != self.pane.id), None),
                placements=arrangement.placements,
                dividers=arrangement.dividers,
                inbox=self.inbox(),
            )
            state = self.other_hosts.extend(state) if self.other_hosts else state
            if state != self._sent_state:
                self._sent_state = state
                await self.channel.send({"type": "state", "state": state})

    async def keep_painted(self) -> None:
        """Send the latest rows whenever the viewer is ready, so that a slow one just skips frames."""
        was_flooding = False
        while True:
            await self.send_state()
            # Nobody can read a flood, so its frames are fewer. The one that ends it comes at once.
            is_flooding = any(tracker.pane.is_flooding for tracker in self._trackers.values())
            next_frame = self._sent_at
            if not self.is_parked and (is_flooding or not was_flooding):  # another host keeps its own rate
                next_frame += _FLOOD_FRAME_SECONDS if is_flooding else _FRAME_SECONDS
            if not self._frame_stale or sum(self._unacknowledged) >= self.window:
                await self._wake.wait()
            elif not self._hurried and trio.current_time() < next_frame:
                with trio.move_on_at(next_frame):
                    await self._wake.wait()
            else:
                self._frame_stale = False
                panes = [frame for tracker in self._trackers.values() if (frame := tracker.frame())]
                if panes := panes + (self.other_hosts.take_frames() if self.other_hosts else []):
                    self._unacknowledged.append(max(sum(len(frame["rows"]) for frame in panes), 1))
                    self._sent_at = trio.current_time()
                    self._hurried = max(self._hurried - 1, 0)
                    was_flooding = is_flooding
                    await self.channel.send({"type": "frame", "panes": panes})
