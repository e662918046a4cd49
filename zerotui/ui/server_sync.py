"""Keeping the UI in step with the server: attaching, attaching again, and taking in what it sends."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from zerotui.core.client import Greeted
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import count, shorten
from zerotui.core.wire import Message
from zerotui.ui import audio_commands
from zerotui.ui.dock.panel import TAB_OF_EVENT
from zerotui.ui.server_connection import ServerConnection, greet_again, version_advice
from zerotui.ui.workbench import commands as workbench_commands

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

_STATE_SECONDS = 3.0
_FAULT_SECONDS = 20.0
_NAME_CELLS = 20


class ServerSync:
    def __init__(self, app: "ZerotuiApp", greeted: Greeted) -> None:
        self.link = ServerConnection(self._receive, self._connection_lost, self._server_stuck)
        self._app = app
        self._greeted: Greeted | None = greeted
        self._is_restarting = False
        self._state_arrived = asyncio.Event()

    def report_size(self) -> None:
        """The first report attaches, since the server needs a size for that."""
        if greeted := self._greeted:
            self._greeted = None
            self._app.run_worker(self._join(greeted, resume=False))
        elif self._app.attached:
            self.link.send("size", size=self._app.terminal_view.size)

    async def wait_for_state(self, condition: Callable[[], bool]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_STATE_SECONDS):
                while not condition():
                    self._state_arrived.clear()
                    await self._state_arrived.wait()

    async def _join(self, greeted: Greeted, *, resume: bool) -> None:
        app, self._is_restarting = self._app, False
        await self.link.open(greeted.connection)
        self.link.send("attach", size=app.terminal_view.size, resume=resume, focus=app.scene.state["pane"])
        self.link.send("colors", colors=app.appearance.pane_colors)
        with suppress(ZerotuiError):  # the server went away again, which has its own handler
            app.dock.load(await self.link.call("dock-backlog"))
            app.attached = True
            self.report_size()
            app.apply_settings()
            for advice in version_advice(greeted.settings):
                app.complain(advice)
            app.jobs.tell_dialogs({"event": "joined"})
            app.router.resume()
        gc.freeze()  # what exists now lives as long as the UI, so spare the collector from scanning it
        gc.enable()

    def _connection_lost(self) -> None:
        app = self._app
        app.attached = False
        app.commands.audio.forget_server()
        app.update_chrome()
        app.run_worker(self._reconnect())

    def _server_stuck(self, message: str) -> None:
        self._app.complain(message, seconds=_FAULT_SECONDS)

    async def _reconnect(self) -> None:
        try:
            greeted = await greet_again(is_restart=self._is_restarting)
        except ZerotuiError as error:
            self._app.leave(f"lost the server. {error}", 1)
        else:
            self._app.take_settings(greeted.settings)
            await self._join(greeted, resume=True)

    def _receive(self, message: Message) -> None:
        app = self._app
        match message["type"]:
            case "frame":
                app.terminal_view.update(set().union(*map(app.scene.apply, message["panes"])))
                self.link.send("ack")
                app.welcome.give_way()
                for job in app.history.follow_resizes():
                    app.jobs.run(job)
            case "state":
                app.scene.set_state(message["state"])
                app.dock.follow_focus(by_person=self.link.is_calling)
                app.update_chrome()
                app.terminal_view.update()
                app.commands.agents.follow_state()
                app.welcome.give_way()
                self._state_arrived.set()
            case "welcome":
                app.jobs.run(self._welcome, holds_input=False)
            case "settings":
                app.take_settings(message)
                app.apply_settings()
            case "event":
                self._show_event(message)
            case "error":
                app.complain(message["message"])
            case "bye" if message["reason"] == "stop":
                app.leave("the server stopped")
            case "bye":
                app.attached = False  # what is typed from here on waits for the next server
                self._is_restarting = True

    async def _welcome(self) -> None:
        definitions = await self.link.call("clis")
        if not self._app.router.has_had_prefix:
            self._app.welcome.show(self._app.keymap, definitions)

    def _show_event(self, event: Message) -> None:
        app, kind = self._app, event["event"]
        if kind in TAB_OF_EVENT:
            unread = app.dock.unread
            app.dock.add(event)
            if app.dock.unread > unread:
                app.notify(shorten(event["text"], 200), title=event["sender"], markup=False)
                app.update_chrome()
        elif kind == "assistant-phase":
            app.dock.assistant.show_phase(event["phase"], event["detail"])
        elif kind.startswith(audio_commands.EVENTS):
            app.commands.audio.take(event)
        elif kind in workbench_commands.EVENTS:
            app.commands.workbench.take(event)
        elif kind == "clipboard-set":
            self._set_clipboard(event)
        elif kind == "fault-found":
            app.complain(event["message"], seconds=_FAULT_SECONDS)
        elif kind == "task-failed":
            app.complain(
                f"The server's task {event['task']!r} failed: {event['error']}. See the dock's Log tab."
            )
        else:
            app.alerts.take(event)

    def _set_clipboard(self, event: Message) -> None:
        """The server knows which panes are shown, but not whether a dialog covers them."""
        app, text = self._app, event["text"]
        if not event.get("pane"):
            app.copy(text)
        elif not app.dialog_open:
            app.copy(text)
            app.flash(f"{shorten(event['name'], _NAME_CELLS)} copied {count(len(text), 'character')}")
