"""This module shows the month's spending in the tab bar."""

from textual.content import Content

from zerotui.features.costs.schema import BudgetChanged
from zerotui.text.strings import dollars
from zerotui.ui.chrome.tab_bar import Sign
from zerotui.ui.context import UiContext

_LOOKS = {"under": ("", ""), "near": ("▲ ", "warning"), "over": ("✗ ", "error")}


class BudgetSign(Sign):
    """The budget sign shows what is spent of the monthly cap, and tints the bar as that runs out."""

    action = "cost"

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._text = Content("")
        ui.add_sign(self)

    def take(self, event: BudgetChanged, host: str | None) -> None:
        glyph, self.tint = _LOOKS[event.level]
        spent = dollars(round(event.spent, 2)) + ("+" if event.unpriced else "")
        style = f"bold reverse ${self.tint}" if self.tint else "$muted"
        self._text = Content.styled(f" {glyph}{spent}/${event.cap:,g} " if event.cap else "", style)
        self._ui.update_signs()

    def content(self, width: int, taken: int) -> Content:
        return self._text if width - taken > 2 * self._text.cell_length else Content("")
