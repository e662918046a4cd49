"""This module holds the base of most features' screens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from zerotui.config.keymap import in_latin
from zerotui.protocol.calls import Call, Result
from zerotui.protocol.events import Event
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.screens.reloader import Reloader
from zerotui.ui.screens.screen_keys import KeyOffer, footnote, offered
from zerotui.ui.widgets.cursor_list import CursorList
from zerotui.ui.widgets.dialogs import Confirm, Dialog

Data = TypeVar("Data")

_WIDTH = 110  # as in table_screen.tcss
_DETAIL_ROWS = 5
_NARROWEST = 8
_MEASURED = 500  # rows, spread over a longer list


@dataclass(frozen=True)
class Row(Generic[Data]):
    """A row is one line of a table, with the data that it shows."""

    id: str  # by which the cursor stays on it
    cells: Sequence[Content | str]
    data: Data


def state_label(state: str, looks: Mapping[str, tuple[str, str]], other: str = "·") -> Content:
    """Return a state's name after its glyph, in its style. ``other`` is the glyph of one not listed."""
    glyph, style = looks.get(state, (other, "$muted"))
    return Content.styled(f"{glyph} {state}", style)


class TableScreen(Dialog[None], Generic[Data]):
    """A table screen lists rows, and stays open while one acts on them.

    It reloads on each kind of event that it ``follows``.
    """

    CSS_PATH = Path(__file__).with_name("table_screen.tcss")
    AUTO_FOCUS = ""
    heading = ""
    when_empty = ""
    problem = ""  # why it has no rows
    columns: Sequence[str] = ()  # a heading that ends in a space is that of numbers
    tabs: Sequence[str] = ()
    detail_share = 4  # the detail takes up to this part of the height
    refresh_seconds = 0  # how often it reloads, if no event tells of changes
    is_slow = False  # it then opens at once, and loads afterwards
    is_local = False  # or else it is about the host that was shown as it opened

    def __init__(self, ui: UiContext, title: str = "") -> None:
        title = title or self.heading
        self.host = None if self.is_local else ui.scene.host
        super().__init__(f"{title} on {self.host}" if self.host else title)
        self.ui = ui
        self.jobs = ui.jobs
        self.tab = 0
        self.rows: list[Row[Data]] = []
        self._widths: list[int] = []
        self._reloader = Reloader(ui, self._reload_while_open)
        self._top = Static(id="top")
        self._list = CursorList(self._line_at, self._clicked)
        self._detail = Static()
        self._scroller = VerticalScroll(self._detail, can_focus=False, id="detail")
        self._footnote = Static(classes="footnote", markup=False)

    async def call(self, verb: Call[Result], /, **arguments: object) -> Result:
        """Call a verb on the host that this screen is about."""
        return await self.ui.call_on(self.host, verb, **arguments)

    # For a subclass to fill in

    async def load(self) -> list[Row[Data]]:
        raise NotImplementedError

    def offers(self, row: Row[Data] | None) -> list[KeyOffer]:
        return []

    def above(self, row: Row[Data] | None, width: int, rows: int) -> list[Content]:
        """Return the lines above the table, which are at most ``rows``."""
        return []

    def detail(self, row: Row[Data]) -> Content:
        return Content("")

    def starts_on(self, row: Row[Data]) -> bool:
        return False

    # Opening and reloading

    async def open(self) -> None:
        self.rows = [] if self.is_slow else await self.load()
        self._list.cursor = next((number for number, row in enumerate(self.rows) if self.starts_on(row)), 0)
        await self.jobs.ask(self)

    async def reload(self) -> None:
        before = self.row
        self.rows = await self.load()
        ids = [row.id for row in self.rows]
        self.lay_out(ids.index(before.id) if before and before.id in ids else None)

    def reload_soon(self) -> None:
        self._reloader.request()

    async def _reload_while_open(self) -> None:
        if not self.answer.done():
            await self.reload()

    def in_background(self, doing: str, job: Job) -> None:
        """Start what may take a minute, such as ssh or a download, since keys must not wait for it."""
        self.ui.flash(doing)
        self.jobs.run(job, holds_input=False)

    async def remove_if_sure(self, what: str, effect: str, verb: Call[Result], name: str) -> None:
        if await self.jobs.ask(Confirm(f"Remove {what}?", effect, "Remove")):
            await self.call(verb, name=name)

    async def leave_for(self, target: str) -> None:
        """Close, and show a pane or ``HOST:``."""
        self.jobs.dismiss_dialogs()
        await self.ui.go_to(target)

    def hear(self, event: Event) -> bool:
        self.reload_soon()  # on joining too, since a new server knows of what it never saw
        return True

    @property
    def row(self) -> Row[Data] | None:
        return self.rows[self._list.cursor] if self._list.cursor < len(self.rows) else None

    def select(self, name: str) -> None:
        self.lay_out(next((number for number, row in enumerate(self.rows) if row.id == name), None))

    # Drawing

    def compose_body(self) -> ComposeResult:
        yield from (self._top, self._list, self._scroller, self._footnote)

    def on_resize(self) -> None:
        self.lay_out()

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they would cover it
        for below in self.app.screen_stack[:-1]:
            if isinstance(below, TableScreen):
                below.query_one("#dialog").visible = False
        self.lay_out()
        if self.is_slow:
            self.reload_soon()
        if self.refresh_seconds:
            self.set_interval(self.refresh_seconds, self.reload_soon)

    def on_screen_resume(self) -> None:
        self.query_one("#dialog").visible = True

    @property
    def _width(self) -> int:
        return min(self.app.size.width, _WIDTH) - 4

    def lay_out(self, cursor: int | None = None) -> None:
        measured = self.rows[:: len(self.rows) // _MEASURED + 1] + self.rows[-1:]
        table = [*filter(None, [self.columns]), *(row.cells for row in measured)]
        columns = zip(*table, strict=False)
        self._widths = [max(Content.assemble(cell).cell_length for cell in column) for column in columns]
        while sum(self._widths) + 2 * len(self._widths) > self._width and max(self._widths) > _NARROWEST:
            self._widths[self._widths.index(max(self._widths))] -= 1
        self._list.show(len(self.rows), cursor)
        self.describe()

    def describe(self) -> None:
        row = self.row
        room = self.app.size.height - 4
        instead = Content.styled(self.problem or self.when_empty, "$error" if self.problem else "$muted")
        detail = self.detail(row) if row else instead
        wanted_rows = len(self._wrapped(detail))
        detail_rows = min(wanted_rows, max(_DETAIL_ROWS, room // self.detail_share))
        room -= detail_rows + bool(detail_rows) + bool(self.tabs) + bool(self.columns)
        above = self.above(row, self._width, room // 2)
        top = [self._tab_line(), *above] if self.tabs else [*above]
        if self.columns and self.rows:
            top.append(self._joined(self.columns).stylize("$muted"))
        self._top.update(Content("\n").join(top))
        self._top.styles.height = len(top)
        self._list.styles.height = min(len(self.rows), max(room - len(above), 1))
        self._detail.update(detail)
        self._scroller.display = bool(detail_rows)
        self._scroller.styles.height = detail_rows + bool(self.rows)
        self._scroller.set_class(bool(self.rows), "ruled")
        last = "J/K scroll · esc close" if wanted_rows > detail_rows else "esc close"
        self._footnote.update(footnote(self.offers(row) + self._page_turns(), self._width, last))

    def _wrapped(self, text: Content) -> list[Content]:
        lines = text.split(allow_blank=True)[:50] if text else []
        return [piece for line in lines for piece in line[:2000].wrap(max(self._width, 4)) or [line]]

    def _tabs_in_sight(self) -> list[tuple[int, str]]:
        """Return the tabs that fit. An arrow stands for the next one out of sight."""
        labels = [(number, f"{name}  ") for number, name in enumerate(self.tabs)]
        start, end = 0, len(labels)
        while True:
            before = [(start - 1, "‹ ")] if start else []
            after = [(end, "›")] if end < len(labels) else []
            shown = before + labels[start:end] + after
            if len("".join(label for _, label in shown).rstrip()) <= self._width or end - start == 1:
                return shown
            start, end = (start, end - 1) if end - 1 > self.tab else (start + 1, end)

    def _tab_line(self) -> Content:
        tabs = ((label, "bold $primary" if n == self.tab else "$muted") for n, label in self._tabs_in_sight())
        return Content.assemble(*tabs)

    def _joined(self, cells: Sequence[Content | str]) -> Content:
        parts = []
        for number, (cell, width) in enumerate(zip(cells, self._widths, strict=False)):
            text = Content.assemble(cell).truncate(width, ellipsis=True)
            padding = " " * (width - text.cell_length)
            is_number = number < len(self.columns) and self.columns[number].endswith(" ")
            parts.append(Content.assemble(padding, text) if is_number else Content.assemble(text, padding))
        return Content("  ").join(parts)

    def _line_at(self, number: int) -> Content:
        return Content.assemble(" ", self._joined(self.rows[number].cells if number < len(self.rows) else ()))

    # Keys and clicks

    def _page_turns(self) -> list[KeyOffer]:
        turns = [
            KeyOffer("←→ right l tab", "page", partial(self.turn_to, self.tab + 1)),
            KeyOffer("left h shift+tab", "", partial(self.turn_to, self.tab - 1)),
        ]
        return turns if self.tabs else []

    async def turn_to(self, tab: int) -> None:
        self.tab = tab % len(self.tabs)
        self.rows = await self.load()
        self.lay_out(0)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self._press(in_latin(event.key))

    def _press(self, key: str) -> None:
        if offer := offered(self.offers(self.row), key):
            self.jobs.run(partial(self._act, offer.job))
        elif turn := offered(self._page_turns(), key):
            self.jobs.run(turn.job)
        elif key in ("J", "K", "shift+down", "shift+up"):
            rows = max(self._scroller.size.height // 2, 1)
            self._scroller.scroll_relative(y=rows if key in ("J", "shift+down") else -rows, animate=False)
        elif key == "q":
            self.finish(None)
        elif self._list.press(key):
            self._scroller.scroll_home(animate=False)
            self.describe()

    async def _act(self, job: Job) -> None:
        with self.jobs.showing_errors():
            await job()
        if self.is_slow:
            self.reload_soon()
        else:
            await self._reload_while_open()

    def _clicked(self, is_double: bool) -> None:
        self.describe()
        if is_double:
            self._press("enter")

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._top and self.tabs and (place := event.get_content_offset(self._top)):
            by_cell = [number for number, label in self._tabs_in_sight() for _ in label]
            if place.y == 0 and place.x < len(by_cell):
                self.jobs.run(partial(self.turn_to, by_cell[place.x]))
