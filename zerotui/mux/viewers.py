"""The attached UIs are managed together here, since they share tabs and panes."""

import math
import re

import trio

from zerotui.errors import UsageError
from zerotui.mux import agent_marks, layout
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import Tab, Workspace, most_recent
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.service import Mux
from zerotui.mux.typed_input import is_enter
from zerotui.mux.viewer import Viewer
from zerotui.protocol.wire import MOUSE_MOVED, Message
from zerotui.runtime.bus import Signal
from zerotui.runtime.callers import Caller
from zerotui.terminal.keyboard import encode_paste, encode_typed
from zerotui.terminal.mouse import encode_mouse
from zerotui.text.strings import to_bytes

SETTLE_SECONDS = 0.2  # agents redraw everything on each resize, so a burst gets its first and its last
_are_two_colors = re.compile("(#[0-9a-f]{6}){2}").fullmatch


def clamp_size(columns: int, lines: int) -> layout.Size:
    columns = min(max(columns, layout.MIN_COLUMNS), layout.MAX_COLUMNS)
    return columns, min(max(lines, layout.MIN_LINES), layout.MAX_LINES)


class Viewers:
    """This holds all viewers, decides which one sets each tab's size, and applies their input."""

    def __init__(self, mux: Mux, relauncher: Relauncher) -> None:
        self._mux = mux
        self._relauncher = relauncher
        self._viewers: dict[Caller, Viewer] = {}
        self._owners: dict[Tab, Viewer] = {}
        self._unfitted: set[Tab] = set()
        self._last_resize = -math.inf
        self._resize_deferred = Signal()
        self.leader: Viewer | None = None  # the one that last typed
        self._ssh_owner: Viewer | None = None
        self.attending_hosts: set[object] = set()  # other hosts with a UI that shows this one's inbox
        mux.changed.listeners.add(self._follow_changes)

    def __len__(self) -> int:
        return len(self._viewers)

    def own(self, caller: Caller) -> Viewer | None:
        return self._viewers.get(caller)

    def see(self, pane: Pane) -> bool:
        return any(viewer.sees(pane) for viewer in self._viewers.values())

    def acting_for(self, caller: Caller) -> Viewer | None:
        """Return the viewer that a verb acts on: a UI's own, or else the one last typed in."""
        return self.own(caller) or self.leader

    def active_pane(self, caller: Caller) -> Pane | None:
        if viewer := self.acting_for(caller):
            return None if viewer.is_parked else viewer.pane
        tree = self._mux.tree
        return tree.panes.get(most_recent(list(tree.panes), tree.recent) or "")

    def add(self, caller: Caller, viewer: Viewer, *, resuming: bool) -> None:
        self._viewers[caller] = viewer
        self._use_ssh_agent_of(viewer)
        viewer.look_at(viewer.workspace)
        viewer.report_focus(viewer.pane, focused=True)
        if self.leader is None:
            self.leader = viewer
            self._mux.tree.recent = viewer.recent[:]
        # After a restart, the first UI back may not be the one whose size the tab has.
        tab = viewer.tab
        if tab and (tab.size == viewer.size if resuming else self._is_alone(viewer) or not tab.shown):
            self._claim(viewer)
        self._mux.changed.fire()

    def _is_alone(self, viewer: Viewer) -> bool:
        return all(other is viewer or other.is_parked for other in self._viewers.values())

    def park(self, viewer: Viewer) -> None:
        viewer.report_focus(viewer.pane, focused=False)
        viewer.is_parked = True
        self._owners = {tab: owner for tab, owner in self._owners.items() if owner is not viewer}
        self._mux.changed.fire()

    def unpark(self, viewer: Viewer) -> None:
        if viewer.is_parked:
            viewer.is_parked = False
            viewer.report_focus(viewer.pane if viewer.has_outer_focus else None, focused=True)
            self._claim_if_free(viewer)
            self._mux.changed.fire()

    def remove(self, caller: Caller) -> None:
        viewer = self._viewers.pop(caller)
        viewer.report_focus(viewer.pane, focused=False)
        viewer.leave()
        self._owners = {tab: owner for tab, owner in self._owners.items() if owner is not viewer}
        if self.leader is viewer:
            self.leader = next(iter(self._viewers.values()), None)
        self._use_ssh_agent_of(self.leader)
        self._mux.changed.fire()

    def focus(self, caller: Caller, workspace: Workspace, pane: Pane | None) -> None:
        """Focus a pane, or whichever was last used in the workspace."""
        tree = self._mux.tree
        viewer = self.acting_for(caller)
        if pane and (tab := tree.tab_of(pane)).zoomed not in (None, pane.id):
            self._mux.rearrange(tab, tab.root)
        if viewer:
            self._move(viewer, workspace, pane)
            pane = viewer.pane
            if viewer.other_hosts:
                viewer.other_hosts.show_this_host()
        if pane:
            pane.mark_seen()
            tree.recent = [pane.id, *(other for other in tree.recent if other != pane.id)]
        self._mux.changed.fire()

    def _move(self, viewer: Viewer, workspace: Workspace | None, pane: Pane | None) -> None:
        old_tab, old_pane = viewer.tab, viewer.pane
        viewer.look_at(workspace, pane)
        if viewer.pane is not old_pane and viewer.has_outer_focus:
            viewer.report_focus(old_pane, focused=False)
            viewer.report_focus(viewer.pane, focused=True)
        if viewer.tab is not old_tab:
            self._claim_if_free(viewer)

    def _follow_changes(self) -> None:
        tabs = set(self._mux.tree.tabs())
        self._owners = {tab: owner for tab, owner in self._owners.items() if tab in tabs}
        self._unfitted &= tabs
        for viewer in self._viewers.values():
            still_open = viewer.pane and viewer.workspace and viewer.pane.id in viewer.workspace.pane_ids
            self._move(viewer, viewer.workspace, viewer.pane if still_open and viewer.tab in tabs else None)

    # Size

    def _claim_if_free(self, viewer: Viewer) -> None:
        others = (other.shown_tab for other in self._viewers.values() if other is not viewer)
        if viewer.tab not in others or viewer.tab not in self._owners:
            self._claim(viewer)

    def _claim(self, viewer: Viewer, *, in_burst: bool = False) -> None:
        """Make the viewer's size that of the tab it shows."""
        if tab := viewer.shown_tab:
            self._owners[tab] = viewer
            tab.shown = True
            if tab.size != viewer.size:
                tab.size = viewer.size
                self.refit(tab, in_burst=in_burst)

    def refit(self, tab: Tab, *, in_burst: bool) -> None:
        """Resize a tab's panes. Within a burst the layout moves at once and the programs hear later."""
        if in_burst:
            quiet = trio.current_time() - self._last_resize
            self._last_resize = trio.current_time()
            if quiet < SETTLE_SECONDS:
                self._unfitted.add(tab)
                self._resize_deferred.fire()
                self._mux.changed.fire()
                return
        self._unfitted.discard(tab)
        self._mux.fit(tab)

    async def finish_resizes(self) -> None:
        while True:
            await self._resize_deferred.until(lambda: self._unfitted)
            if trio.current_time() < self._last_resize + SETTLE_SECONDS:
                await trio.sleep_until(self._last_resize + SETTLE_SECONDS)
            else:
                self._mux.fit(self._unfitted.pop())

    # Input

    def handle(self, viewer: Viewer, message: Message) -> None:
        match message:
            case {"type": "ack"}:
                viewer.acknowledge()
            case {"type": "keys", "pane": str(pane_id), "keys": [*keys]} if all(type(k) is str for k in keys):
                if pane := self._typed_into(viewer, pane_id):
                    modes = pane.emulator.input_modes
                    pane.press(b"".join(encode_typed(key, modes) for key in keys), by_hand=True)
                elif any(is_enter(to_bytes(key)) for key in keys):
                    self._relauncher.start_if_paused(pane_id, viewer.environment)
            case {"type": "paste", "pane": str(pane_id), "text": str(text)}:
                if pane := self._typed_into(viewer, pane_id):
                    pane.press(encode_paste(to_bytes(text), pane.emulator.input_modes), by_hand=True)
            case {"type": "mouse", "pane": str(pane_id), "event": [int(code), int(x), int(y), bool(pressed)]}:
                self._mouse(viewer, pane_id, code & 0xFF, x, y, pressed)
            case {"type": "size", "size": [int(columns), int(lines)]}:
                before, viewer.size = viewer.size, clamp_size(columns, lines)
                owns_tab = viewer.tab and (self._is_alone(viewer) or self._owners.get(viewer.tab) is viewer)
                if owns_tab and viewer.size != before:
                    self._claim(viewer, in_burst=True)
            case {"type": "colors", "colors": [str(fg), str(bg)]} if _are_two_colors(fg + bg):
                viewer.colors = (fg, bg)
                if viewer is self.leader:
                    self._mux.set_default_colors(viewer.colors)
            case {"type": "outer-focus", "focused": bool(focused)}:
                if focused != viewer.has_outer_focus:
                    viewer.has_outer_focus = focused
                    viewer.report_focus(viewer.pane, focused)
                    self._mux.changed.fire()
            case {"type": "ai-mode", "shown": bool(shown)}:
                viewer.is_in_ai_mode = shown
                if shown:
                    self.lead(viewer)
                self._mux.changed.fire()
            case {"type": "redraw"}:
                viewer.redraw()
            case _:
                raise UsageError(f"Malformed {message['type']!r} message. See docs/protocol.md.")

    def lead(self, viewer: Viewer) -> None:
        self.leader = viewer
        if self._ssh_owner is not viewer:
            self._use_ssh_agent_of(viewer)
        if viewer.colors:
            self._mux.set_default_colors(viewer.colors)

    def _use_ssh_agent_of(self, viewer: Viewer | None) -> None:
        self._ssh_owner = viewer
        if viewer:
            self._mux.ssh_agent.follow(viewer.environment)

    def _typed_into(self, viewer: Viewer, pane_id: str) -> Pane | None:
        self.lead(viewer)
        self._claim(viewer)
        if viewer.tab in self._unfitted:  # what is typed must meet the size that the person sees
            self.refit(viewer.tab, in_burst=False)
        viewer.expect_echo()
        self._mux.pacer.key_pressed(pane_id)
        pane = self._mux.tree.panes.get(pane_id)
        if pane is None or not pane.alive:
            return None
        agent_marks.set_driver(pane, None)
        return pane

    def _mouse(self, viewer: Viewer, pane_id: str, code: int, x: int, y: int, pressed: bool) -> None:
        # A pointer that merely passes over a UI does not make it the owner.
        pane = self._mux.tree.panes.get(pane_id) if code & MOUSE_MOVED else self._typed_into(viewer, pane_id)
        if pane and pane.alive:
            columns, lines = pane.emulator.size
            x, y = min(max(x, 0), columns - 1), min(max(y, 0), lines - 1)
            pane.write(encode_mouse(code, x, y, pressed, pane.emulator.input_modes))
