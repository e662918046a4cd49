"""This module tells the person of what happens out of their sight."""

import time
from dataclasses import dataclass, field

from zerotui.agents.schema import AutoApprovalStarted, MessageQueued, MessageUndelivered, StateChanged
from zerotui.audio.schema import AudioFailed
from zerotui.mux.schema import BellRang, ChatMessage, ClipboardSet, Notified, PaneEvent
from zerotui.protocol.wire import EventMessage, host_of
from zerotui.remote.schema import HostChanged
from zerotui.runtime.schema import ApprovalRequested, FaultFound, TaskFailed
from zerotui.text.pane_names import with_workspace
from zerotui.text.strings import count, shorten
from zerotui.ui.context import UiContext
from zerotui.ui.dock.panel import DOCK_EVENTS
from zerotui.ui.events import read_event
from zerotui.ui.main_screen import FAULT_SECONDS
from zerotui.ui.pane_labels import has_known_state, placed_name
from zerotui.ui.screens.inbox import InboxDialog

_AUDIO_FAILURE_SECONDS = 15.0
_TOAST_CELLS, _NAME_CELLS = 200, 20
_REPEAT_SECONDS = 2.0  # an agent may ring or notify for the very thing that its state has told
_OF_PANES = BellRang, Notified, StateChanged, MessageUndelivered, MessageQueued, AutoApprovalStarted
_OF_THE_SERVER = ApprovalRequested, HostChanged, ClipboardSet, FaultFound, AudioFailed, TaskFailed


@dataclass(eq=False)
class Alerts:
    """Alerts turn the events that belong to no feature into toasts, bells and desktop notices."""

    _ui: UiContext
    _lost_hosts: set[str] = field(default_factory=set)
    _told: dict[str, float] = field(default_factory=dict)
    _lost_at: dict[str, float] = field(default_factory=dict)  # when a message for each pane was last lost

    def take(self, message: EventMessage, *, is_shown: bool) -> None:
        """Tell of an event. ``is_shown`` says that an open screen shows what it is about."""
        ui = self._ui
        if entry := read_event(message, DOCK_EVENTS):
            unread = ui.dock.unread
            ui.dock.add(entry)
            if isinstance(entry, ChatMessage) and ui.dock.unread > unread:
                ui.notify(shorten(entry.text, _TOAST_CELLS), title=entry.sender)
                ui.update_chrome()
        match event := read_event(message, _OF_PANES + _OF_THE_SERVER):
            case BellRang() if not (self._was_told(event.pane) or self._state_speaks_for(event.pane)):
                ui.main.outer.ring()
            case Notified() if not self._was_told(event.pane):
                text = ": ".join(filter(None, (event.title, event.body)))
                self._tell(event.pane, self._who(event), text, ring=False, to_terminal=not ui.has_outer_focus)
            case StateChanged(needs_you=True):
                self._tell(event.pane, f"{self._who(event)}: {event.state}", event.summary)
            case ApprovalRequested():
                who = with_workspace(event.name, event.workspace, host_of(event.id))
                first_line = event.question.partition("\n")[0]
                self._tell(event.pane if event.is_in_pane else None, f"{who}: request", first_line)
            case MessageUndelivered(kept=True):
                self._tell_of_lost(event)
            case MessageQueued(sender="you"):
                ui.flash(f"queued for {event.name}: {event.reason}")
            case AutoApprovalStarted():
                title = f"{self._who(event)}: approves in {event.seconds:g} s"
                how = f"A key in its pane cancels, as does {ui.keymap.chord('inbox')} then d."
                text = f"{shorten(event.command, _TOAST_CELLS)}\n{how}"
                ui.notify(text, title=title, timeout=max(event.seconds, 2))
            case HostChanged():
                self._tell_of_host(event, is_shown=is_shown)
            case ClipboardSet() if not event.pane:
                ui.copy(event.text)
            case ClipboardSet() if not ui.main.dialog_open:  # the server cannot know what covers a pane
                ui.copy(event.text)
                ui.flash(f"{shorten(event.name, _NAME_CELLS)} copied {count(len(event.text), 'character')}")
            case FaultFound():
                ui.complain(event.message, seconds=FAULT_SECONDS)
            case AudioFailed():
                ui.complain(event.message, seconds=_AUDIO_FAILURE_SECONDS)
            case TaskFailed():
                failure = f"The server's task {event.task!r} failed: {event.error}."
                ui.complain(f"{failure} See the dock's Log tab.")

    def _was_told(self, pane: str) -> bool:
        return time.monotonic() < self._told.get(pane, 0) + _REPEAT_SECONDS

    def _tell_of_host(self, event: HostChanged, *, is_shown: bool) -> None:
        """Tell once of a host that goes, and once as it returns."""
        if event.link == "down" and event.host not in self._lost_hosts:
            self._lost_hosts.add(event.host)
            if not is_shown:
                self._ui.announce(f"{event.host} is unreachable", event.reason, "hosts")
        elif event.link == "up" and event.host in self._lost_hosts:
            self._lost_hosts.remove(event.host)
            self._ui.flash(f"{event.host} is back")

    def _who(self, event: PaneEvent, workspace: str = "") -> str:
        return placed_name(self._ui.scene, event.pane, event.name, workspace)

    def _tell_of_lost(self, event: MessageUndelivered) -> None:
        """Tell of a lost message. A whole queue can be lost at once, and is worth one alert."""
        now = time.monotonic()
        if now > self._lost_at.get(event.pane, -_REPEAT_SECONDS) + _REPEAT_SECONDS:
            self._tell(None, f"Message to {self._who(event, event.workspace)}: {event.status}", event.reason)
        self._lost_at[event.pane] = now

    def _state_speaks_for(self, pane_id: str) -> bool:
        """Return whether its bell adds nothing.

        Codex rings at the end of every turn out of sight, even one whose reply an ask takes.
        """
        pane = self._ui.scene.panes.get(pane_id)
        return pane is not None and has_known_state(pane) and not self._ui.scene.placement(pane_id)

    def _tell(
        self, pane: str | None, title: str, text: str, *, ring: bool = True, to_terminal: bool = True
    ) -> None:
        ui = self._ui
        ways = self._ui.settings["notify"]
        is_shown = ui.scene.placement(pane) is not None
        if is_shown and ui.has_outer_focus:
            return
        self._told[pane or ""] = time.monotonic() if ring else 0
        is_inbox_open = any(isinstance(dialog, InboxDialog) for dialog in ui.jobs.shown_dialogs)
        if "toast" in ways and not is_shown and not is_inbox_open:
            ui.notify(shorten(text, _TOAST_CELLS), title=title)
        if "bell" in ways and ring:
            ui.main.outer.ring()
        if "osc9" in ways and to_terminal:
            ui.main.outer.notify(f"{title}: {text}")
        if "osc777" in ways and to_terminal:
            ui.main.outer.notify_with_title(title, text)
