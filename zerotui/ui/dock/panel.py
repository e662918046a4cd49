"""This module holds the dock's frame: its tabs, its modes and its message box."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from zerotui.config.keymap import DOCK_MODES
from zerotui.mux.schema import CallFinished, ChatMessage, Logged
from zerotui.protocol import wire
from zerotui.runtime.features import installed_features
from zerotui.text.strings import one_line
from zerotui.ui.dock import mentions
from zerotui.ui.dock.composer import Composer
from zerotui.ui.dock.extensions import DockMode, DockPage
from zerotui.ui.dock.feed import Feed, FeedEvent
from zerotui.ui.dock.slash_menu import SlashMenu
from zerotui.ui.events import read_event
from zerotui.ui.panes.scene import Scene
from zerotui.ui.widgets.messages import ActionChosen

_FEATURES = installed_features()
_ADDED_TABS = {name: each.locate(page) for each in _FEATURES for name, page in each.dock_tabs.items()}
_ADDED_MODES = {name: each.locate(mode) for each in _FEATURES for name, mode in each.dock_modes.items()}
_MODE_COLORS = {"CHT": "$primary", "KEY": "$warning"}
_TAB_OF_EVENT: dict[type[FeedEvent], str] = {ChatMessage: "bot", CallFinished: "output", Logged: "log"}
DOCK_EVENTS = tuple(_TAB_OF_EVENT)
_WHEN_EMPTY = {
    "bot": "Type a message and press enter to send it to the active pane. Start with @name or @all to "
    "address others, or with / for skills and macros. Programs answer here with `zerotui bot-chat`."
    + "".join(f" Shift+Tab reaches {name} mode." for name in _ADDED_MODES),
    "output": "Calls such as `zerotui send`, from scripts and agents, appear here with their results.",
    "log": "The server has logged nothing yet.",
}
_TABS = [*_WHEN_EMPTY, *_ADDED_TABS]


class KeyPad(Static, can_focus=True):
    """The key pad holds the focus in KEY mode. The router sends the keys on before Textual sees them."""


class Dock(Vertical):
    """The dock shows one tab at a time. Its Bot tab sends input to panes, or to a feature's mode."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("shift+tab", "next_mode", priority=True),
        Binding("ctrl+o", "next_tab", priority=True),
        Binding("ctrl+t", "choose_targets", priority=True),
        Binding("escape", "leave", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    @dataclass
    class Submitted(Message):
        """The person has sent a message, to a feature's mode or else to these panes."""

        text: str
        targets: list[str]
        mode: DockMode | None

    class TargetsWanted(Message):
        """The person wants to choose the panes to send to."""

    class MenuWanted(Message):
        """The person has begun a message with a slash."""

    @dataclass
    class Escaped(Message):
        """The person has pressed Esc, perhaps with a feature's mode in sight."""

        mode: DockMode | None

    def __init__(self, scene: Scene, load_extension: Callable[[str], Any]) -> None:
        super().__init__()
        self.tab = "bot"
        self.mode = DOCK_MODES[0]
        self.chosen: list[str] = []  # empty means the active pane
        self.unread = 0
        self.menu = SlashMenu()
        self.composer = Composer(self._submit, lambda word: mentions.completions(word, scene), self.menu)
        self._scene = scene
        self._load_extension = load_extension
        self._active = ""
        self._menu_is_loaded = False
        self._plus = Static(Content(" [+] "), id="dock-plus")
        self._feeds = {name: Feed(name, text) for name, text in _WHEN_EMPTY.items()}
        self._pages: dict[str, DockPage] = {}  # features' tabs that have been opened
        self._modes: dict[str, DockMode] = {}  # likewise
        self._heading = Static(id="dock-heading")
        self._badge = Static(id="dock-badge")
        after_keys = next(iter(_ADDED_MODES), "CHT")
        self._key_pad = KeyPad(f"Every key goes there as it is. shift+tab moves on to {after_keys}.")
        self._entry = Horizontal(self._badge, self.composer, self._key_pad, self._plus, id="dock-entry")
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (self._heading, *self._feeds.values(), self.menu, self._entry)

    @property
    def _page(self) -> Widget:
        return self._feeds[self.tab] if self.tab in self._feeds else self._pages[self.tab]

    @property
    def forwards_keys(self) -> bool:
        return self.app.focused is self._key_pad

    @property
    def targets(self) -> list[str]:
        """Return the panes to send to. The active one, which could be anything, replaces no closed one."""
        return [pane for pane in self.chosen or [self._active] if pane in self._scene.panes]

    def follow_focus(self, *, by_person: bool) -> None:
        """Aim at the active pane. A half-written message keeps its own if a script or an exit moved on."""
        if by_person or not (self.composer.text or self.forwards_keys):
            self._active = self._scene.state["pane"] or ""

    def _submit(self, text: str) -> None:
        """Post the message with its targets at once, since the emptied box lets those follow the focus."""
        self.post_message(self.Submitted(text, self.targets, self.added_mode))

    def open(self, tab: str, mode: str = "") -> None:
        self.tab = tab
        self.mode = mode or self.mode
        self.display = True
        if tab in _ADDED_TABS and tab not in self._pages:
            self._pages[tab] = self._load_extension(_ADDED_TABS[tab])
            self.mount(self._pages[tab], before=self.menu)
        if mode in _ADDED_MODES and mode not in self._modes:
            self._modes[mode] = self._load_extension(_ADDED_MODES[mode])
            self.mount(self._modes[mode], before=self._entry)
        self.menu.display &= (tab, self.mode) == ("bot", "CHT")
        self.follow_focus(by_person=False)
        if tab == "bot":
            self.unread = 0
        self.update()
        entry = self._key_pad if self.mode == "KEY" else self.composer
        self.screen.set_focus(entry if tab == "bot" else self._page)
        self.call_after_refresh(self._lay_out)
        if mode in self._modes:
            self._modes[mode].prepare()

    @property
    def added_mode(self) -> DockMode | None:
        """Return the feature's mode that is chosen, if one is."""
        return self._modes.get(self.mode)

    def _lay_out(self) -> None:
        if self.tab in self._feeds:
            self._feeds[self.tab].lay_out()

    def load(self, backlog: list[wire.EventData]) -> None:
        for feed in self._feeds.values():
            feed.reset()
        is_first_load = not self.composer.earlier
        for event in filter(None, (read_event(each, DOCK_EVENTS) for each in backlog)):
            self._feeds[_TAB_OF_EVENT[type(event)]].add(event)
            if is_first_load and isinstance(event, ChatMessage) and event.recipients:
                is_for_mode = any(event.recipients == [name] for name in _ADDED_MODES)
                is_literal = event.text.startswith("@") and not is_for_mode
                self.composer.remember(f"@{event.text}" if is_literal else event.text)
        self._lay_out()

    def add(self, event: FeedEvent) -> None:
        tab = _TAB_OF_EVENT[type(event)]
        self._feeds[tab].add(event)
        if self.display and tab == self.tab:
            self._feeds[tab].lay_out()
        elif isinstance(event, ChatMessage) and event.sender and not event.recipients:
            self.unread += 1

    def update(self) -> None:
        shown = self.tab if self.display else None
        for name, page in self._pages.items():
            page.follow(is_shown=name == shown)
        for name, mode in self._modes.items():
            mode.follow(is_shown=shown == "bot" and name == self.mode)
        if not self.display:
            return
        for size in ("tall", "taller"):
            self.set_class(self.tab in self._pages and self._pages[self.tab].dock_size == size, size)
        for body in (*self._feeds.values(), *self._pages.values()):
            body.display = body is self._page and not self.menu.display
        self._entry.display = self.tab == "bot"
        self.composer.display = self.mode != "KEY"
        self._key_pad.display = self.mode == "KEY"
        added = self.added_mode
        self._feeds["bot"].say_when_empty(added.invitation if added else _WHEN_EMPTY["bot"])
        panes = [] if added else [self._scene.panes[pane] for pane in self.targets]
        names = added.recipient if added else ", ".join(pane["name"] for pane in panes) or "no pane"
        queued = sum(pane["queued"] for pane in panes)
        badge = Content.assemble(
            (f" {self.mode:^3} ", f"bold reverse {_MODE_COLORS.get(self.mode, '$success')}"),
            (f" → {Content(one_line(names)).truncate(24, ellipsis=True)} ", "$muted"),
            (f"+{queued} queued " if queued else "", "$warning"),
        )
        self._badge.styles.width = badge.cell_length  # an automatic width can lag behind the text
        self._badge.update(badge, layout=False)
        self._update_heading()

    @on(events.Resize)
    @on(events.DescendantFocus)
    @on(events.DescendantBlur)
    def _update_heading(self) -> None:
        line = Content("")
        for name in _TABS:
            style = ("bold $primary" if self.has_focus_within else "bold") if name == self.tab else "$muted"
            line += Content.assemble(("─", "$rule"), (f" {name.capitalize()} ", style))
        own = self._pages[self.tab].key_advice if self.tab in self._pages else ""
        keys = f"{own} · " if own else ""
        if self.tab == "bot":
            keys = "shift+tab mode · " if self.mode in _ADDED_MODES else "shift+tab mode · ctrl+t targets · "
        for advice in (f" {keys}ctrl+o tabs · esc back ", f" {own or 'ctrl+o tabs · esc back'} ", ""):
            spare = self.size.width - line.cell_length - len(advice) - 1
            if spare > 0 and ((self.has_focus_within and not self.forwards_keys) or not advice):
                line += Content.assemble(("─" * spare, "$rule"), (advice, "$muted"), ("─", "$rule"))
                break
        self._heading.update(line, layout=False)

    def show_menu(self) -> None:
        was_shown = self.menu.display
        self.menu.narrow(self.composer.text if self.mode == "CHT" else "")
        if self.menu.display != was_shown:
            self.update()

    def on_option_list_option_selected(self) -> None:
        self.composer.action_complete()

    def on_text_area_changed(self) -> None:
        # Each message that starts with a slash reads the skills anew, so the menu is never out of date.
        was_loaded = self._menu_is_loaded
        self._menu_is_loaded = self.mode == "CHT" and self.composer.text.startswith("/")
        if self._menu_is_loaded and not was_loaded:
            self.post_message(self.MenuWanted())
        elif was_loaded:
            self.show_menu()
        if self._active != self._scene.state["pane"]:
            self.follow_focus(by_person=False)
            self.update()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._plus:
            self.post_message(ActionChosen("arm"))
        elif event.widget is self._badge and event.screen_x < self._badge.region.x + 5:
            self.action_next_mode()
        elif event.widget is self._badge:
            self.action_choose_targets()
        else:
            by_cell = dict(enumerate(name for name in _TABS for _ in f"─ {name} "))
            clicked = by_cell.get(event.screen_x - self.region.x) if event.widget is self._heading else None
            self.open(clicked or self.tab)

    def action_next_mode(self) -> None:
        step = 1 if self.tab == "bot" else 0
        self.open("bot", DOCK_MODES[(DOCK_MODES.index(self.mode) + step) % len(DOCK_MODES)])

    def action_next_tab(self) -> None:
        self.open(_TABS[(_TABS.index(self.tab) + 1) % len(_TABS)])

    def action_choose_targets(self) -> None:
        if self.mode not in _ADDED_MODES:
            self.post_message(self.TargetsWanted())

    def action_leave(self) -> None:
        if self.menu.display:
            self.menu.display = False
            self.update()
        else:
            self.post_message(self.Escaped(self.added_mode if self.tab == "bot" else None))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "page" and self.tab in self._pages and self._pages[self.tab].handles_paging)

    def action_page(self, direction: int) -> None:
        self._page.scroll_relative(y=direction * max(self._page.size.height - 1, 1), animate=False)
