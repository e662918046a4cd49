"""This module holds the cost screen."""

from datetime import date, timedelta
from functools import partial
from typing import Final, TypedDict, cast

from textual.content import Content

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.costs import schema
from zerotui.features.costs.schema import UsageTotal
from zerotui.protocol.server_schema import SET_SETTING, UNSET_SETTING
from zerotui.text import charts
from zerotui.text.strings import dollars, listing, one_line
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import InputDialog

_PERIODS = {"month": "this month", "today": "today", "7d": "in 7 days", "30d": "in 30 days", None: "in all"}
_KINDS = ("agent", "model", "workspace", "day")
_RATES: Final = ("input", "output", "cache_write", "cache_read")
_LEVELS = {"under": "$muted", "near": "bold $warning", "over": "bold $error"}
_CHART_ROWS, _AXIS_CELLS, _BAR_CELLS, _MAX_DAYS = 6, 9, 10, 90


def _tokens(number: int) -> str:
    size, unit = next((each for each in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if number >= each[0]), (1, ""))
    return f"{number / size:.1f}{unit}" if unit else str(number)


def _cells(name: str, usage: UsageTotal, most: float) -> tuple[Content | str, ...]:
    tokens = map(_tokens, (usage["input"] + usage["cache_write"], usage["cached"], usage["output"]))
    amount = dollars(usage["usd"]) + ("+" if usage["usd"] and usage["unpriced"] else "")
    cost = Content.styled(amount, "$warning" if usage["unpriced"] else "bold")
    bar = Content.styled(charts.bar(usage["usd"] or 0, most, _BAR_CELLS), "$primary")
    return short_path(name), f"{usage['replies']:,}", *tokens, cost, bar


class _CostSettings(TypedDict):
    monthly_cap_usd: float | None


class CostScreen(TableScreen[UsageTotal]):
    """The cost screen shows a period's spending under a chart, and sets prices and the monthly cap."""

    tabs = tuple(f"By {kind}" for kind in _KINDS)
    is_slow = True  # the first reading may take a while
    columns = ("", "replies ", "input ", "cached ", "output ", "cost ", "")
    heading = "Cost"
    when_empty = "Reading the CLIs' records…"
    _period = 0
    _report: schema.CostReport | None = None
    _period_words = ""  # of that report

    async def reload(self) -> None:
        since = list(_PERIODS)[self._period]
        try:
            self._report = await self.call(schema.COST, since=since)
            self._period_words = _PERIODS[since]
            self.when_empty = "Nothing was used in this time. Press t for another."
            self.problem = ""
        except ZerotuiError as error:
            self.problem = str(error)
        await super().reload()

    async def load(self) -> list[Row[UsageTotal]]:
        if not (report := self._report):
            return []
        newest_first = dict(reversed(report["by_day"].items()))
        totals = (report["by_agent"], report["by_model"], report["by_workspace"], newest_first)[self.tab]
        most = max((each["usd"] or 0 for each in totals.values()), default=0)
        return [Row(name, _cells(name, each, most), each) for name, each in totals.items()]

    def above(self, row: Row[UsageTotal] | None, width: int, rows: int) -> list[Content]:
        if not (report := self._report):
            return []
        month = report["month"]
        heading = Content.assemble((dollars(report["total_usd"]), "bold"), f" {self._period_words}")
        if cap := month["cap"]:
            share = f"   {month['spent'] / cap:.0%} of the month's {dollars(cap)}"
            heading += Content.styled(share, _LEVELS[month["level"]])
        return [heading, *self._chart(report, width, min(rows - 3, _CHART_ROWS))]

    def _chart(self, report: schema.CostReport, width: int, rows: int) -> list[Content]:
        days = report["by_day"]
        if rows < 1 or not any(each["usd"] for each in days.values()):
            return []
        last = max(date.today(), date.fromisoformat(max(days)))
        first = date.fromisoformat(report["since"] or min(days))
        number = max(min((last - first).days + 1, width - _AXIS_CELLS, _MAX_DAYS), 1)
        shown = [last - timedelta(days=back) for back in reversed(range(number))]
        spent = {day: total["usd"] for day, total in days.items()}
        sums = [spent.get(day.isoformat()) or 0 for day in shown]
        step = max(min((width - _AXIS_CELLS) // number, 4), 1)
        columns = charts.columns(sums, rows)
        bars = ["".join((each * max(step - 1, 1)).ljust(step) for each in line) for line in columns]
        labels = [dollars(max(sums)), *[""] * (rows - 1)]
        ends = f"{shown[0]:%b %d}".ljust(number * step - 7)
        if number > 1:
            ends += f" {last:%b %d}"
        lines = [
            Content.assemble((f"{label:>{_AXIS_CELLS - 1}} ", "$muted"), (line, "$primary"))
            for label, line in zip(labels, bars, strict=True)
        ]
        return [*lines, Content.styled(" " * _AXIS_CELLS + ends, "$muted"), Content("")]

    def detail(self, row: Row[UsageTotal]) -> Content:
        assert self._report, "it has a row"
        lines = self._report["problems"][:5]
        if unpriced := self._report["unpriced"]:
            lines.insert(0, f"No price for {listing(unpriced)}. Set one under By model.")
        return Content.styled("\n".join(lines), "$warning")

    def offers(self, row: Row[UsageTotal] | None) -> list[KeyOffer]:
        offers = [KeyOffer("t", "time span", self._next_period), KeyOffer("c", "monthly cap", self._set_cap)]
        if row and _KINDS[self.tab] == "model":
            offers.insert(0, KeyOffer("enter", "set price", partial(self._set_price, row.id)))
        return offers

    async def _next_period(self) -> None:
        self._period = (self._period + 1) % len(_PERIODS)

    async def _set_cap(self) -> None:
        async def change(text: str) -> None:
            amount = text.lstrip("$").replace(",", "_")
            if text:
                await self.call(SET_SETTING, name="monthly_cap_usd", value=amount)
            else:
                await self.call(UNSET_SETTING, name="monthly_cap_usd")

        cap = cast(_CostSettings, self.ui.settings)["monthly_cap_usd"]
        before = f"{cap:g}" if cap else ""
        prompt = partial(InputDialog, "Monthly cap", may_be_empty=True)
        await self.jobs.ask_until_done(prompt, before, change, "In dollars. Empty for none.")

    async def _set_price(self, model: str) -> None:
        async def change(text: str) -> None:
            try:
                rates = dict(zip(_RATES, map(float, text.replace("$", "").split()), strict=False))
            except ValueError:
                raise UsageError("Write numbers with spaces between, as in: 3 15 3.75 0.3") from None
            await self.call(schema.SET_PRICE, model=model, **rates)

        before = ""
        if known := [each for each in await self.call(schema.LIST_PRICES) if each["name"] == model.lower()]:
            rates = (known[0][rate] for rate in _RATES)
            before = " ".join(f"{known[0]['input'] if rate is None else rate:g}" for rate in rates)
        prompt = partial(InputDialog, f"The price of {one_line(model)}")
        hint = "Dollars for a million tokens: input, output, cache write, cache read."
        await self.jobs.ask_until_done(prompt, before, change, hint)
