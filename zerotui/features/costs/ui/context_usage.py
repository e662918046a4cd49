"""How full each agent's context is."""

from functools import partial
from typing import Any

from textual.content import Content

from zerotui.text import charts
from zerotui.ui.context import UiContext
from zerotui.ui.screens.key_offers import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen

_BAR_CELLS, _NEARLY_FULL = 12, 80


def _cells(each: dict[str, Any]) -> tuple[Content | str, ...]:
    numbers = (f"{each[name]:,}" if each[name] else "-" for name in ("tokens", "window"))
    if (percent := each["percent"]) is None:
        return each["name"], each["agent"], *numbers, "-", Content.styled(each["note"], "$muted")
    glyph, style = ("▲ ", "$warning") if percent >= _NEARLY_FULL else ("", "$primary")
    gauge = f"{charts.bar(percent, 100, _BAR_CELLS):·<{_BAR_CELLS}}"
    return each["name"], each["agent"], *numbers, f"{glyph}{percent}%", Content.styled(gauge, style)


class ContextUsageList(TableScreen):
    refresh_seconds = 3
    columns = ("pane", "agent", "tokens ", "window ", "full ", "")

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui, "Context")
        chord = ui.keymap.chord("new-tab-from")
        self.when_empty = "No agent is running." + f" Close this, and press {chord} for one." * bool(chord)

    async def load(self) -> list[Row]:
        return [Row(each["id"], _cells(each)) for each in await self.call("context")]

    def offers(self, row: Row | None) -> list[KeyOffer]:
        return [KeyOffer("enter", "go to it", partial(self._go_to, row.id))] if row else []

    async def _go_to(self, pane: str) -> None:
        self.finish(None)
        await self.ui.go_to(self.ui.scene.on_host(pane))
