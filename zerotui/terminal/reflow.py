"""Reflow rewraps history and screen for a new size."""

from typing import NamedTuple

from zerotui.terminal.rows import EMPTY, Row, fitting


class Reflowed(NamedTuple):
    """This is the history, the screen and the cursor after a reflow."""

    history: list[Row]
    screen: list[Row]
    x: int
    y: int


def reflow(history: list[Row], screen: list[Row], x: int, y: int, columns: int, lines: int) -> Reflowed:
    """Lay the same text out in a new size, with the cursor still on its character if that is on screen."""
    used = max((index for index, row in enumerate(screen) if row[0].strip(" ")), default=0)
    used = max(used, y) + 1
    marks = [(len(history), 0), (len(history) + y, x)]
    rows, ((top, _), (cursor_row, x)) = _rewrap(history + screen[:used], marks, columns)
    # A full screen stays anchored at the bottom. One that was cleared must not pull history back.
    bottom_anchored = max(len(rows) - lines, 0)
    top = bottom_anchored if used == len(screen) else max(min(top, cursor_row), bottom_anchored)
    visible = rows[top:]
    return Reflowed(rows[:top], visible + [EMPTY] * (lines - len(visible)), x, max(cursor_row - top, 0))


def rewrapped(rows: list[Row], columns: int) -> list[Row]:
    return _rewrap(rows, [(len(rows), 0)], columns)[0]


def _rewrap(
    rows: list[Row], marks: list[tuple[int, int]], columns: int
) -> tuple[list[Row], list[tuple[int, int]]]:
    """Rewrap rows, and follow marks (row and column, in order) to their new places."""
    result: list[Row] = []
    moved: list[tuple[int, int]] = []
    first_mark = marks[0][0]
    start = 0
    for index, row in enumerate(rows):
        if row[2] and index + 1 < len(rows):
            continue
        if start == index < first_mark and len(row[0]) <= columns:
            result.append(row)
        else:
            line = rows[start : index + 1]
            offsets = [
                sum(len(part[0]) for part in line[: mark_row - start]) + column
                for mark_row, column in marks
                if start <= mark_row <= index
            ]
            pieces = _wrap(line, columns, max(offsets, default=0))
            for offset in offsets:
                piece, column = _locate(pieces, offset)
                moved.append((len(result) + piece, column))
            result += pieces
        start = index + 1
    return result, moved


def _wrap(line: list[Row], columns: int, reach: int) -> list[Row]:
    """Wrap one logical line. Trailing spaces past ``reach`` never start a row."""
    text = "".join(row[0] for row in line).ljust(reach)
    attrs = "".join(row[1] for row in line).ljust(reach, "\0")
    content = max(len(text.rstrip(" ")), reach)
    pieces: list[Row] = []
    start = 0
    while True:
        end = fitting(text, start, columns)
        pieces.append((text[start:end], attrs[start:end], end < content))
        if end >= content:
            return pieces
        start = end


def _locate(pieces: list[Row], offset: int) -> tuple[int, int]:
    for index, piece in enumerate(pieces[:-1]):
        if offset < len(piece[0]):
            return index, offset
        offset -= len(piece[0])
    return len(pieces) - 1, offset
