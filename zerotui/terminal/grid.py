"""The grid is pyte's screen on fast row storage.

pyte keeps the cursor, modes, margins and tab stops. As there, a cursor at ``x == columns``
has printed in the last column and wraps before the next character.
"""

from collections.abc import Callable
from typing import Any

import pyte
from pyte.modes import DECAWM, IRM

from zerotui.terminal.cells import (
    MAX_CLUSTER_LENGTH,
    NEEDS_CONTEXT,
    ZWJ,
    ClusterTable,
    cluster_width,
    joins,
    to_cells,
)
from zerotui.terminal.rows import EMPTY, PLAIN, WIDE_TAIL, Row, blank_row, crop, fitting, splice
from zerotui.terminal.styles import StyleTable


class Grid(pyte.Screen):
    """A grid holds the rows of a screen, and prints, erases and scrolls in them."""

    def __init__(self, columns: int, lines: int, styles: StyleTable, clusters: ClusterTable) -> None:
        self.styles = styles
        self.clusters = clusters
        self.save_row: Callable[[Row], object] | None = None  # receives rows that scroll off the top
        super().__init__(columns, lines)

    def reset(self) -> None:
        super().reset()
        self.rows: list[Row] = [EMPTY] * self.lines
        self.style = PLAIN
        self.just_printed = ""  # what REP may repeat

    @property
    def region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    @property
    def column(self) -> int:
        return min(self.cursor.x, self.columns - 1)

    @property
    def eraser(self) -> str:
        return self.styles.erasers[self.style]

    # Printing

    def draw(self, data: str) -> None:
        """Print text that holds no C0 controls."""
        if not data.isascii():
            cells = to_cells(data)
            if NEEDS_CONTEXT in cells or self.after_joiner():
                self._draw_clusters(cells)
                return
            data = cells
        if data:
            self.put(data, self.style * len(data))

    def put(self, cells: str, styles: str) -> None:
        """Print ready-made cells."""
        self.just_printed = cells
        cursor = self.cursor
        x = cursor.x
        end = x + len(cells)
        if end > self.columns or IRM in self.mode:
            self._put_across_rows(cells, styles)
            return
        # The common cases of ``splice``, since this is where the emulator spends most of its time.
        text, attrs, wrapped = row = self.rows[cursor.y]
        if len(text) == x:
            self.rows[cursor.y] = (text + cells, attrs + styles, wrapped)
        elif len(text) > x and WIDE_TAIL not in text:
            self.rows[cursor.y] = (
                f"{text[:x]}{cells}{text[end:]}",
                f"{attrs[:x]}{styles}{attrs[end:]}",
                wrapped,
            )
        else:
            self.rows[cursor.y] = splice(row, x, end, cells, styles)
        cursor.x = end

    def _put_across_rows(self, cells: str, styles: str) -> None:
        cursor, rows, columns = self.cursor, self.rows, self.columns
        start = 0
        while start < len(cells):
            end = fitting(cells, start, columns - cursor.x)
            if end > start:
                x = cursor.x
                replaced = 0 if IRM in self.mode else end - start
                row = splice(rows[cursor.y], x, x + replaced, cells[start:end], styles[start:end])
                rows[cursor.y] = crop(row, columns)
                cursor.x += end - start
                start = end
            elif DECAWM in self.mode:
                text, attrs, _ = splice(rows[cursor.y], cursor.x, columns, "", "")
                rows[cursor.y] = (text, attrs, True)
                self.next_line()
            else:
                cursor.x = columns - (2 if cells[start + 1 : start + 2] == WIDE_TAIL else 1)

    def after_joiner(self) -> bool:
        """Tell whether the next character might continue an emoji sequence."""
        return self.clusters.has_joiners and self._previous_cell()[1].endswith(ZWJ)

    def _previous_cell(self) -> tuple[int, str]:
        text, x = self.rows[self.cursor.y][0], self.cursor.x - 1
        if not 0 <= x < len(text):
            return x, ""
        if text[x] == WIDE_TAIL:
            x -= 1
        return x, self.clusters.text(text[x])

    def _draw_clusters(self, cells: str) -> None:
        for part in cells.split(NEEDS_CONTEXT):
            # A part starts with a character that needs context; after a joiner, so does the next.
            while part:
                self._draw_character(part[0])
                part = part[1:].removeprefix(WIDE_TAIL)
                if not self.after_joiner():
                    break
            if part:
                self.put(part, self.style * len(part))

    def _draw_character(self, character: str) -> None:
        x, previous = self._previous_cell()
        if not (previous and joins(previous, character)):
            if width := cluster_width(character):
                self.put(self.clusters.intern(character) + WIDE_TAIL * (width - 1), self.style * width)
            return
        if len(previous) >= MAX_CLUSTER_LENGTH:
            return
        text, attrs, wrapped = self.rows[self.cursor.y]
        cell = self.clusters.intern(previous + character)
        self.rows[self.cursor.y] = (text[:x] + cell + text[x + 1 :], attrs, wrapped)
        if text[x + 1 : x + 2] == WIDE_TAIL:
            self.just_printed = cell + WIDE_TAIL
        elif cluster_width(previous + character) == 2:
            self.cursor.x = x
            if IRM in self.mode:
                self.delete_characters(1)
            self.put(cell + WIDE_TAIL, attrs[x] * 2)
        else:
            self.just_printed = cell

    def repeat(self, count: int) -> None:
        cell = self.just_printed[-2 if self.just_printed.endswith(WIDE_TAIL) else -1 :]
        if cell:
            cells = cell * min(count, self.columns * self.lines)
            self.put(cells, self.style * len(cells))

    # Scrolling

    def next_line(self) -> None:
        self.cursor.x = 0
        self.index()

    def index(self) -> None:
        cursor = self.cursor
        if cursor.x == self.columns:
            cursor.x -= 1
        top, bottom = self.margins or (0, self.lines - 1)
        if cursor.y == bottom:
            leaving = self.rows.pop(top)
            self.rows.insert(bottom, EMPTY if self.style == PLAIN else blank_row(self.columns, self.eraser))
            if top == 0 and self.save_row:
                self.save_row(leaving)
        elif cursor.y < self.lines - 1:
            cursor.y += 1

    def reverse_index(self) -> None:
        self.cursor.x = self.column
        if self.cursor.y == self.region[0]:
            self.scroll_down(1)
        elif self.cursor.y:
            self.cursor.y -= 1

    def scroll_up(self, count: int) -> None:
        top, bottom = self.region
        if top == 0 and self.save_row:
            for row in self.rows[: min(count, bottom + 1)]:
                self.save_row(row)
        self._shift(top, count)

    def scroll_down(self, count: int) -> None:
        self._shift(self.region[0], -count)

    def insert_lines(self, count: int | None = None) -> None:
        self.delete_lines(-(count or 1))

    def delete_lines(self, count: int | None = None) -> None:
        top, bottom = self.region
        if top <= self.cursor.y <= bottom:
            self._shift(self.cursor.y, count or 1)
            self.cursor.x = 0

    def _shift(self, top: int, up: int) -> None:
        """Move the rows from ``top`` to the bottom margin up, or down if negative."""
        end = self.region[1] + 1
        moved = self.rows[top:end]
        fresh = [blank_row(self.columns, self.eraser)] * min(abs(up), len(moved))
        self.rows[top:end] = moved[len(fresh) :] + fresh if up > 0 else fresh + moved[: -len(fresh)]

    # Editing within rows

    def insert_characters(self, count: int | None = None) -> None:
        self.cursor.x = self.column
        self._slide(self.cursor.y, self.cursor.x, count or 1)

    def delete_characters(self, count: int | None = None) -> None:
        self.insert_characters(-(count or 1))

    def slide_columns(self, x: int, right: int) -> None:
        """Insert columns at x, or delete them if negative, in every row of the scroll region."""
        top, bottom = self.region
        if top <= self.cursor.y <= bottom:
            for y in range(top, bottom + 1):
                self._slide(y, x, right)

    def _slide(self, y: int, x: int, right: int) -> None:
        count = min(abs(right), self.columns - x)
        if right > 0:
            self.rows[y] = crop(splice(self.rows[y], x, x, " " * count, self.eraser * count), self.columns)
        else:
            self.rows[y] = splice(self.rows[y], x, x + count, "", "")
            self._erase(y, self.columns - count, self.columns)

    def erase_characters(self, count: int | None = None) -> None:
        x = self.cursor.x = self.column
        self._erase(self.cursor.y, x, min(x + (count or 1), self.columns))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        x, y, eraser = self.cursor.x, self.cursor.y, self.styles.erasers[self.style]
        if how == 0:
            text, attrs, _ = self.rows[y]
            if eraser == PLAIN and x < self.columns and WIDE_TAIL not in text:
                self.rows[y] = (text[:x], attrs[:x], False)
            else:
                self._erase(y, x, self.columns)
        elif how == 1:
            self._erase(y, 0, self.column + 1)
        elif how == 2:
            self.rows[y] = EMPTY if eraser == PLAIN else blank_row(self.columns, eraser)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how <= 2:
            start, end = ((self.cursor.y + 1, self.lines), (0, self.cursor.y), (0, self.lines))[how]
            self.rows[start:end] = [blank_row(self.columns, self.eraser)] * (end - start)
            self.erase_in_line(how)

    def _erase(self, y: int, start: int, end: int) -> None:
        row, eraser = self.rows[y], self.eraser
        if end < self.columns:
            self.rows[y] = splice(row, start, end, " " * (end - start), eraser * (end - start))
        elif eraser == PLAIN and start >= len(row[0]):
            self.rows[y] = (row[0], row[1], row[2] and start == end)
        else:
            filled = 0 if eraser == PLAIN else end - start
            text, attrs, wrapped = splice(row, start, end, " " * filled, eraser * filled)
            self.rows[y] = (text, attrs, wrapped and start == end)

    def alignment_display(self) -> None:
        self.rows[:] = [("E" * self.columns, PLAIN * self.columns, False)] * self.lines
        self.margins = None
        self.cursor_position()
