"""This module keeps the UI in step with the server."""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from zerotui import __version__
from zerotui.errors import ZerotuiError
from zerotui.mux.schema import DOCK_BACKLOG
from zerotui.protocol.client import GreetedConnection
from zerotui.protocol.events import Event, StateEvent
from zerotui.protocol.wire import EventMessage, ServerMessage, SettingsMessage
from zerotui.runtime.features import installed_features
from zerotui.ui.context import UiContext
from zerotui.ui.events import Joined, kinds_taken_by, read_event
from zerotui.ui.input_router import InputRouter
from zerotui.ui.main_screen import FAULT_SECONDS
from zerotui.ui.preferences import Preferences, settings_of
from zerotui.ui.server_connection import greet_again, version_advice


class ServerSync:
    """The server sync attaches, attaches again after a restart, and hands on what the server sends."""

    def __init__(self, ui: UiContext, greeted: GreetedConnection) -> None:
        self._ui = ui
        self._main = ui.main
        self._server = ui.server
        self._router = ui.part(InputRouter)
        self._greeted: GreetedConnection | None = greeted  # until it has attached
        self._is_restarting = False
        self._handlers: dict[str, tuple[Callable[..., object], tuple[type[Event], ...]]] = {}
        self._states: set[str] = set()  # the names of the state events that this server has sent
        ui.server.on_message = self._receive
        ui.server.on_lost = self._connection_lost
        ui.server.on_stuck = partial(ui.complain, seconds=FAULT_SECONDS)
        self._main.terminal_view.resized = self._report_size

    def _report_size(self) -> None:
        """Tell the server the panes' size. The first report attaches, since that needs a size."""
        self._main.fit_sidebar()
        if greeted := self._greeted:
            self._greeted = None
            self._main.app.run_worker(self._join(greeted, resume=False))
        elif self._server.is_attached:
            self._server.send("size", size=self._main.terminal_view.size)

    async def _join(self, greeted: GreetedConnection, *, resume: bool) -> None:
        server = self._server
        focus = self._ui.scene.state["pane"]
        self._is_restarting = False
        await server.open(greeted.connection)
        server.send("attach", size=self._main.terminal_view.size, resume=resume, focus=focus)
        server.send("colors", colors=self._ui.appearance.pane_colors)
        with suppress(ZerotuiError):  # the server went away again, which has its own handler
            self._main.dock.load(await server.call(DOCK_BACKLOG))
            server.is_attached = True
            self._report_size()
            self._apply_settings()
            if (version := self._main.preferences.server_version) != __version__:
                self._ui.complain(version_advice(version))
            self._ui.jobs.tell_dialogs(EventMessage(type="event", event=Joined.name_on_wire()))
            self._router.resume()
        gc.freeze()  # what exists now lives as long as the UI, so spare the collector from scanning it
        gc.enable()

    def _take_settings(self, message: SettingsMessage) -> None:
        self._main.preferences = Preferences(message)
        self._ui.appearance.load(self._ui.settings["theme"])

    def _apply_settings(self) -> None:
        self._ui.appearance.apply()
        self._main.fit_sidebar()
        self._main.update_all()
        if mode := self._main.dock.added_mode:
            mode.prepare()
        for problems in (self._main.preferences.problems, self._ui.appearance.problems):
            while problems:
                self._ui.complain(problems.pop(0))

    def _connection_lost(self) -> None:
        self._server.is_attached = False
        if self._main.tab_bar.is_microphone_open:
            self._ui.notify("The server has left, which closed the microphone.")
        for name in list(self._states):  # a new server says nothing of a feature until that is used
            self.show_event(EventMessage(type="event", event=name))
        self._main.update_chrome()
        self._main.app.run_worker(self._reconnect())

    async def _reconnect(self) -> None:
        try:
            greeted = await greet_again(is_restart=self._is_restarting)
        except ZerotuiError as error:
            self._ui.leave(f"lost the server. {error}", 1)
        else:
            self._take_settings(settings_of(greeted))
            await self._join(greeted, resume=True)

    def _receive(self, message: ServerMessage) -> None:
        ui, main = self._ui, self._main
        match message["type"]:
            case "frame":
                main.terminal_view.update(set().union(*map(ui.scene.apply, message["panes"])))
                self._server.send("ack")
                main.welcome.give_way()
                for job in ui.history.follow_resizes():
                    ui.jobs.run(job)
            case "state":
                ui.scene.set_state(message["state"])
                main.dock.follow_focus(by_person=self._server.is_calling)
                main.update_all()
                for dialog in ui.jobs.shown_dialogs:
                    dialog.follow_state()
                main.welcome.give_way()
            case "welcome":
                ui.jobs.run(self._welcome, holds_input=False)
            case "settings":
                self._take_settings(message)
                self._apply_settings()
            case "event":
                self.show_event(message)
            case "error":
                ui.complain(message["message"])
            case "bye" if message["reason"] == "stop":
                self._ui.leave("the server stopped")
            case "bye":
                self._server.is_attached = False  # what is typed from here on waits for the next server
                self._is_restarting = True

    async def _welcome(self) -> None:
        from zerotui.agents.schema import LIST_CLIS  # only a first launch needs it so early

        clis = await self._server.call(LIST_CLIS)
        agents = [each["name"] for each in clis if each["agent"] and each["installed"]]
        if not self._router.has_had_prefix:
            self._main.welcome.show(self._ui.keymap, agents)

    def show_event(self, message: EventMessage) -> None:
        name = message["event"]
        is_shown = self._ui.jobs.tell_dialogs(message)
        owners = [each for each in installed_features() if name in each.events or name in each.notices]
        if not owners:
            from zerotui.ui.alerts import Alerts  # attaching does not need it

            self._ui.part(Alerts).take(message, is_shown=is_shown)
        for feature in owners:
            if name in feature.events:
                self._run_handler(feature.locate(feature.events[name]), message)
            if name in feature.notices and not is_shown:
                self._run_handler(feature.locate(feature.notices[name]), message)

    def _run_handler(self, reference: str, message: EventMessage) -> None:
        """Give a feature's handler the event, as the class that it asks for, and the event's host."""
        if reference not in self._handlers:
            found = self._ui.handler(reference)
            self._handlers[reference] = found, kinds_taken_by(found)
        handler, kinds = self._handlers[reference]
        if event := read_event(message, kinds):
            if isinstance(event, StateEvent):
                self._states.add(message["event"])
            handler(event, message.get("host"))
