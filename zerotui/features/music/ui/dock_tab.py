"""This module holds the dock's Music tab and its sign in the tab bar."""

from pathlib import Path
from typing import ClassVar, TypedDict, cast

from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

from zerotui.features.music import schema
from zerotui.features.music.schema import MusicChanged, MusicHeard, MusicLabel, MusicSpectrum
from zerotui.features.music.ui.spectrum_bars import axis, bars
from zerotui.protocol.server_schema import SET_SETTING
from zerotui.protocol.wire import BANDS, FLOOR_DBFS
from zerotui.text.strings import one_line
from zerotui.ui.chrome.tab_bar import Sign
from zerotui.ui.context import UiContext
from zerotui.ui.dock.extensions import DockPage

_LABEL_CELLS = 24
_SOURCES = {"system": "the system's output", "microphone": "the microphone"}


class _MusicSettings(TypedDict, total=False):
    music_source: str
    voice_muted: bool


class MusicSign(Sign):
    """The music sign says in the tab bar that zerotui listens for music."""

    place = 1
    gives_way = True
    action = "voice-target"  # it stands in the place of that sign
    source = ""

    def content(self, width: int, taken: int) -> Content:
        return Content.styled(" ♫ " if self.source else "", "$primary")


class MusicView(DockPage):
    """The music view draws a spectrum, and beside it the names of what is playing."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text()
    COMPONENT_CLASSES: ClassVar[set[str]] = {"bars", "axis"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "toggle_listening"),
        Binding("s", "other_source"),
    ]

    def __init__(self, ui: UiContext) -> None:
        super().__init__()
        self.source = ""  # that it listens to
        self._offered = "system"
        self._is_muted = False
        self._ui = ui
        self._sign = MusicSign()
        ui.add_sign(self._sign)
        self._problem = ""
        self._bands = [FLOOR_DBFS] * BANDS
        self._labels: list[MusicLabel] = []
        self._rows: list[str] = []
        self._text: dict[int, Strip] = {}

    async def open(self) -> None:
        await self._ui.open_dock("music")

    def take(self, event: MusicChanged | MusicHeard | MusicSpectrum, host: str | None) -> None:
        if isinstance(event, MusicChanged):
            self.follow(is_shown=False)  # so that it knows whether the problem came of being muted
            self.source = event.source
            self._problem = one_line(event.problem, 1000)
            self._bands = self._bands if self.source else [FLOOR_DBFS] * BANDS
            self.key_advice = "enter stops · s source" if self.source else ""
            self._sign.source = self.source
            self._sign.has_microphone = self.source == "microphone"
            self._ui.update_signs()
            self._ui.update_chrome()
        if isinstance(event, MusicSpectrum):
            self._bands = event.bands
        else:
            self._labels = event.labels if isinstance(event, MusicHeard) else []
            self._text = {}
        self._rows = []
        is_spectrum = isinstance(event, MusicSpectrum)  # the text beside the bars then stays
        if self.display and isinstance(self.parent, Widget) and self.parent.display:
            outdated = [Region(0, 0, self._cells, self.size.height - 1)] if is_spectrum else []
            self.refresh(*outdated)

    def follow(self, *, is_shown: bool) -> None:
        settings = cast(_MusicSettings, self._ui.settings)
        source = settings.get("music_source", "system")
        is_muted = settings.get("voice_muted", False)
        if (source, is_muted) != (self._offered, self._is_muted):
            if self._is_muted and not is_muted and not self.source:
                self._problem = ""
            self._offered, self._is_muted = source, is_muted
            self.on_resize()

    def on_resize(self) -> None:
        self._rows, self._text = [], {}
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._text = {}

    @property
    def _cells(self) -> int:
        room = self.size.width - _LABEL_CELLS
        if not self.source:
            return 0
        return room // BANDS * BANDS if room >= BANDS else BANDS // 2

    def render_line(self, y: int) -> Strip:
        """Draw a row. The text is kept, since bars come 30 times a second and a key waits meanwhile."""
        width, height = self.size
        cells = self._cells
        if y not in self._text:
            lines = self._beside(max(width - cells - 2, 1))
            line = Content("  " if cells else "") + lines[y] if y < len(lines) else Content("")
            room = max(width - cells, 1)
            shown = line.truncate(room, ellipsis=True, pad=True)
            strips = Visual.to_strips(self, shown, room, 1, self.visual_style, apply_selection=False)
            self._text[y] = strips[0]
        if not cells:
            return self._text[y]
        self._rows = self._rows or [*bars(self._bands, cells, height - 1), axis(cells)]
        style = self.get_component_rich_style("bars" if y < height - 1 else "axis")
        return Strip([Segment("".join(self._rows[y : y + 1]), style), *self._text[y]]).crop(0, width)

    def _beside(self, width: int) -> list[Content]:
        lines = Content.styled(self._problem, "$warning").wrap(width) if self._problem else []
        if not self.source:
            source = _SOURCES[self._offered]
            offer = f"Press enter to see what is playing on {source}, or s for the other source."
            return lines + Content.styled(offer, "$muted").wrap(width)
        if lines:
            return lines
        lines.append(Content.styled(_SOURCES[self.source].removeprefix("the "), "$muted"))
        for rank, each in enumerate(self._labels):
            name = (one_line(each["label"]), "" if rank else "bold")
            lines.append(Content.assemble((f"{each['score']:4.0%} ", "$success"), name))
        return lines

    def action_toggle_listening(self) -> None:
        self._ui.start_device_call(schema.SWITCH_MUSIC_TAB, listen=not self.source)

    def action_other_source(self) -> None:
        other = "system" if self._offered == "microphone" else "microphone"
        self._ui.start_call(SET_SETTING, name="music_source", value=other)
