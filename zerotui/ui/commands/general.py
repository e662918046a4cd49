"""These commands act on the UI itself: copy mode, the sidebar, the palette, the theme and the help."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from zerotui.config.keymap import ACTIONS
from zerotui.config.themes import AUTO
from zerotui.errors import ZerotuiError
from zerotui.ui.appearance import Appearance
from zerotui.ui.chrome.key_help import HelpDialog
from zerotui.ui.commands.panes import launch_choices, workspace_choices
from zerotui.ui.context import UiContext
from zerotui.ui.input_router import InputRouter
from zerotui.ui.jobs import Job
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.pane_labels import activity
from zerotui.ui.panes.copy_mode_controller import CopyModeController
from zerotui.ui.panes.scene import panes_in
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
        dock = self._main.dock
        if dock.display and dock.has_focus_within:
            dock.display = False
            self._main.focus_pane()
            self._main.update_chrome()
            await self._main.after_refresh()
        else:
            await self._main.open_dock("bot" if dock.unread else dock.tab)

    async def palette(self) -> None:
        ui = self._ui
        choices: list[Choice[Job]] = [
            Choice(f"{each['name']}/{pane['name']}", activity(pane) or "pane", partial(ui.go_to, pane["id"]))
            for each in ui.scene.state["workspaces"]
            for pane in panes_in(each)
        ]
        choices += workspace_choices(ui, "Workspace {}")
        choices += [
            Choice(action.title, ui.keymap.chord(action.id), partial(ui.run_action, action.id))
            for action in ACTIONS
            if not action.handler.endswith((":go_to_tab", ".palette"))
        ]
        with suppress(ZerotuiError):  # the palette is a way out of a host that does not answer
            choices += await launch_choices(ui, "New tab: {}")
        for verb in self._main.preferences.palette_verbs:
            choices.append(Choice(verb["title"], "", partial(ui.call, verb["verb"])))
        await ui.jobs.pick("Palette", choices)

    async def choose_theme(self) -> None:
        appearance, before = self._appearance, self._ui.settings["theme"].lower()
        appearance.load(before)
        while appearance.problems:
            self._ui.complain(appearance.problems.pop(0))
        names = [AUTO, *appearance.themes]
        choices = [Choice(name, "follows the terminal" if name == AUTO else "", name) for name in names]
        start = names.index(before) if before in names else 0
        picked = await self._ui.jobs.ask(Picker("Theme", choices, start=start, preview=appearance.preview))
        appearance.preview(picked or before)
        if picked:
            await self._ui.call("config set", name="theme", value=f'"{picked}"')

    async def redraw(self) -> None:
        self._ui.server.send("redraw")
        self._main.redraw()

    async def help(self) -> None:
        await self._ui.jobs.ask(HelpDialog(self._ui.keymap))

    async def detach(self) -> None:
        self._leave("detached")
