"""This module puts the UI together. Only the launcher imports it."""

import asyncio
import selectors
import sys
from functools import partial
from pathlib import Path

from textual.app import App
from textual.driver import Driver

from zerotui.protocol.client import GreetedConnection
from zerotui.runtime.features import installed_features
from zerotui.ui import textual_internals
from zerotui.ui.appearance import Appearance, textual_theme
from zerotui.ui.context import UiContext
from zerotui.ui.dock.panel import Dock
from zerotui.ui.input_router import InputRouter
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.outer_terminal.color_depth import has_true_color
from zerotui.ui.preferences import Preferences, settings_of
from zerotui.ui.server_sync import ServerSync
from zerotui.ui.widgets.messages import ActionChosen, TargetChosen


def platform_loop() -> asyncio.AbstractEventLoop | None:
    """Return a loop for macOS, whose kqueue refuses /dev/tty, the input under `xargs -o` or `</dev/tty`."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector()) if sys.platform == "darwin" else None


class ZerotuiApp(App[str], inherit_bindings=False):
    """The app makes the UI's parts and acts on its widgets' messages. Its result says why it ended."""

    CSS_PATH = "app.tcss"
    TITLE = "zerotui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False  # in every widget

    def __init__(self, greeted: GreetedConnection, themes: Path, driver: type[Driver] | None = None) -> None:
        super().__init__(driver_class=driver, ansi_color=True)
        self.animation_level = "none"
        preferences = Preferences(settings_of(greeted))
        appearance = Appearance(themes, self._apply_theme)
        appearance.load(preferences.settings["theme"])
        self.ui = UiContext(preferences, appearance)
        self.main = self.ui.main
        self.router = self.ui.part(InputRouter)
        self.sync = ServerSync(self.ui, greeted)
        # For the driver
        self.outer = self.main.outer
        self.receive_input = self.router.feed
        self.redraw = self.main.redraw
        self.leave = self.ui.leave
        textual_internals.set_color_depth(self, true_color=has_true_color())
        self._register_theme()

    def get_default_screen(self) -> MainScreen:
        return self.main

    def on_mount(self) -> None:
        # Input and frames are handled in plain callbacks, whose errors asyncio would only log.
        asyncio.get_running_loop().set_exception_handler(partial(textual_internals.crash, self))
        self.main.update_chrome()

    def on_unmount(self) -> None:
        self.ui.server.close()

    # The theme

    def _register_theme(self) -> None:
        theme = textual_theme(self.ui.appearance.theme)
        self.register_theme(theme)
        self.theme = theme.name

    def _apply_theme(self) -> None:
        if self.ui.server.is_attached:
            self.ui.server.send("colors", colors=self.ui.appearance.pane_colors)
        if self.ui.scene.theme != self.ui.appearance.theme:
            self.main.terminal_view.set_theme(self.ui.appearance.theme)
            self._register_theme()
            self.redraw()

    # Widgets' messages. The router lets them arrive before the next input, which then waits for the job.

    def on_target_chosen(self, message: TargetChosen) -> None:
        self.ui.jobs.run(partial(self.ui.go_to, message.target))

    def on_action_chosen(self, message: ActionChosen) -> None:
        if self.ui.has_action(message.action):
            self.ui.jobs.run(partial(self.ui.run_action, message.action, *message.arguments))

    def on_tab_bar_status_clicked(self) -> None:
        if self.ui.scene.state["inbox"]:
            self.ui.jobs.run(partial(self.ui.run_action, "inbox"))
        elif self.main.dock.unread:
            self.ui.jobs.run(partial(self.ui.open_dock, "bot"))
        else:
            self.ui.jobs.run(partial(self.ui.run_action, "help"))

    def _run_dock_command(self, name: str, *arguments: object) -> None:
        """Run a function of ``commands/dock.py``, which attaching does not load."""
        self.ui.jobs.run(partial(self.ui.handler(f"zerotui.ui.commands.dock:{name}"), *arguments))

    def on_dock_submitted(self, message: Dock.Submitted) -> None:
        self._run_dock_command("send", message)

    def on_dock_targets_wanted(self) -> None:
        self._run_dock_command("choose_targets")

    def on_dock_menu_wanted(self) -> None:
        self._run_dock_command("load_menu")

    def on_dock_escaped(self, message: Dock.Escaped) -> None:
        handlers = (each.locate(each.dock_escape) for each in installed_features() if each.dock_escape)
        if message.mode and message.mode.is_busy:
            self.ui.jobs.run(message.mode.cancel)
        elif not any(self.ui.handler(each)() for each in handlers):
            self.main.focus_pane()
