"""Telling the person about panes that they cannot see."""

import time
from typing import TYPE_CHECKING

from zerotui.core.naming import with_workspace
from zerotui.core.text import shorten
from zerotui.core.wire import Message, host_of
from zerotui.ui.pane_labels import has_known_state, placed_name

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

_TOAST_CELLS = 200
_REPEAT_SECONDS = 2.0  # an agent may ring or notify for the very thing that its state has told


class Alerts:
    def __init__(self, app: "ZerotuiApp") -> None:
        self.has_outer_focus = True
        self._app = app
        self._told: dict[str, float] = {}
        self._lost_at: dict[str, float] = {}  # when a message for each pane was last lost

    def take(self, event: Message) -> None:
        app, pane = self._app, event.get("pane")
        was_told = time.monotonic() < self._told.get(pane or "", 0) + _REPEAT_SECONDS
        match event["event"]:
            case "bell-rang" if not (was_told or self._state_speaks_for(pane)):
                app.outer.ring()
            case "notified" if not was_told:
                text = ": ".join(filter(None, (event["title"], event["body"])))
                self._tell(pane, self._who(event), text, ring=False, to_terminal=not self.has_outer_focus)
            case "state-changed" if event["needs_you"]:
                self._tell(pane, f"{self._who(event)}: {event['state']}", event["summary"])
            case "approval-requested":
                who = with_workspace(event["name"], event.get("workspace"), host_of(event["id"]))
                self._tell(
                    pane if event["is_in_pane"] else None,
                    f"{who}: request",
                    event["question"].partition("\n")[0],
                )
            case "message-undelivered" if event["kept"]:
                self._tell_of_lost(event)
            case "message-queued" if event["sender"] == "you":
                app.flash(f"queued for {event['name']}: {event['reason']}")
            case "auto-approval-started":
                title = f"{self._who(event)}: approves in {event['seconds']:g} s"
                how = f"A key in its pane cancels, as does {app.keymap.chord('inbox')} then d."
                text = f"{shorten(event['command'], _TOAST_CELLS)}\n{how}"
                app.notify(text, title=title, timeout=max(event["seconds"], 2), markup=False)

    def _who(self, event: Message) -> str:
        return placed_name(self._app.scene, event["pane"], event["name"], event.get("workspace", ""))

    def _tell_of_lost(self, event: Message) -> None:
        """A whole queue can be lost at once, and is worth one alert."""
        now, pane = time.monotonic(), event["pane"]
        if now > self._lost_at.get(pane, -_REPEAT_SECONDS) + _REPEAT_SECONDS:
            self._tell(None, f"Message to {self._who(event)}: {event['status']}", event["reason"])
        self._lost_at[pane] = now

    def _state_speaks_for(self, pane_id: str | None) -> bool:
        """Codex rings at the end of every turn out of sight, even one whose reply an ask takes."""
        pane = self._app.scene.panes.get(pane_id or "")
        return pane is not None and has_known_state(pane) and not self._app.scene.placement(pane_id)

    def _tell(
        self, pane: str | None, title: str, text: str, *, ring: bool = True, to_terminal: bool = True
    ) -> None:
        app, ways = self._app, self._app.settings["notify"]
        is_shown = app.scene.placement(pane) is not None
        if is_shown and self.has_outer_focus:
            return
        self._told[pane or ""] = time.monotonic() if ring else 0
        if "toast" in ways and not is_shown and not app.commands.agents.inbox_is_open:
            app.notify(shorten(text, _TOAST_CELLS), title=title, markup=False)
        if "bell" in ways and ring:
            app.outer.ring()
        if "osc9" in ways and to_terminal:
            app.outer.notify(f"{title}: {text}")
        if "osc777" in ways and to_terminal:
            app.outer.notify_with_title(title, text)
