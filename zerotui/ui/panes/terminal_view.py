"""This module holds the widget that shows the scene."""

from collections.abc import Callable, Iterable

from rich.cells import cell_len
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from zerotui.config.themes import Theme, sgr_of
from zerotui.protocol.cell_style import BOLD, Style
from zerotui.protocol.text_runs import Run, blank, fit
from zerotui.ui.outer_terminal.color_depth import has_true_color
from zerotui.ui.outer_terminal.output import OuterTerminal
from zerotui.ui.panes.painter import Painter
from zerotui.ui.panes.scene import Scene, label_runs
from zerotui.ui.textual_internals import regions_over


class TerminalView(Widget):
    """The terminal view draws all panes, so that a new tab or a moved divider mounts and lays out nothing.

    Changed cells go straight to the terminal, which takes under half the time of a trip through
    Textual's compositor. Rows that something covers take that trip.
    """

    resized: Callable[[], None]  # a direct call, since the first frame waits for it

    def __init__(self, scene: Scene, outer: OuterTerminal) -> None:
        super().__init__()
        self.scene = scene
        self.set_theme(scene.theme)
        self.advice: list[tuple[str, str]] = []  # keys and what they do, for when there is no pane
        self._outer = outer
        self._shown: dict[int, list[Run]] = {}  # what the terminal has, or is about to get from Textual

    def set_theme(self, theme: Theme) -> None:
        self.scene.theme = theme
        self._painter = Painter(theme, true_color=has_true_color())

    def on_resize(self) -> None:
        self._shown.clear()
        self.resized()

    def repaint_all(self) -> None:
        self._shown.clear()
        self.refresh()

    def update(self, rows: Iterable[int] | None = None) -> None:
        """Show what has changed in these rows, or in any."""
        area = self.region
        direct = self._outer.active and self.screen is self.app.screen
        covers = regions_over(self) if direct else []
        parts: list[str] = []
        for y in range(area.height) if rows is None else sorted(rows):
            if y >= area.height:
                break
            old, new = self._shown.get(y), self._row(y, area.width)
            if new == old:
                continue
            self._shown[y] = new
            is_covered = any(cover.y <= area.y + y < cover.bottom for cover in covers)
            if direct and old is not None and not is_covered:
                parts.append(self._painter.difference(old, new, area.x, area.y + y))
            else:
                self.refresh(Region(0, y, area.width, 1))
        self._outer.paint("".join(parts), at_once=len(parts) > 1)

    def render_lines(self, crop: Region) -> list[Strip]:
        area = self.region
        strips = []
        for y in crop.line_range:
            if y not in self._shown:
                self._shown[y] = self._row(y, area.width)
            strips.append(self._painter.strip(self._shown[y], area.x).crop(crop.x, crop.right))
        return strips

    def _row(self, y: int, width: int) -> list[Run]:
        if self.scene.state["placements"] or not self.advice:
            return self.scene.row(y, width)
        index = y - (self.size.height - len(self.advice)) // 2
        if not 0 <= index < len(self.advice):
            return [blank(width)]
        keys, meaning = self.advice[index]
        key_width, text_width = (max(map(cell_len, column)) for column in zip(*self.advice, strict=True))
        margin = max(width - key_width - text_width - 2, 0) // 2
        key_style = Style(fg=sgr_of(self.scene.theme.primary), flags=BOLD).key
        lead = label_runs(keys.rjust(margin + key_width), key_style)
        return fit(lead + label_runs(f"  {meaning}", ""), width)
