"""This module holds the screen that lies under every dialog."""

import asyncio
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.timer import Timer

from zerotui.platform import clipboard
from zerotui.text.strings import count
from zerotui.ui import textual_internals
from zerotui.ui.chrome.key_help import KeyHint
from zerotui.ui.chrome.sidebar import Sidebar
from zerotui.ui.chrome.status_text import advice_when_empty, status_of, title_of
from zerotui.ui.chrome.tab_bar import TabBar
from zerotui.ui.chrome.welcome_card import WelcomeCard
from zerotui.ui.dock.panel import Dock
from zerotui.ui.outer_terminal.output import OuterState, OuterTerminal
from zerotui.ui.panes.scene import Scene
from zerotui.ui.panes.terminal_view import TerminalView
from zerotui.ui.preferences import Preferences
from zerotui.ui.server_connection import ServerConnection

FAULT_SECONDS = 20.0
_SIDEBAR_NEEDS = 50  # columns left for the panes, or it hides itself
_FLASH_SECONDS = 2.5
_MOUSE_DRAGS, _MOUSE_MOTION = 1002, 1003


class MainScreen(Screen[None], inherit_bindings=False):
    """The main screen holds the panes and the widgets around them, and knows which has the keyboard."""

    AUTO_FOCUS = ""  # while no widget has the focus, the active pane has the keyboard

    def __init__(self, scene: Scene, preferences: Preferences, server: ServerConnection, dock: Dock) -> None:
        super().__init__()
        self.scene = scene
        self.preferences = preferences
        self.copied = ""
        self.outer = OuterTerminal(self._outer_state)
        self.terminal_view = TerminalView(scene, self.outer)
        self.sidebar = Sidebar(scene)
        self.tab_bar = TabBar(scene)
        self.hint = KeyHint()
        self.welcome = WelcomeCard(scene)
        self.dock = dock
        self._server = server
        self._sidebar_choice: bool | None = None  # the person's, which outranks the setting and the width
        self._title = "zerotui"
        self._flash = ""
        self._flash_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        self.fit_sidebar()
        yield self.sidebar
        yield Vertical(self.tab_bar, self.terminal_view, self.dock)
        yield self.welcome
        yield self.hint

    # What is shown

    def redraw(self) -> None:
        if self.terminal_view.is_mounted:
            self.terminal_view.repaint_all()
            self.app.screen.refresh()

    async def after_refresh(self) -> None:
        refreshed = asyncio.Event()
        self.app.screen.call_after_refresh(refreshed.set)
        await refreshed.wait()
        await textual_internals.settle(self.app, self.terminal_view)

    def update_all(self) -> None:
        self.update_chrome()
        self.terminal_view.update()

    def update_chrome(self) -> None:
        keymap = self.preferences.keymap
        is_attached = self._server.is_attached
        self._title = title_of(self.scene)
        self.terminal_view.advice = advice_when_empty(self.scene, keymap) if is_attached else []
        self.sidebar.update(self.preferences.settings["sidebar_width"])
        self.dock.update()
        if self._flash or not is_attached:
            notice = Content.styled(self._flash or "connecting…", "$success" if self._flash else "$muted")
            status = briefly = notice
            urgent = True
        else:
            status, urgent = status_of(self.scene, keymap, self.dock.unread)
            briefly, _ = status_of(self.scene, keymap, self.dock.unread, brief=True)
        self.tab_bar.show(status, briefly, urgent=urgent, name_workspace=not self.sidebar.display)

    def fit_sidebar(self) -> None:
        width = self.preferences.settings["sidebar_width"]
        by_default = self.preferences.settings["sidebar"] and self.app.size.width - width >= _SIDEBAR_NEEDS
        self.sidebar.styles.width = width
        shown = by_default if self._sidebar_choice is None else self._sidebar_choice
        if shown != self.sidebar.display:
            self.sidebar.display = shown
            if self._server.is_attached:
                self.update_chrome()

    async def show_sidebar(self, shown: bool) -> None:
        self._sidebar_choice = shown
        if self.sidebar.has_focus and not shown:
            self.focus_pane()
        self.fit_sidebar()
        await self.after_refresh()

    async def open_dock(self, tab: str, mode: str = "") -> None:
        self.welcome.display = False
        self.dock.open(tab, mode)
        self.update_chrome()
        await self.after_refresh()

    def _outer_state(self) -> OuterState:
        scene, area, settings = self.scene, self.terminal_view.region, self.preferences.settings
        shown = [scene.views[p["pane"]].frame for p in scene.state["placements"] if p["pane"] in scene.views]
        tracking = _MOUSE_MOTION if any(frame["mouse"] == _MOUSE_MOTION for frame in shown) else _MOUSE_DRAGS
        state = OuterState(
            cursor=self.app.cursor_position,
            mouse=tracking if settings["mouse"] else 0,
            title=f"● MIC · {self._title}" if self.tab_bar.is_microphone_open else self._title,
        )
        if self.pane_has_keyboard and (cursor := scene.cursor()) and area:
            x, y, visible, shape = cursor
            in_sight = x < area.width and y < area.height and not self.hint.display
            return state._replace(
                cursor=(area.x + min(x, area.width - 1), area.y + min(y, area.height - 1)),
                cursor_visible=(visible or settings["ime_cursor"]) and in_sight,
                cursor_shape=shape,
                kitty_flags=scene.views[scene.state["pane"] or ""].frame["kitty_flags"],
            )
        return state

    # Notices

    def complain(self, message: str, seconds: float = 8) -> None:
        """Show an error in a toast."""
        self.notify(message, severity="error", timeout=seconds, markup=False)

    def flash(self, text: str) -> None:
        """Show a few words in the tab bar for a moment."""
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash = text
        self._flash_timer = self.set_timer(_FLASH_SECONDS, partial(self.flash, "")) if text else None
        self.update_chrome()

    def copy(self, text: str) -> None:
        self.copied = text
        self.outer.set_clipboard(text)
        if not self.app.is_headless:
            self.app.run_worker(partial(clipboard.copy, text), thread=True)
        self.flash(f"copied {count(len(text), 'character')}")

    # Who has the keyboard

    @property
    def dialog_open(self) -> bool:
        return len(self.app.screen_stack) > 1

    @property
    def pane_has_keyboard(self) -> bool:
        return len(self.app.screen_stack) == 1 and self.focused is None

    def key_targets(self) -> list[str]:
        if self.dock.forwards_keys:
            return self.dock.targets
        return [self.scene.state["pane"]] if self.scene.state["pane"] else []

    def focus_pane(self) -> None:
        if self.focused:
            self.set_focus(None)
            self.app.call_later(self.update_chrome)
            self.outer.paint()
