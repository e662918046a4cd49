"""This module draws the frames of a Pencil ``.pen`` file as wireframes."""

import json
from collections.abc import Iterator

from rich.cells import cell_len

from zerotui.errors import ZerotuiError
from zerotui.features.notes.pencil_layout import PencilBox, PencilLayout
from zerotui.text.strings import one_line, shorten

_PIXELS_PER_CELL = 7  # at most this large, so that a phone's screen keeps its shape
_MAX_ROWS = 300


class _Canvas:
    def __init__(self, columns: int, rows: int) -> None:
        self._cells = [[" "] * columns for _ in range(rows)]
        self._written: set[tuple[int, int]] = set()

    def put(self, x: int, y: int, text: str) -> None:
        if not 0 <= y < len(self._cells):
            return
        row = self._cells[y]
        for character in text:
            width = cell_len(character)
            if width and 0 <= x <= len(row) - width:
                row[x : x + width] = [character, ""][:width]
            elif not width and 0 < x <= len(row):
                row[x - 1] += character
            x += width

    def span(self, y: int, left: int, right: int, glyphs: str) -> None:
        """Draw a row of a shape, from the glyphs for its left end, its filling and its right end."""
        left, right = max(left, -1), min(right, len(self._cells[0]))
        self.put(left, y, glyphs[0] + glyphs[1] * (right - left - 1) + glyphs[2])

    def outline(self, left: int, top: int, right: int, bottom: int, *, is_round: bool) -> None:
        edges = {top: "╭─╮", bottom: "╰─╯"} if is_round else {top: "┌─┐", bottom: "└─┘"}
        for y in range(max(top, 0), min(bottom + 1, len(self._cells))):
            self.span(y, left, right, edges.get(y, "│ │"))

    def write(self, x: int, y: int, text: str) -> None:
        """Place a text. It is not to scale, so it moves aside for, or below, text that is already there."""
        last_column, last_row = len(self._cells[0]) - 1, len(self._cells) - 2
        text = shorten(text, last_column - 1)
        width = cell_len(text)
        y = min(max(y, 1), last_row)
        x = max(min(x, last_column - width), 1)
        for row, column in ((y + down, x + aside) for down in range(3) for aside in range(7)):
            cells = {(each, row) for each in range(column, column + width)}
            around = cells | {(column - 1, row), (column + width, row)}
            if row <= last_row and column + width <= last_column and self._written.isdisjoint(around):
                self._written |= cells
                self.put(column, row, text)
                return

    def lines(self) -> list[str]:
        return ["".join(row).rstrip() for row in self._cells]


def draw(text: str, name: str, width: int) -> Iterator[list[str]]:
    try:
        document = json.loads(text)
        pages = PencilLayout(document).pages() if isinstance(document, dict) else []
    except json.JSONDecodeError as error:
        raise ZerotuiError(
            f"{name}, line {error.lineno}: not valid JSON: {error.msg}. An encrypted file cannot be shown."
        ) from None
    except (ValueError, RecursionError):
        raise ZerotuiError(f"{name} is nested too deeply to be drawn.") from None
    if not pages:
        raise ZerotuiError(f"{name} has no frame at its top level, so there is nothing to draw.")
    return (_page(boxes, width) for boxes in pages)


def _page(boxes: list[PencilBox], width: int) -> list[str]:
    page, *inner = boxes
    # A cell is about twice as high as it is wide.
    across = min((width - 1) / page.width, 1 / _PIXELS_PER_CELL)
    down = min(across / 2, _MAX_ROWS / page.height)
    right, bottom = max(round(page.width * across), 8), max(round(page.height * down), 2)
    canvas = _Canvas(right + 1, bottom + 1)
    words: list[tuple[int, int, str]] = []
    for box in inner:
        left, end = round(box.x * across), round((box.x + box.width) * across)
        top, low, middle = (round((box.y + box.height * share) * down) for share in (0, 1, 0.5))
        if box.x >= page.width or box.y >= page.height or end < 0 or low < 0:
            continue
        if box.lines:
            first = middle - len(box.lines) // 2
            words += [(left, first + row, line) for row, line in enumerate(box.lines)]
        elif end - left < 2 and low - top < 2:
            canvas.put(left, middle, "○" if box.is_round else "□")
        elif low - top < 2:  # too flat for a box
            brackets = "( )" if box.is_round else "[ ]"
            canvas.span(middle, left, end, "───" if box.height * down < 0.25 else brackets)
        elif end - left < 2:
            for y in range(max(top, 0), min(low, bottom)):
                canvas.put(left, y, "│")
        else:
            canvas.outline(left, top, end, low, is_round=box.is_round)
    for y in range(1, bottom):
        canvas.put(0, y, "║")
        canvas.put(right, y, "║")
    canvas.span(0, 0, right, "╔═╗")
    canvas.span(bottom, 0, right, "╚═╝")
    canvas.put(2, 0, shorten(f" {one_line(page.name) or 'Frame'} {page.width:g}×{page.height:g} ", right - 3))
    for x, y, line in words:
        canvas.write(x, y, line)
    return canvas.lines()
