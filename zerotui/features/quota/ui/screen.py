"""This module holds the screen of quota windows and contexts."""

from functools import partial
from typing import NamedTuple

from textual.content import Content

from zerotui.features.quota import wording
from zerotui.features.quota.schema import LIST_QUOTAS, MeterNearEnd, PaneContext, QuotaRow
from zerotui.text import charts
from zerotui.text.strings import one_line
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen

_BAR_CELLS, _NARROW_BAR_CELLS = 12, 8
_NARROW_COLUMNS = 72  # below this, only the row under the cursor has its note


class Meter(NamedTuple):
    """A meter is one window or one context, as the screen shows it."""

    id: str
    name: Content
    kind: str
    percent: float | None
    is_near_end: bool
    note: str
    detail: str
    pane: str = ""


def _window_meter(row: QuotaRow, rows: list[QuotaRow]) -> Meter:
    account, kind, note = one_line(row["account"]), wording.meter_of(row), wording.window_note(row, rows)
    detail = f"{account}, {kind}: {note}."
    if row["seen_at"]:
        detail += f" Seen {wording.age(row['seen_at'])}."
    name = Content.styled(account if row is rows[0] else "", "bold")
    return Meter(
        f"{row['account_key']} {kind}", name, kind, row["used_percent"], row["near_end"], note, detail
    )


def _context_meter(context: PaneContext) -> Meter:
    pane, note = one_line(context["name"]), wording.context_note(context)
    name = Content.assemble(("└ ", "$muted"), pane)
    percent, is_near_end = context["percent"], context["near_end"]
    return Meter(
        context["id"], name, "context", percent, is_near_end, note, f"{pane}: {note}.", context["id"]
    )


def _cells(meter: Meter, *, is_narrow: bool) -> list[Content | str]:
    note = [] if is_narrow else [Content.styled(meter.note, "$muted")]
    if meter.percent is None:
        return [meter.name, meter.kind, "-", Content.styled(wording.UNKNOWN, "$muted"), *note]
    glyph, style = ("▲ ", "$warning") if meter.is_near_end else ("", "$primary")
    if meter.percent >= 100:
        glyph, style = "✗ ", "$error"
    cells = _NARROW_BAR_CELLS if is_narrow else _BAR_CELLS
    gauge = Content.styled(f"{charts.bar(meter.percent, 100, cells):·<{cells}}", style)
    return [meter.name, meter.kind, glyph + wording.percent(meter.percent), gauge, *note]


class MeterList(TableScreen[Meter]):
    """The meter list shows each account's windows, and under them the context of each of its agents."""

    refresh_seconds = 3
    follows = (MeterNearEnd,)
    columns = ("account", "meter", "used ", "", "")
    heading = "Quota and context"

    async def load(self) -> list[Row[Meter]]:
        self.when_empty = wording.NOTHING_KNOWN
        if chord := self.ui.keymap.chord("new-tab-from"):
            self.when_empty += f" Close this, and press {chord} for an agent."
        meters = []
        for rows in wording.by_account(await self.call(LIST_QUOTAS)):
            meters += [_window_meter(row, rows) for row in rows]
            meters += map(_context_meter, rows[0]["panes"])
        is_narrow = self.ui.main.app.size.width < _NARROW_COLUMNS
        return [Row(each.id, _cells(each, is_narrow=is_narrow), each) for each in meters]

    def on_resize(self) -> None:
        self.reload_soon()

    def starts_on(self, row: Row[Meter]) -> bool:
        """Start on a meter that is near its end, or else on an agent."""
        return (
            row.data.is_near_end if any(each.data.is_near_end for each in self.rows) else bool(row.data.pane)
        )

    def detail(self, row: Row[Meter]) -> Content:
        return Content(row.data.detail)

    def offers(self, row: Row[Meter] | None) -> list[KeyOffer]:
        if row is None or not row.data.pane:
            return []
        return [KeyOffer("enter", "go to it", partial(self.leave_for, self.ui.scene.on_host(row.data.pane)))]
