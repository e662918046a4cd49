"""The bottom dock: the Bot tab, which brokers input to panes or to AI mode, and the other tabs."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from zerotui.core.text import one_line
from zerotui.core.wire import Message
from zerotui.features.assistant.ui import AssistantLine
from zerotui.features.notes.ui.dock_tab import NotesView
from zerotui.ui.dock import mentions
from zerotui.ui.dock.composer import Composer
from zerotui.ui.dock.feed import Feed
from zerotui.ui.dock.slash_menu import SlashMenu
from zerotui.ui.music_view import MusicView
from zerotui.ui.panes.scene import Scene

MODES = ("CHT", "KEY", "AI")
_MODE_COLORS = {"CHT": "$primary", "KEY": "$warning", "AI": "$success"}
TAB_OF_EVENT = {"chat-message": "bot", "call-finished": "output", "logged": "log"}
_WHEN_EMPTY = {
    "bot": "Type a message and press enter to send it to the active pane. Start with @name or @all to "
    "address others, or with / for skills and macros. Programs answer here with `zerotui bot-chat`. "
    "Shift+Tab reaches AI mode.",
    "output": "Calls such as `zerotui send`, from scripts and agents, appear here with their results.",
    "log": "The server has logged nothing yet.",
}
_INVITATION = 'Ask about your panes. "@all …" and "tell codex to …" need no model.'


class KeyPad(Static, can_focus=True):
    """Holds the focus in KEY mode. The router sends the keys on before Textual sees them."""


class Dock(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("shift+tab", "next_mode", priority=True),
        Binding("ctrl+o", "next_tab", priority=True),
        Binding("ctrl+t", "choose_targets", priority=True),
        Binding("escape", "leave", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(
        self,
        scene: Scene,
        send: Callable[[str], None],
        choose_targets: Callable[[], None],
        arm: Callable[[], None],
        load_menu: Callable[[], None],
        leave: Callable[[], None],
        mode_changed: Callable[[], None],
        opened: Callable[[], None],
        cancel: Callable[[], None],
        hush: Callable[[], bool],
        music: MusicView,
        notes: NotesView,
    ) -> None:
        super().__init__()
        self.tab = "bot"
        self.mode = MODES[0]
        self.chosen: list[str] = []  # empty means the active pane
        self.unread = 0
        self.music = music
        self.notes = notes
        self.menu = SlashMenu()
        self.assistant = AssistantLine()
        self.composer = Composer(send, lambda word: mentions.completions(word, scene), self.menu)
        self._scene = scene
        self._active = ""
        self._choose_targets = choose_targets
        self._arm = arm
        self._load_menu = load_menu
        self._menu_is_loaded = False
        self._leave = leave
        self._mode_changed = mode_changed
        self._opened = opened
        self._cancel = cancel
        self._hush = hush
        self._plus = Static(Content(" [+] "), id="dock-plus")
        self._feeds = {name: Feed(name, text) for name, text in _WHEN_EMPTY.items()}
        self._pages: dict[str, Widget] = {**self._feeds, "notes": notes, "music": music}
        self._heading = Static(id="dock-heading")
        self._badge = Static(id="dock-badge")
        self._key_pad = KeyPad("Every key goes there as it is. shift+tab moves on to AI.")
        self._entry = Horizontal(self._badge, self.composer, self._key_pad, self._plus, id="dock-entry")
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._heading
        yield from self._pages.values()
        yield self.menu
        yield self.assistant
        yield self._entry

    @property
    def forwards_keys(self) -> bool:
        return self.app.focused is self._key_pad

    @property
    def targets(self) -> list[str]:
        """Chosen panes that have closed are not replaced by the active one: that could be anything."""
        return [pane for pane in self.chosen or [self._active] if pane in self._scene.panes]

    def follow_focus(self, *, by_person: bool) -> None:
        """A half-written message keeps its recipient when a script or an exit moves the focus."""
        if by_person or not (self.composer.text or self.forwards_keys):
            self._active = self._scene.state["pane"] or ""

    def open(self, tab: str) -> None:
        self.tab, self.display = tab, True
        self.menu.display &= (tab, self.mode) == ("bot", "CHT")
        self.follow_focus(by_person=False)
        self._opened()
        self.unread *= tab != "bot"
        self.update()
        self.screen.set_focus(
            self._pages[tab] if tab != "bot" else self._key_pad if self.mode == "KEY" else self.composer
        )
        self.call_after_refresh(self._lay_out)

    def _lay_out(self) -> None:
        if self.tab in self._feeds:
            self._feeds[self.tab].lay_out()

    def load(self, backlog: list[Message]) -> None:
        for feed in self._feeds.values():
            feed.reset()
        for event in backlog:
            self._feeds[TAB_OF_EVENT[event["event"]]].add(event)
        if not self.composer.earlier:
            for event in backlog:
                if event.get("recipients"):
                    is_literal = event["text"].startswith("@") and event["recipients"] != ["AI"]
                    self.composer.remember("@" * is_literal + event["text"])
        self._lay_out()

    def add(self, event: Message) -> None:
        tab = TAB_OF_EVENT[event["event"]]
        self._feeds[tab].add(event)
        if self.display and tab == self.tab:
            self._feeds[tab].lay_out()
        elif tab == "bot" and event["sender"] and not event["recipients"]:
            self.unread += 1

    def update(self) -> None:
        self.notes.follow(is_shown=self.display and self.tab == "notes")
        if not self.display:
            return
        self.set_class(self.tab == "notes", "on-notes")
        for name, page in self._pages.items():
            page.display = name == self.tab and not self.menu.display
        self._entry.display = self.tab == "bot"
        self.composer.display, self._key_pad.display = self.mode != "KEY", self.mode == "KEY"
        self.assistant.want((self.tab, self.mode) == ("bot", "AI"))
        self._feeds["bot"].say_when_empty(_INVITATION if self.mode == "AI" else _WHEN_EMPTY["bot"])
        panes = [self._scene.panes[pane] for pane in self.targets]
        names = ", ".join(pane["name"] for pane in panes) or "no pane"
        queued = f"+{number} queued " if (number := sum(pane["queued"] for pane in panes)) else ""
        if self.mode == "AI":
            names, queued = self.assistant.model or ("no model" if self.assistant.problem else "…"), ""
        mode = (f" {self.mode:^3} ", f"bold reverse {_MODE_COLORS[self.mode]}")
        badge = Content.assemble(
            mode,
            (f" → {Content(one_line(names)).truncate(24, ellipsis=True)} ", "$muted"),
            (queued, "$warning"),
        )
        self._badge.styles.width = badge.cell_length  # an automatic width can lag behind the text
        self._badge.update(badge, layout=False)
        self._update_heading()

    def _update_heading(self) -> None:
        line = Content("")
        for name in self._pages:
            style = ("bold $primary" if self.has_focus_within else "bold") if name == self.tab else "$muted"
            line += Content.assemble(("─", "$rule"), (f" {name.capitalize()} ", style))
        keys = ("shift+tab mode · " + "ctrl+t targets · " * (self.mode != "AI")) * (self.tab == "bot")
        own = "enter stops · s source" if self.tab == "music" and self.music.source else ""
        keys = f"{own} · " if own else keys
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
            self._load_menu()
        elif was_loaded:
            self.show_menu()
        if self._active != self._scene.state["pane"]:
            self.follow_focus(by_person=False)
            self.update()

    def on_resize(self) -> None:
        self._update_heading()

    def on_descendant_focus(self) -> None:
        self._update_heading()

    def on_descendant_blur(self) -> None:
        self._update_heading()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._plus:
            self._arm()
            return
        if event.widget is self._badge:
            (
                self.action_next_mode
                if event.screen_x < self._badge.region.x + 5
                else self.action_choose_targets
            )()
            return
        tab, end = self.tab, 0
        for name in self._pages if event.widget is self._heading else ():
            start, end = end, end + len(name) + 3
            tab = name if start <= event.screen_x - self.region.x < end else tab
        self.open(tab)

    def action_next_mode(self) -> None:
        self.mode = MODES[(MODES.index(self.mode) + (self.tab == "bot")) % len(MODES)]
        self.open("bot")
        self._mode_changed()

    def action_next_tab(self) -> None:
        names = list(self._pages)
        self.open(names[(names.index(self.tab) + 1) % len(names)])

    def action_choose_targets(self) -> None:
        if self.mode != "AI":
            self._choose_targets()

    def action_leave(self) -> None:
        if self.menu.display:
            self.menu.display = False
            self.update()
        elif self.assistant.display and self.assistant.is_busy:
            self._cancel()
        elif not self._hush():
            self._leave()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page" or self.tab != "notes"  # which pages by itself

    def action_page(self, direction: int) -> None:
        page = self._pages[self.tab]
        page.scroll_relative(y=direction * max(page.size.height - 1, 1), animate=False)
