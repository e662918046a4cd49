"""These commands act on the UI itself: copy mode, the sidebar, the theme and the help."""

from collections.abc import Callable
from dataclasses import dataclass

from zerotui.config.themes import AUTO
from zerotui.errors import ZerotuiError
from zerotui.protocol.server_schema import SET_SETTING
from zerotui.ui.appearance import Appearance
from zerotui.ui.chrome.key_help import HelpDialog
from zerotui.ui.context import UiContext
from zerotui.ui.input_router import InputRouter
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.panes.copy_mode_controller import CopyModeController
from zerotui.ui.widgets.dialogs import Choice, Picker


@dataclass(eq=False)
class GeneralCommands:
    """The general commands are those that need more of the UI than its context offers."""

    _ui: UiContext
    _main: MainScreen
    _history: CopyModeController
    _appearance: Appearance
    _router: InputRouter
    _leave: Callable[[str], None]

    async def copy_mode(self, first_key: str | None = None) -> None:
        self._main.focus_pane()
        mode = await self._history.enter(self._ui.pane["id"], keyboard=True)
        if mode and first_key:
            await mode.press(first_key)
            self._history.changed()

    async def paste(self) -> None:
        if not self._main.copied:
            chord = self._ui.keymap.chord("copy-mode")
            raise ZerotuiError(f"Nothing is copied yet. Drag over text, or press {chord}.")
        self._router.paste_next(self._main.copied.replace("\n", "\r"))  # as terminals paste line breaks

    async def toggle_sidebar(self) -> None:
        await self._main.show_sidebar(not self._main.sidebar.display)

    async def browse_sidebar(self) -> None:
        if not self._main.sidebar.display:
            await self._main.show_sidebar(True)
        self._main.set_focus(self._main.sidebar)

    async def toggle_dock(self) -> None:
        dock = self._ui.dock
        if dock.display and dock.has_focus_within:
            dock.display = False
            self._main.focus_pane()
            self._main.update_chrome()
            await self._main.after_refresh()
        else:
            await self._main.open_dock("bot" if dock.unread else dock.tab)

    async def choose_theme(self) -> None:
        appearance = self._appearance
        before = self._ui.settings["theme"].lower()
        appearance.load(before)
        while appearance.problems:
            self._ui.complain(appearance.problems.pop(0))
        names = [AUTO, *appearance.themes]
        choices = [Choice(name, "follows the terminal" if name == AUTO else "", name) for name in names]
        start = names.index(before) if before in names else 0
        picked = await self._ui.jobs.ask(Picker("Theme", choices, start=start, preview=appearance.preview))
        appearance.preview(picked or before)
        if picked:
            await self._ui.call(SET_SETTING, name="theme", value=f'"{picked}"')

    async def redraw(self) -> None:
        self._ui.server.send("redraw")
        self._main.redraw()

    async def help(self) -> None:
        await self._ui.jobs.ask(HelpDialog(self._ui.keymap))

    async def detach(self) -> None:
        self._leave("detached")
