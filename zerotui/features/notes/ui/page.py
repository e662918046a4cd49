"""This module draws a note block by block, as each comes into sight."""

from collections.abc import Callable, Iterator
from itertools import islice

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from zerotui.features.notes.schema import NoteBlock
from zerotui.features.notes.ui.block_rows import draw
from zerotui.ui.panes.scene import Scene

_WHEEL_ROWS, _SIDEWAYS_CELLS = 3, 12
_KEPT = 400  # drawn blocks


class NotePage(Widget):
    """A note page keeps its place as a block and a row in that, so nothing out of sight is measured."""

    def __init__(self, scene: Scene, resized: Callable[[], None]) -> None:
        super().__init__()
        self.blocks: list[NoteBlock] = []
        self.cursor = 0
        self._scene = scene
        self._resized = resized
        self._top = (0, 0)
        self._left = 0
        self._drawn: dict[int, list[Strip]] = {}
        self._drawn_for: object = None
        self._is_message = False

    @property
    def room(self) -> int:
        return max(self.size.width - 2, 10)

    @property
    def has_blocks(self) -> bool:
        return bool(self.blocks) and not self._is_message

    def show(self, blocks: list[NoteBlock], *, from_the_top: bool, is_message: bool = False) -> None:
        self.blocks = blocks
        self._drawn = {}
        self._is_message = is_message
        last = max(len(blocks) - 1, 0)
        if from_the_top:
            self.cursor = self._left = 0
            self._top = (0, 0)
        self.cursor = min(self.cursor, last)
        self._top = min(self._top, (last, self._top[1]))
        self.scroll_by(0)

    def say(self, message: str) -> None:
        block = NoteBlock(kind="text", line=1, text=message, language="", drawing=[], problem="", markdown="")
        self.show([block], from_the_top=True, is_message=True)

    def _rows_of(self, number: int) -> list[Strip]:
        if self._drawn_for != (basis := (self.room, self._scene.theme)) or len(self._drawn) > _KEPT:
            self._drawn_for, self._drawn = basis, {}
        if number not in self._drawn:
            kinds = {each["kind"] for each in self.blocks[number : number + 2]}
            has_gap = kinds != {"item"} and number < len(self.blocks) - 1
            rows = draw(self.blocks[number], *basis, is_message=self._is_message) or [Strip([])]
            self._drawn[number] = [*rows, Strip([])] if has_gap else rows
        return self._drawn[number]

    def _onward(self, start: tuple[int, int]) -> Iterator[tuple[int, int]]:
        for number in range(start[0], len(self.blocks)):
            first = start[1] if number == start[0] else 0
            yield from ((number, row) for row in range(first, len(self._rows_of(number))))

    def _back(self, start: tuple[int, int], rows: int) -> tuple[int, int]:
        number, row = start[0], start[1] - rows
        while row < 0 < number:
            number -= 1
            row += len(self._rows_of(number))
        return number, max(row, 0)

    def _in_sight(self, extra: int = 0) -> list[tuple[int, int]]:
        return list(islice(self._onward(self._top), self.size.height + extra))

    def scroll_by(self, rows: int) -> None:
        """Scroll, and bring the cursor along if its block goes out of sight."""
        if self.blocks and self.size.height:
            self._top = self._top[0], min(self._top[1], len(self._rows_of(self._top[0])) - 1)
            end = self._in_sight(max(rows, 0))[-1]
            self._top = self._back(self._top, -rows) if rows < 0 else self._back(end, self.size.height - 1)
            shown = self._in_sight()
            self.cursor = min(max(self.cursor, shown[0][0]), shown[-1][0])
        self.refresh()

    def go_to(self, number: int) -> None:
        self.cursor = number = min(max(number, 0), len(self.blocks) - 1)
        lowest = self._back((number, len(self._rows_of(number)) - 1), self.size.height - 1)
        self._top = min(max(self._top, lowest), (number, 0))
        self.refresh()

    def press(self, key: str) -> bool:
        """Return whether it is a key for moving."""
        if not (self.blocks and (shown := self._in_sight())):
            return False
        page = max(self.size.height - 1, 1)
        last_row = len(self._rows_of(self.cursor)) - 2
        if key in ("down", "j"):
            if shown[-1] < (self.cursor, last_row):  # a tall block is scrolled through first
                self.scroll_by(_WHEEL_ROWS)
            else:
                self.go_to(self.cursor + 1)
        elif key in ("up", "k"):
            if shown[0] > (self.cursor, 0):
                self.scroll_by(-_WHEEL_ROWS)
            else:
                self.go_to(self.cursor - 1)
        elif key in ("pagedown", "space", "pageup"):
            self.scroll_by(-page if key == "pageup" else page)
        elif key in ("home", "g", "end", "G"):
            self.go_to(0 if key in ("home", "g") else len(self.blocks))
        elif key in ("left", "h", "right", "l"):
            widest = max(self._rows_of(number)[row].cell_length for number, row in shown)
            step = _SIDEWAYS_CELLS if key in ("right", "l") else -_SIDEWAYS_CELLS
            self._left = max(min(self._left + step, widest - self.room), 0)
            self.refresh()
        else:
            return False
        return True

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        shown = self._in_sight()
        if event.y < len(shown):
            self.cursor = shown[event.y][0]
            self.refresh()

    def on_resize(self) -> None:
        self.scroll_by(0)
        self._resized()

    def render_line(self, y: int) -> Strip:
        base, width = self.rich_style, self.size.width
        shown = self._in_sight()
        if y >= len(shown):
            return Strip.blank(width, base)
        number, row = shown[y]
        strip = self._rows_of(number)[row]
        is_gap = not strip and row == len(self._rows_of(number)) - 1
        mark = "▌ " if number == self.cursor and not (is_gap or self._is_message) else "  "
        left = self._left if self.blocks[number]["drawing"] else 0
        color = Style(color=self._scene.theme.primary)
        segments = [Segment(mark, color), *strip.crop(left, left + self.room)]
        return Strip(segments).adjust_cell_length(width).apply_style(base)
