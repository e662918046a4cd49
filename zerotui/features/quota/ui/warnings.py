"""This module warns of a window or context that is near its end: once in a toast, and then in the tab bar."""

from textual.content import Content

from zerotui.features.quota import wording
from zerotui.features.quota.schema import MeterNearEnd, MetersChanged
from zerotui.text.strings import one_line, shorten
from zerotui.ui.chrome.tab_bar import Sign
from zerotui.ui.context import UiContext

_ACTION = "context"
_NAME_CELLS = 14


def announce(ui: UiContext, event: MeterNearEnd, host: str | None) -> None:
    name, used = one_line(event.name), wording.percent(event.used_percent)
    if event.window_minutes is None:
        ui.announce("Context is nearly full", f"{name} has used {used} of its context.", _ACTION, host)
        return
    text = f"{name} has used {used} of its {wording.window_name(event.window_minutes)} limit."
    if event.resets_at:
        text += f" It resets {wording.reset(event.resets_at)}."
    ui.announce(
        "Quota is used up" if event.used_percent >= 100 else "Quota is running out", text, _ACTION, host
    )


class MeterSign(Sign):
    """The meter sign names the fullest window or context, for as long as that is near its end."""

    action = _ACTION

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._forms: list[Content] = []  # the longest first
        ui.add_sign(self)

    def take(self, event: MetersChanged, host: str | None) -> None:
        glyph, color = ("✗", "$error") if event.used_percent >= 100 else ("▲", "$warning")
        name = shorten(one_line(event.name), _NAME_CELLS)
        meter, used = wording.window_name(event.window_minutes), wording.percent(event.used_percent)
        others = f", {event.others} more" if event.others else ""
        forms = (f"{name} {meter} {used}{others}", f"{name} {meter} {used}", f"{meter} {used}", used)
        self._forms = [Content.styled(f" {glyph} {each} ", f"bold {color}") for each in forms if event.name]
        self._ui.update_signs()

    def content(self, width: int, taken: int) -> Content:
        return next((each for each in self._forms if 3 * each.cell_length <= width - taken), Content(""))
