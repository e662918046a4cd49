"""History holds the rows that have scrolled off the top of the screen."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from zerotui.terminal.reflow import rewrapped
from zerotui.terminal.rows import Row

_BATCH_ROWS = 512  # counting and trimming in batches keeps appends cheap
_MAX_EXTRA_LINES = 1000  # twice the tallest screen

# The output, the columns, the first style's key and the tab stops.
UnparsedSource = tuple[bytes, int, str, set[int]]


@dataclass(frozen=True, slots=True)
class Unparsed:
    """This is output that scrolled straight past the screen. Each line will become at least one row."""

    lines: int
    parse: Callable[[], list[Row]]
    source: UnparsedSource


HistoryEntry = Row | Unparsed


@dataclass(slots=True)
class _Batch:
    """A batch holds rows that follow each other, and what they count for against the limit."""

    content: list[Row] | Unparsed
    lines: int
    cells: int  # 0 until it is parsed
    is_stale: bool  # it is wrapped for an earlier width

    @property
    def height(self) -> int:
        """Return the number of its rows, or the fewest that it can make."""
        return self.lines if isinstance(self.content, Unparsed) else len(self.content)

    def rows(self) -> list[Row]:
        return self.content.parse() if isinstance(self.content, Unparsed) else self.content

    def entries(self) -> Iterable[HistoryEntry]:
        return [self.content] if isinstance(self.content, Unparsed) else self.content


class History:
    """A history keeps the newest ``limit`` lines, and numbers their rows from the first ever saved.

    So that long lines take bounded memory, it keeps no more cells than fill ``limit`` rows of the widest
    screen so far. Neither count depends on how the lines are wrapped, so only output pushes anything out.

    Parsing and rewrapping wait until someone looks. So numbers are only known after :meth:`rows`, and from
    then on a row keeps its number until ``epoch`` changes.
    """

    def __init__(self, limit: int, columns: int) -> None:
        self.limit = limit
        self.widest = columns
        self.extra_lines = 0  # allowed beyond the limit, for what resizes have moved here from the screen
        self.first = 0
        self.epoch = 0
        self.taps: dict[object, list[Row]] = {}  # each gets every appended row, whatever the limit
        self._columns = columns
        self._batches: deque[_Batch] = deque()  # the oldest first, and so the stale ones first
        self._lines = self._cells = 0  # of all batches
        self._newest: list[Row] = []  # in no batch yet
        self._shared_styles: dict[str, str] = {}

    def append(self, row: Row) -> None:
        text, styles, wraps = row
        self._newest.append((text, self._shared_styles.setdefault(styles, styles), wraps))
        if self.taps:
            for tap in self.taps.values():
                tap.append(row)
        if len(self._newest) >= _BATCH_ROWS:
            self.extend(())

    def extend(self, entries: Iterable[HistoryEntry], *, is_stale: bool = False) -> None:
        self._batch_newest()
        for kind, group in groupby(entries, type):
            run: list[Any] = list(group)
            for content in run if kind is Unparsed else [run]:
                self._add(content, is_stale=is_stale)
        self._trim()

    def entries(self) -> tuple[list[HistoryEntry], list[HistoryEntry]]:
        """Return what is stale and what is not, without parsing any of it."""
        stale: list[HistoryEntry] = []
        recent: list[HistoryEntry] = []
        for batch in self._batches:
            (stale if batch.is_stale else recent).extend(batch.entries())
        return stale, [*recent, *self._newest]

    def rows(self) -> list[Row]:
        """Return every row, oldest first. The list must not be changed, and lasts until the next output."""
        self._batch_newest()
        stale: list[Row] = []
        while self._batches and self._batches[0].is_stale:
            stale += self._forget(self._batches.popleft()).rows()
        later = self._batches
        if later and not stale and not isinstance(later[0].content, Unparsed):
            whole = later.popleft()  # most often the last call's, which need not be counted again
        else:
            whole = self._count(rewrapped(stale, self._columns), is_stale=False)
        rows = whole.rows()
        for batch in later:
            parsed = self._count(self._forget(batch).rows(), is_stale=False)
            rows += parsed.rows()
            whole.lines += parsed.lines
            whole.cells += parsed.cells
        self._batches = deque([whole])
        self._cut(whole, rows)
        return rows

    def last(self, count: int) -> list[Row]:
        """Return the newest rows, with no more work than they need."""
        if count > self.limit:  # the oldest of them may be past the limit
            return self.rows()[-count:]
        parts, missing = [self._newest], count - len(self._newest)
        for batch in reversed(self._batches):
            if missing <= 0:
                break
            if batch.is_stale:
                return self.rows()[-count:]
            parts.append(batch.rows()[-missing:])
            missing -= len(parts[-1])
        return [row for part in reversed(parts) for row in part][-count:] if count else []

    def take_for_resize(self, lines: int, columns: int) -> list[Row]:
        """Give up this many of the last lines, whole, and start a new numbering."""
        if self.limit <= 2 * _BATCH_ROWS:
            self.rows()  # or rows that await trimming would come back, and be a large part of it
        self._batch_newest()
        for batch in self._batches:
            batch.is_stale |= columns != self._columns
        self.epoch, self.first = self.epoch + 1, 0
        self._columns, self.widest = columns, max(self.widest, columns)
        taken: list[Row] = []
        while self._batches and lines >= 0:
            batch = self._forget(self._batches.pop())
            rows = batch.rows()
            while rows and (lines := lines - (not rows[-1][2])) >= 0:
                taken.append(rows.pop())
            if rows:
                self._add(rows, is_stale=batch.is_stale)
        return taken[::-1]

    def put_back(self, taken: list[Row], rows: list[Row]) -> None:
        """End a resize. ``rows`` replace those that were taken, and what they add pushes nothing out."""
        (old_lines, old_cells), (lines, cells) = _measure(taken), _measure(rows)
        gained = max(lines - old_lines, -((old_cells - cells) // self.widest))
        self.extra_lines = min(max(self.extra_lines + gained, 0), _MAX_EXTRA_LINES)
        self.extend(rows)
        for tap in self.taps.values():
            _replace_end(tap, taken, rows)

    def clear(self) -> None:
        self.first += len(self._newest) + sum(batch.height for batch in self._batches)
        self.replace_rows([])

    def replace_rows(self, rows: list[Row]) -> None:
        """Keep these rows in place of the present ones, under the same numbers."""
        self._batches, self._newest = deque(), []
        self._lines = self._cells = 0
        self.extend(rows)

    def _batch_newest(self) -> None:
        if self._newest:
            self._add(self._newest, is_stale=False)
            self._newest = []
            if len(self._shared_styles) > _BATCH_ROWS:
                self._shared_styles.clear()

    def _add(self, content: list[Row] | Unparsed, *, is_stale: bool) -> None:
        self._batches.append(self._count(content, is_stale=is_stale))

    def _count(self, content: list[Row] | Unparsed, *, is_stale: bool) -> _Batch:
        lines, cells = (content.lines, 0) if isinstance(content, Unparsed) else _measure(content)
        self._lines += lines
        self._cells += cells
        return _Batch(content, lines, cells, is_stale)

    def _forget(self, batch: _Batch) -> _Batch:
        self._lines -= batch.lines
        self._cells -= batch.cells
        return batch

    def _excess(self) -> tuple[int, int]:
        """Return by how many lines and cells it is over the limit."""
        allowed = self.limit + self.extra_lines
        return self._lines - allowed, self._cells - allowed * self.widest

    def _trim(self) -> None:
        """Drop the batches that are wholly past the limit, and the start of a long one."""
        while self._batches:
            oldest, (lines, cells) = self._batches[0], self._excess()
            if lines <= oldest.lines and cells <= oldest.cells:
                if isinstance(oldest.content, list) and len(oldest.content) > _BATCH_ROWS:
                    self._cut(oldest, oldest.content)
                return
            self.first += self._forget(self._batches.popleft()).height

    def _cut(self, oldest: _Batch, rows: list[Row]) -> None:
        """Drop those of the oldest batch's rows that are past the limit."""
        excess_lines, excess_cells = self._excess()
        lines = cells = dropped = 0
        for row in rows:
            if lines >= excess_lines and cells >= excess_cells:
                break
            lines += not all(row)
            cells += len(row[0])
            dropped += 1
        del rows[:dropped]
        self.first += dropped
        oldest.lines -= lines
        oldest.cells -= cells
        self._lines -= lines
        self._cells -= cells


def _measure(rows: list[Row]) -> tuple[int, int]:
    """Count lines and cells. A row counts as a line unless it has text and wraps, so none is free."""
    return len(rows) - sum(map(all, rows)), sum(map(len, map(itemgetter(0), rows)))


def _replace_end(tap: list[Row], taken: list[Row], rows: list[Row]) -> None:
    """Keep a tap in step with a resize, so that it and the screen still hold each line once."""
    taken_lines, tap_starts, starts = len(_line_starts(taken)), _line_starts(tap), _line_starts(rows)
    if (kept := len(tap_starts) - taken_lines) >= 0:
        tap[tap_starts[kept] :] = rows
    else:  # it began after the first of those lines
        tap[:] = rows[starts[-kept] :] if -kept < len(starts) else []


def _line_starts(rows: list[Row]) -> list[int]:
    """Return where each line starts. The last is the line which goes on beyond these rows."""
    return [0, *(index + 1 for index, row in enumerate(rows) if not row[2])]
