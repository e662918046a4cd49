"""These are vi's word and paragraph motions over a scrollback. They stop where the loaded rows do."""

from collections.abc import Iterator
from itertools import pairwise

from zerotui.ui.panes.scrollback import Point, Scrollback

REACH = 300  # rows that one motion may cross

_SPACE, _WORD, _SYMBOL = range(3)
_NOT_IN_SELECTED_WORD = " \"'`()[]{}<>,;|│"


def _kind(cell: str, big: bool) -> int:
    if cell.isspace():
        return _SPACE
    return _WORD if big or cell[0].isalnum() or cell == "_" else _SYMBOL


def _walk(text: Scrollback, start: Point, step: int) -> Iterator[tuple[Point, str]]:
    """Yield each character from the start on. The end of a line reads as a space."""
    for row in range(start.row, start.row + step * REACH, step):
        if not text.first <= row < text.end:
            return
        cells = text.cells(row)
        cells += [" "] * (max(start.column + 1 - len(cells), 0) if row == start.row else 0)
        cells += [] if text.continues(row) else [" "]
        for column in range(len(cells))[::step]:
            if cells[column] and (row != start.row or (column - start.column) * step >= 0):
                yield Point(row, column), cells[column]


def next_word(text: Scrollback, start: Point, *, big: bool) -> Point:
    for (_, before), (point, cell) in pairwise(_walk(text, start, 1)):
        if _kind(cell, big) not in (_SPACE, _kind(before, big)):
            return point
    return start


def word_edge(text: Scrollback, start: Point, step: int, *, big: bool) -> Point:
    """Return the next end of a word, or going backward, the previous start of one."""
    for (point, cell), (_, beyond) in pairwise([*_walk(text, start, step), (start, " ")]):
        if point != start and _kind(cell, big) not in (_SPACE, _kind(beyond, big)):
            return point
    return start


def word_around(text: Scrollback, point: Point) -> tuple[Point, Point]:
    """Return what a double click selects: a whole path or URL, without quotes and brackets."""

    def edge(step: int) -> Point:
        last = point
        for place, cell in _walk(text, point, step):
            if cell in _NOT_IN_SELECTED_WORD:
                break
            last = place
        return last

    return edge(-1), edge(1)


def paragraph_edge(text: Scrollback, start: Point, step: int) -> Point:
    row = start.row
    seen_text = False
    while text.first <= row + step < text.end and abs(row - start.row) < REACH:
        seen_text = seen_text or bool("".join(text.cells(row)).strip())
        row += step
        if seen_text and not "".join(text.cells(row)).strip():
            break
    return Point(row, 0)


def line_ends(text: Scrollback, row: int) -> tuple[int, int]:
    """Return the columns of a row's first and last character that is not a space."""
    filled = [column for column, cell in enumerate(text.cells(row)) if cell.strip()] or [0]
    return filled[0], filled[-1]
