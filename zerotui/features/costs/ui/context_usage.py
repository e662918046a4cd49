"""This module holds the context screen."""

from functools import partial

from textual.content import Content

from zerotui.features.costs import schema
from zerotui.features.costs.schema import ContextRow
from zerotui.text import charts
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen

_BAR_CELLS, _NEARLY_FULL = 12, 80


def _cells(each: ContextRow) -> tuple[Content | str, ...]:
    numbers = (f"{number:,}" if number else "-" for number in (each["tokens"], each["window"]))
    if (percent := each["percent"]) is None:
        return each["name"], each["agent"], *numbers, "-", Content.styled(each["note"], "$muted")
    glyph, style = ("▲ ", "$warning") if percent >= _NEARLY_FULL else ("", "$primary")
    gauge = f"{charts.bar(percent, 100, _BAR_CELLS):·<{_BAR_CELLS}}"
    return each["name"], each["agent"], *numbers, f"{glyph}{percent}%", Content.styled(gauge, style)


class ContextUsageList(TableScreen[ContextRow]):
    """The context usage list shows how full each agent's context is."""

    refresh_seconds = 3
    columns = ("pane", "agent", "tokens ", "window ", "full ", "")
    heading = "Context"

    async def load(self) -> list[Row[ContextRow]]:
        self.when_empty = "No agent is running."
        if chord := self.ui.keymap.chord("new-tab-from"):
            self.when_empty += f" Close this, and press {chord} for one."
        return [Row(each["id"], _cells(each), each) for each in await self.call(schema.LIST_CONTEXTS)]

    def offers(self, row: Row[ContextRow] | None) -> list[KeyOffer]:
        if row is None:
            return []
        return [KeyOffer("enter", "go to it", partial(self.leave_for, self.ui.scene.on_host(row.id)))]
