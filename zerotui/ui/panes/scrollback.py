"""This module fetches and searches a pane's history."""

from typing import NamedTuple

from zerotui.errors import ZerotuiError
from zerotui.mux.schema import FETCH_ROWS, FIND_TEXT
from zerotui.protocol.text_runs import Run, cells_of, is_right_half, text_of
from zerotui.protocol.wire import Rows
from zerotui.text.strings import literal
from zerotui.ui.server_connection import ServerConnection

PAGE = 500


class Point(NamedTuple):
    """A point is a cell in a scrollback."""

    row: int
    column: int


class Scrollback:
    """A scrollback is a pane's history and screen as they were at one moment, fetched as needed."""

    def __init__(self, server: ServerConnection, pane: str, screen: Rows) -> None:
        self.first, self.top, self.end = screen["first"], screen["top"], screen["end"]
        self.overtaken = False  # whether new output has pushed out rows that were never fetched
        self._epoch = screen["epoch"]
        self._call = server.call
        self._pane = pane
        self._rows = dict(enumerate(screen["rows"], screen["start"]))

    async def load(self, start: int, end: int) -> None:
        """Fetch the rows that are lacking. Those above the screen never change, so any later time will do."""
        for number in range(max(start, self.first), min(end, self.top)):
            if number >= self.first and number not in self._rows:
                page = number - number % PAGE
                length = min(PAGE, self.top - page)
                reply = await self._call(FETCH_ROWS, target=self._pane, start=page, number=length)
                if reply["epoch"] != self._epoch:
                    raise ZerotuiError("The pane was resized and its history rewrapped. Scroll back again.")
                self._rows.update(enumerate(reply["rows"], reply["start"]))
                if number not in self._rows:
                    kept = min((row for row in self._rows if row > number), default=self.top)
                    self.first = min(kept, max(reply["first"], number + 1), self.top)
                    self.overtaken = True

    def runs(self, row: int) -> list[Run]:
        return self._rows[row][0] if row in self._rows else []

    def cells(self, row: int) -> list[str]:
        return cells_of(self.runs(row))

    def continues(self, row: int) -> bool:
        return row in self._rows and self._rows[row][1] and row + 1 < self.end

    async def line_around(self, row: int) -> range:
        """Return the rows of the line that this row is part of."""
        start = end = row
        await self.load(row - 1, row + 1)
        while start > self.first and self.continues(start - 1):
            start -= 1
            await self.load(start - 1, start)
        while self.continues(end):
            end += 1
            await self.load(end, end + 1)
        return range(start, end + 1)

    async def text(self, start: Point, end: Point, *, block: bool = False) -> str:
        """Return the text from one cell to another, both included. A wrapped line comes out as one."""
        await self.load(start.row, end.row + 1)
        parts: list[str] = []
        for row in range(max(start.row, self.first), end.row + 1):
            cells = self.cells(row)
            left = start.column if block or row == start.row else 0
            right = end.column + 1 if block or row == end.row else len(cells)
            left -= is_right_half(cells, left)
            text = "".join(cells[left:right])
            is_wrapped = self.continues(row) and not block and row < end.row
            parts.append(text if is_wrapped else text.rstrip(" ") + "\n")
        return "".join(parts).removesuffix("\n")

    def matches(self, wanted: str, rows: range) -> list[tuple[Point, Point]]:
        """Return the first and last cell of each match in consecutive rows."""
        pattern = literal(wanted)
        text = "".join(text_of(self.runs(row)) for row in rows)
        if not pattern.search(text):
            return []
        places = [Point(row, x) for row in rows for x, cell in enumerate(self.cells(row)) for _ in cell]
        return [(places[match.start()], places[match.end() - 1]) for match in pattern.finditer(text)]

    async def find(self, text: str, origin: Point, *, backward: bool) -> Point | None:
        """Return the nearest match in one direction, going round at the end."""
        row = origin.row
        went_round = False
        while True:
            near = await self._rows_near(row, len(text))
            starts = [start for start, _ in self.matches(text, near) if start.row == row]
            ahead = [each for each in starts if went_round or (each < origin if backward else each > origin)]
            if ahead:
                return ahead[-1 if backward else 0]
            row = await self._next_to_search(text, row - 1 if backward else row + 1, backward)
            row = row if backward else max(row, self.first)  # new output may have pushed rows out
            if not self.first <= row < self.end:
                if went_round:
                    return None
                row = self.end - 1 if backward else self.first
                went_round = True

    async def _rows_near(self, row: int, length: int) -> range:
        """Return the row, and enough of its line after it for a match of this length."""
        await self.load(row, row + 1)
        end, covered = row, 0
        while covered < length and self.continues(end):
            end += 1
            await self.load(end, end + 1)
            covered += len(text_of(self.runs(end)))
        return range(row, end + 1)

    async def _next_to_search(self, text: str, row: int, backward: bool) -> int:
        """Return the next row that may have a match.

        Only the server has all of history. Only we have the screen as it was, and what wraps onto it.
        """
        boundary = self.top - len(text)
        search = {"target": self._pane, "text": text, "backward": backward}
        if backward and self.first <= row < boundary and row not in self._rows:
            found = await self._call(FIND_TEXT, **search, start=self.first, end=row + len(text))
            return self.first - 1 if found is None else min(found, row)
        if not backward and row < boundary and row not in self._rows:
            found = await self._call(FIND_TEXT, **search, start=row, end=self.top)
            return boundary if found is None else min(found, boundary)
        return row
