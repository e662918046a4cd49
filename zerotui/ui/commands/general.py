"""These commands act on the UI itself: copy mode, the sidebar, the dock, the theme and the help."""

from zerotui.config.themes import AUTO
from zerotui.errors import ZerotuiError
from zerotui.protocol.server_schema import SET_SETTING
from zerotui.ui.chrome.key_help import HelpDialog
from zerotui.ui.context import UiContext
from zerotui.ui.input_router import InputRouter
from zerotui.ui.widgets.dialogs import Choice, Picker


async def copy_mode(ui: UiContext, first_key: str | None = None) -> None:
    ui.focus_pane()
    mode = await ui.history.enter(ui.pane["id"], keyboard=True)
    if mode and first_key:
        await mode.press(first_key)
        ui.history.changed()


async def paste(ui: UiContext) -> None:
    if not ui.main.copied:
        chord = ui.keymap.chord("copy-mode")
        raise ZerotuiError(f"Nothing is copied yet. Drag over text, or press {chord}.")
    ui.part(InputRouter).paste_next(ui.main.copied.replace("\n", "\r"))  # as terminals paste line breaks


async def toggle_sidebar(ui: UiContext) -> None:
    await ui.main.show_sidebar(not ui.main.sidebar.display)


async def browse_sidebar(ui: UiContext) -> None:
    if not ui.main.sidebar.display:
        await ui.main.show_sidebar(True)
    ui.main.set_focus(ui.main.sidebar)


async def toggle_dock(ui: UiContext) -> None:
    if ui.dock.display and ui.dock.has_focus_within:
        ui.dock.display = False
        ui.focus_pane()
        ui.update_chrome()
        await ui.after_refresh()
    else:
        await ui.open_dock("bot" if ui.dock.unread else ui.dock.tab)


async def choose_theme(ui: UiContext) -> None:
    appearance = ui.appearance
    before = ui.settings["theme"].lower()
    appearance.load(before)
    while appearance.problems:
        ui.complain(appearance.problems.pop(0))
    names = [AUTO, *appearance.themes]
    choices = [Choice(name, "follows the terminal" if name == AUTO else "", name) for name in names]
    start = names.index(before) if before in names else 0
    picked = await ui.jobs.ask(Picker("Theme", choices, start=start, preview=appearance.preview))
    appearance.preview(picked or before)
    if picked:
        await ui.call(SET_SETTING, name="theme", value=f'"{picked}"')


async def redraw(ui: UiContext) -> None:
    ui.server.send("redraw")
    ui.main.redraw()


async def show_help(ui: UiContext) -> None:
    await ui.jobs.ask(HelpDialog(ui.keymap))


async def detach(ui: UiContext) -> None:
    ui.leave("detached")
