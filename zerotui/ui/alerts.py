"""This module tells the person of what happens out of their sight."""

import time

from zerotui.protocol.wire import Message, host_of
from zerotui.text.pane_names import with_workspace
from zerotui.text.strings import count, shorten
from zerotui.ui.context import UiContext
from zerotui.ui.dock.panel import TAB_OF_EVENT
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.pane_labels import has_known_state, placed_name
from zerotui.ui.screens.inbox import InboxDialog

FAULT_SECONDS = 20.0
_AUDIO_FAILURE_SECONDS = 15.0
_TOAST_CELLS, _NAME_CELLS = 200, 20
_REPEAT_SECONDS = 2.0  # an agent may ring or notify for the very thing that its state has told


class Alerts:
    """Alerts turn the events that belong to no feature into toasts, bells and desktop notices."""

    def __init__(self, ui: UiContext, main: MainScreen) -> None:
        self.has_outer_focus = True
        self._ui = ui
        self._main = main
        self._lost_hosts: set[str] = set()
        self._told: dict[str, float] = {}
        self._lost_at: dict[str, float] = {}  # when a message for each pane was last lost

    def take(self, event: Message, *, is_shown: bool) -> None:
        """Tell of an event. ``is_shown`` says that an open screen shows what it is about."""
        ui, pane = self._ui, event.get("pane")
        was_told = time.monotonic() < self._told.get(pane or "", 0) + _REPEAT_SECONDS
        match event["event"]:
            case "bell-rang" if not (was_told or self._state_speaks_for(pane)):
                self._main.outer.ring()
            case "notified" if not was_told:
                text = ": ".join(filter(None, (event["title"], event["body"])))
                self._tell(pane, self._who(event), text, ring=False, to_terminal=not self.has_outer_focus)
            case "state-changed" if event["needs_you"]:
                self._tell(pane, f"{self._who(event)}: {event['state']}", event["summary"])
            case "approval-requested":
                who = with_workspace(event["name"], event.get("workspace"), host_of(event["id"]))
                first_line = event["question"].partition("\n")[0]
                self._tell(pane if event["is_in_pane"] else None, f"{who}: request", first_line)
            case "message-undelivered" if event["kept"]:
                self._tell_of_lost(event)
            case "message-queued" if event["sender"] == "you":
                ui.flash(f"queued for {event['name']}: {event['reason']}")
            case "auto-approval-started":
                title = f"{self._who(event)}: approves in {event['seconds']:g} s"
                how = f"A key in its pane cancels, as does {ui.keymap.chord('inbox')} then d."
                text = f"{shorten(event['command'], _TOAST_CELLS)}\n{how}"
                ui.notify(text, title=title, timeout=max(event["seconds"], 2))
            case "host-changed":
                self._tell_of_host(event, is_shown=is_shown)
            case "clipboard-set" if not pane:
                ui.copy(event["text"])
            case "clipboard-set" if not self._main.dialog_open:  # the server cannot know what covers a pane
                ui.copy(event["text"])
                ui.flash(
                    f"{shorten(event['name'], _NAME_CELLS)} copied {count(len(event['text']), 'character')}"
                )
            case "fault-found":
                ui.complain(event["message"], seconds=FAULT_SECONDS)
            case "audio-failed":
                ui.complain(event["message"], seconds=_AUDIO_FAILURE_SECONDS)
            case "task-failed":
                failure = f"The server's task {event['task']!r} failed: {event['error']}."
                ui.complain(f"{failure} See the dock's Log tab.")
            case kind if kind in TAB_OF_EVENT:
                unread = self._main.dock.unread
                self._main.dock.add(event)
                if self._main.dock.unread > unread:
                    ui.notify(shorten(event["text"], _TOAST_CELLS), title=event["sender"])
                    ui.update_chrome()

    def _tell_of_host(self, event: Message, *, is_shown: bool) -> None:
        """Tell once of a host that goes, and once as it returns."""
        name = event["host"]
        if event["link"] == "down" and name not in self._lost_hosts:
            self._lost_hosts.add(name)
            if not is_shown:
                self._ui.announce(f"{name} is unreachable", event["reason"], "hosts")
        elif event["link"] == "up" and name in self._lost_hosts:
            self._lost_hosts.remove(name)
            self._ui.flash(f"{name} is back")

    def _who(self, event: Message) -> str:
        return placed_name(self._ui.scene, event["pane"], event["name"], event.get("workspace", ""))

    def _tell_of_lost(self, event: Message) -> None:
        """Tell of a lost message. A whole queue can be lost at once, and is worth one alert."""
        now, pane = time.monotonic(), event["pane"]
        if now > self._lost_at.get(pane, -_REPEAT_SECONDS) + _REPEAT_SECONDS:
            self._tell(None, f"Message to {self._who(event)}: {event['status']}", event["reason"])
        self._lost_at[pane] = now

    def _state_speaks_for(self, pane_id: str | None) -> bool:
        """Return whether its bell adds nothing.

        Codex rings at the end of every turn out of sight, even one whose reply an ask takes.
        """
        pane = self._ui.scene.panes.get(pane_id or "")
        return pane is not None and has_known_state(pane) and not self._ui.scene.placement(pane_id)

    def _tell(
        self, pane: str | None, title: str, text: str, *, ring: bool = True, to_terminal: bool = True
    ) -> None:
        ui, ways = self._ui, self._ui.settings["notify"]
        is_shown = ui.scene.placement(pane) is not None
        if is_shown and self.has_outer_focus:
            return
        self._told[pane or ""] = time.monotonic() if ring else 0
        is_inbox_open = any(isinstance(dialog, InboxDialog) for dialog in ui.jobs.shown_dialogs)
        if "toast" in ways and not is_shown and not is_inbox_open:
            ui.notify(shorten(text, _TOAST_CELLS), title=title)
        if "bell" in ways and ring:
            self._main.outer.ring()
        if "osc9" in ways and to_terminal:
            self._main.outer.notify(f"{title}: {text}")
        if "osc777" in ways and to_terminal:
            self._main.outer.notify_with_title(title, text)
