"""The Textual app: it holds the widgets together, and knows who has the keyboard."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.driver import Driver
from textual.screen import Screen
from textual.timer import Timer

from zerotui.core import clipboard
from zerotui.core.client import Greeted
from zerotui.core.keymap import Keymap
from zerotui.core.text import count
from zerotui.core.wire import Message
from zerotui.features.notes.ui.dock_tab import NotesView
from zerotui.ui import textual_internals
from zerotui.ui.alerts import Alerts
from zerotui.ui.appearance import Appearance, textual_theme
from zerotui.ui.capabilities import has_true_color
from zerotui.ui.chrome import tab_bar
from zerotui.ui.chrome.key_help import KeyHint
from zerotui.ui.chrome.sidebar import Sidebar
from zerotui.ui.chrome.status_text import advice_when_empty, status_of, title_of
from zerotui.ui.chrome.tab_bar import TabBar
from zerotui.ui.chrome.welcome_card import Welcome
from zerotui.ui.commands.general import Commands
from zerotui.ui.dock.panel import Dock
from zerotui.ui.input_router import InputRouter
from zerotui.ui.jobs import Jobs
from zerotui.ui.music_view import MusicView
from zerotui.ui.outer import Outer, Wishes
from zerotui.ui.panes.copy_mode_controller import CopyModeController
from zerotui.ui.panes.mouse import PaneMouse
from zerotui.ui.panes.painter import Painter
from zerotui.ui.panes.scene import Scene
from zerotui.ui.panes.terminal_view import TerminalView
from zerotui.ui.server_sync import ServerSync

_SIDEBAR_NEEDS = 50  # columns left for the panes, or it hides itself
_FLASH_SECONDS = 2.5
_MOUSE_DRAGS, _MOUSE_MOTION = 1002, 1003


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""  # while no widget has the focus, the active pane has the keyboard


class ZerotuiApp(App[str], inherit_bindings=False):
    """Its result is a few words on why it ended."""

    CSS_PATH = "app.tcss"
    TITLE = "zerotui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT: ClassVar[bool] = False

    def __init__(self, greeted: Greeted, themes: Path, driver: type[Driver] | None = None) -> None:
        self.appearance = Appearance(themes, self._apply_theme)
        self.take_settings(greeted.settings)
        super().__init__(driver_class=driver, ansi_color=True)
        self.animation_level = "none"
        self.attached = False
        self.copied = ""
        self.session = ServerSync(self, greeted)
        self.link = self.session.link
        self.outer = Outer(self._wishes)
        self.scene = Scene(self.appearance.theme)
        self.jobs = jobs = Jobs(self)
        self.commands = commands = Commands(self)
        self.alerts = Alerts(self)
        self.router = InputRouter(self)
        self.history = CopyModeController(self.scene, self.link, self._history_changed, self.copy)
        self.pointer = PaneMouse(self.scene, self.link, self.history)
        painter = Painter(self.scene.theme, true_color=has_true_color())
        self.terminal_view = TerminalView(self.scene, painter, self.outer, self._stage_resized)
        self.sidebar = Sidebar(self.scene, lambda target: jobs.run(partial(commands.go_to, target)))
        self.tab_bar = TabBar(self.scene, self._tab_bar_clicked)
        self.tab_bar.keymap = self.keymap
        self.hint = KeyHint()
        self.welcome = Welcome(self.scene, lambda name: jobs.run(partial(commands.new_tab, name)))
        self.dock = Dock(
            self.scene,
            send=self._send_from_dock,
            choose_targets=lambda: jobs.run(commands.choose_targets),
            arm=lambda: jobs.run(commands.agents.arm),
            load_menu=lambda: jobs.run(commands.agents.load_menu),
            leave=self.focus_pane,
            mode_changed=commands.assistant.look_up_model,
            opened=commands.audio.tell_mode,
            cancel=lambda: jobs.run(commands.assistant.cancel),
            hush=commands.audio.hush,
            music=MusicView(commands.audio.toggle_music, commands.audio.other_music_source),
            notes=NotesView(self),
        )
        self._sidebar_choice: bool | None = None  # the person's, which outranks the setting and the width
        self._title = "zerotui"
        self._flash = ""
        self._flash_timer: Timer | None = None
        textual_internals.set_color_depth(self, true_color=has_true_color())
        self._register_theme()

    def get_default_screen(self) -> Screen[None]:
        return MainScreen()

    def compose(self) -> ComposeResult:
        self._fit_sidebar()
        yield self.sidebar
        yield Vertical(self.tab_bar, self.terminal_view, self.dock)
        yield self.welcome
        yield self.hint

    def on_mount(self) -> None:
        # Input and frames are handled in plain callbacks, whose errors asyncio would only log.
        asyncio.get_running_loop().set_exception_handler(partial(textual_internals.crash, self))
        self.update_chrome()

    def on_unmount(self) -> None:
        self.link.close()

    def _send_from_dock(self, text: str) -> None:
        commands, dock = self.commands, self.dock
        is_for_ai = dock.mode == "AI"
        self.jobs.run(
            partial(commands.assistant.say, text) if is_for_ai else partial(commands.chat, text, dock.targets)
        )

    def _stage_resized(self) -> None:
        self._fit_sidebar()
        self.session.report_size()

    def leave(self, farewell: str, status: int = 0) -> None:
        self.attached = False
        self.link.close()
        self.exit(farewell, return_code=status)

    # Settings and theme

    def take_settings(self, message: Message) -> None:
        self.settings: dict[str, Any] = message["settings"]
        self.palette_verbs: list[dict[str, str]] = message["palette"]
        self.keymap = Keymap(self.settings["prefix"], self.settings["keys"], self.settings["direct_keys"])
        self._problems = [*message["problems"], *self.appearance.load(self.settings["theme"])]

    def apply_settings(self) -> None:
        self._apply_theme()
        self._fit_sidebar()
        self.update_chrome()
        self.terminal_view.update()
        self.commands.assistant.look_up_model()
        while self._problems:
            self.complain(self._problems.pop(0))

    def _register_theme(self) -> None:
        theme = textual_theme(self.appearance.theme)
        self.register_theme(theme)
        self.theme = theme.name

    def _apply_theme(self) -> None:
        if self.attached:
            self.link.send("colors", colors=self.appearance.pane_colors)
        if self.scene.theme != self.appearance.theme:
            self.scene.theme = self.appearance.theme
            self.terminal_view.painter = Painter(self.scene.theme, true_color=has_true_color())
            self._register_theme()
            self.redraw()

    # What is shown

    def redraw(self) -> None:
        if self.terminal_view.is_mounted:
            self.terminal_view.repaint_all()
            self.screen.refresh()

    async def after_refresh(self) -> None:
        refreshed = asyncio.Event()
        self.screen.call_after_refresh(refreshed.set)
        await refreshed.wait()
        await textual_internals.settle(self, self.terminal_view)

    def update_chrome(self) -> None:
        self.hint.keymap = self.tab_bar.keymap = self.keymap
        self.dock.music.offer(
            self.settings.get("music_source", "system"), bool(self.settings.get("voice_muted"))
        )
        self.commands.audio.tell_mode()
        self.update_sign()
        self.terminal_view.advice = advice_when_empty(self.scene, self.keymap) if self.attached else []
        self.sidebar.update(self.settings["sidebar_width"])
        self.dock.update()
        if self._flash or not self.attached:
            notice = Content.styled(self._flash or "connecting…", "$success" if self._flash else "$muted")
            status, briefly, urgent = notice, notice, True
        else:
            status, urgent = status_of(self.scene, self.keymap, self.dock.unread)
            briefly, _ = status_of(self.scene, self.keymap, self.dock.unread, brief=True)
        self.tab_bar.show(status, briefly, urgent=urgent, name_workspace=not self.sidebar.display)

    def update_sign(self) -> None:
        self._title = "● MIC · " * self.tab_bar.sign.is_open + title_of(self.scene)
        self.tab_bar.refresh()

    def _history_changed(self) -> None:
        self.terminal_view.update()
        self.update_chrome()

    def _fit_sidebar(self) -> None:
        width = self.settings["sidebar_width"]
        by_default = self.settings["sidebar"] and self.size.width - width >= _SIDEBAR_NEEDS
        self.sidebar.styles.width = width
        shown = by_default if self._sidebar_choice is None else self._sidebar_choice
        if shown != self.sidebar.display:
            self.sidebar.display = shown
            if self.attached:
                self.update_chrome()

    async def show_sidebar(self, shown: bool) -> None:
        self._sidebar_choice = shown
        if self.sidebar.has_focus and not shown:
            self.focus_pane()
        self._fit_sidebar()
        await self.after_refresh()

    def _tab_bar_clicked(self, target: str) -> None:
        commands = self.commands
        on_status = partial(commands.dock_tab, "bot") if self.dock.unread else commands.help
        on_status = commands.agents.inbox if self.scene.state["inbox"] else on_status
        by_target = {tab_bar.NEW_TAB: commands.new_tab_from, tab_bar.STATUS: on_status}
        by_target |= {tab_bar.SIGN: commands.audio.choose_target, tab_bar.BUDGET: commands.workbench.cost}
        self.jobs.run(by_target.get(target) or partial(commands.go_to, target))

    def complain(self, message: str, seconds: float = 8) -> None:
        self.notify(message, severity="error", timeout=seconds, markup=False)

    def copy(self, text: str) -> None:
        self.copied = text
        self.outer.set_clipboard(text)
        if not self.is_headless:
            self.run_worker(partial(clipboard.copy, text), thread=True)
        self.flash(f"copied {count(len(text), 'character')}")

    def flash(self, text: str) -> None:
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash = text
        self._flash_timer = self.set_timer(_FLASH_SECONDS, partial(self.flash, "")) if text else None
        self.update_chrome()

    def _wishes(self) -> Wishes:
        scene, area = self.scene, self.terminal_view.region
        shown = [scene.views[p["pane"]].frame for p in scene.state["placements"] if p["pane"] in scene.views]
        motion = any(frame["mouse"] == _MOUSE_MOTION for frame in shown)
        wishes = Wishes(
            cursor=self.cursor_position,
            mouse=(_MOUSE_MOTION if motion else _MOUSE_DRAGS) * self.settings["mouse"],
            title=self._title,
        )
        if self.pane_has_keyboard and (cursor := scene.cursor()) and area:
            x, y, visible, shape = cursor
            in_sight = x < area.width and y < area.height and not self.hint.display
            return wishes._replace(
                cursor=(area.x + min(x, area.width - 1), area.y + min(y, area.height - 1)),
                cursor_visible=(visible or self.settings["ime_cursor"]) and in_sight,
                cursor_shape=shape,
                kitty_flags=next(
                    frame["kitty_flags"] for frame in shown if frame["pane"] == scene.state["pane"]
                ),
            )
        return wishes

    # Who has the keyboard

    def receive_input(self, data: bytes) -> None:
        self.router.feed(data)

    @property
    def dialog_open(self) -> bool:
        return len(self.screen_stack) > 1

    @property
    def pane_has_keyboard(self) -> bool:
        return len(self.screen_stack) == 1 and self.focused is None

    def key_targets(self) -> list[str]:
        if self.dock.forwards_keys:
            return self.dock.targets
        return [self.scene.state["pane"]] if self.scene.state["pane"] else []

    def focus_pane(self) -> None:
        if self.terminal_view.screen.focused:
            self.terminal_view.screen.set_focus(None)
            self.call_later(self.update_chrome)
            self.outer.paint()

    def set_outer_focus(self, focused: bool) -> None:
        self.alerts.has_outer_focus = focused
        self.link.send("outer-focus", focused=focused)
