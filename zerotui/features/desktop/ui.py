"""These are the screens of Scrap, which captures the text of a pane or a window."""

from contextlib import suppress
from functools import partial

from textual.content import Content

from zerotui.errors import ZerotuiError
from zerotui.features.desktop import schema
from zerotui.features.desktop.schema import ScrapGrew
from zerotui.mux.schema import LIST_PANES
from zerotui.protocol.events import Event
from zerotui.text.strings import count, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import InputDialog

_DAYS_HINT = "2026-03-01..2026-03-31 · yesterday.. · today · empty for all"
_PANES, _WINDOWS, _SAVED = range(3)


def _range(days: str) -> dict[str, str]:
    first, dots, last = days.partition("..")
    return {"first": first, "last": last if dots else first}


def _rows(lines: list[str], start: int = 0) -> list[Row[str]]:
    return [Row(str(n), (one_line(line.expandtabs()),), line) for n, line in enumerate(lines, start)]


class _DatedScreen(TableScreen[str]):
    days = ""

    async def choose_days(self) -> None:
        async def take(days: str) -> None:
            await self.call(schema.LIST_SCRAPS, **_range(days))  # which checks them
            self.days = days.strip()

        prompt = partial(InputDialog, "Only these days", may_be_empty=True)
        await self.jobs.ask_until_done(prompt, self.days, take, _DAYS_HINT)


class ScrapScreen(_DatedScreen):
    """The Scrap screen lists the panes and windows to capture, and the earlier captures."""

    tabs = ("Panes", "Windows", "Saved")
    heading = "Scrap"
    _allows_input = False

    async def load(self) -> list[Row[str]]:
        self.problem = ""
        self.when_empty = (
            f"No pane is open. Press esc, then {self.ui.keymap.chord('new-tab')}.",
            "No window is open. Open one, and press r.",
            f"No capture{' on those days' if self.days else ''}. Press → and choose a pane.",
        )[self.tab]
        if self.tab == _PANES:
            active = self.ui.scene.state["pane"]
            return [
                Row(each["id"], (each["name"], Content.styled(each["workspace"], "$muted")), each["name"])
                for each in sorted(await self.call(LIST_PANES), key=lambda each: each["id"] != active)
            ]
        if self.tab == _SAVED:
            saved = reversed(await self.call(schema.LIST_SCRAPS, **_range(self.days)))
            return [
                Row(each["name"], (each["time"], each["source"], count(each["bytes"], "byte")), each["name"])
                for each in saved
            ]
        try:
            windows = (await self.call(schema.LIST_WINDOWS))["windows"]
        except ZerotuiError as error:
            self.problem = str(error)
            return []
        return [
            Row(each["id"], (one_line(each["process"]), one_line(each["title"])), one_line(each["title"]))
            for each in windows
        ]

    def detail(self, row: Row[str]) -> Content:
        words = (
            "All of its history. A full-screen program is scrolled through.",
            "Scrap may scroll and copy in it. Keep your hands off meanwhile."
            if self._allows_input
            else "Only the text that it makes accessible. Press i to let Scrap scroll and copy too.",
            "",
        )[self.tab]
        days = f"Days: {self.days}" if self.days else ""
        return Content.styled(f"{words} {days}".strip(), "$muted")

    def offers(self, row: Row[str] | None) -> list[KeyOffer]:
        offers = []
        if row and self.tab == _SAVED:
            remove = partial(self.remove_if_sure, "this capture", row.id, schema.REMOVE_SCRAP, row.id)
            offers += [KeyOffer("enter", "read", partial(self._read, row)), KeyOffer("x", "remove", remove)]
        elif row:
            offers += [KeyOffer("enter", "capture", partial(self._capture, row))]
        if self.tab == _WINDOWS:
            offers += [KeyOffer("i", "refuse input" if self._allows_input else "allow input", self._switch)]
        return [*offers, KeyOffer("d", "days", self.choose_days), KeyOffer("r", "", self.reload)]

    async def _switch(self) -> None:
        self._allows_input = not self._allows_input

    async def _capture(self, row: Row[str]) -> None:
        preview = CaptureView(self.ui, f"Scrap: {row.data}", self.days)
        self.jobs.run(partial(preview.capture, row.id, self._allows_input), holds_input=False)
        await self.jobs.ask(preview)
        await preview.stop()

    async def _read(self, row: Row[str]) -> None:
        await CaptureView(self.ui, row.id, "", row.id).open()


class CaptureView(_DatedScreen):
    """A capture view shows a capture's text as it comes in, or as it was saved."""

    follows = (ScrapGrew,)
    when_empty = "Capturing…"

    def __init__(self, ui: UiContext, title: str, days: str, saved: str = "") -> None:
        super().__init__(ui, title)
        self.days = days
        self._saved = saved
        self._source = self._path = ""  # the first, only while it runs
        self._notes: list[str] = []
        self._day_notes: list[str] = []
        self._lines: list[str] = []
        self._shown_days: str | None = None

    async def capture(self, source: str, allow_input: bool) -> None:
        self._source = source
        try:
            # With every day, so that other days can be chosen afterwards.
            result = await self.call(schema.CAPTURE_SCRAP, target=source, allow_input=allow_input)
            self._saved, self._notes = result["name"], result["notes"]
        except ZerotuiError as error:
            self.problem = str(error)
            self.rows = []
        self._source = ""
        self.reload_soon()

    async def stop(self) -> None:
        if self._source:
            with suppress(ZerotuiError):
                await self.call(schema.STOP_SCRAP, source=self._source)

    def hear(self, event: Event) -> bool:
        source = self._source.removeprefix(f"{self.host}:")
        if not (isinstance(event, ScrapGrew) and event.source == source):
            return False
        self.rows += _rows(event.lines, len(self.rows))
        self.lay_out(len(self.rows))
        return True

    async def load(self) -> list[Row[str]]:
        if self._saved and self._shown_days != self.days:
            found = await self.call(schema.READ_SCRAP, name=self._saved, **_range(self.days))
            self._path, self._day_notes = found["path"], found["notes"]
            self._shown_days = self.days
            self.when_empty = "No line falls within those days. Press d."
            self._lines = found["lines"]
            self.rows = _rows(self._lines)
            if self.is_mounted:
                self.lay_out(0)
        return self.rows

    def detail(self, row: Row[str]) -> Content:
        size = count(len(self.rows), "line")
        state = Content.styled(f"{size} · {self._path}" if self._path else f"Capturing… {size}", "$muted")
        notes = Content.styled(" ".join(dict.fromkeys([*self._notes, *self._day_notes])), "$warning")
        return Content("\n").join(filter(None, (state, notes)))

    def offers(self, row: Row[str] | None) -> list[KeyOffer]:
        if self._source:
            return [KeyOffer("s", "stop", self.stop)]
        offers = [KeyOffer("c y", "copy all", self._copy), KeyOffer("d", "days", self.choose_days)]
        return offers if self._saved else []

    async def _copy(self) -> None:
        self.ui.copy("\n".join(self._lines))
