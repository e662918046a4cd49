"""A stitcher scrolls through something, and joins its views into one text. It needs no screen or clock."""

import re
from collections.abc import Generator
from dataclasses import dataclass

from rich.cells import cell_len

View = list[str]
# It yields the notches by which to turn the wheel down, and is sent the view that results.
Scrolling = Generator[int, View, None]

MAX_LINES = 200_000
_STILL_TURNS = 3  # a wheel that sends arrows may first move only a cursor
_RESTLESS_TURNS = 4  # in a row whose views do not overlap
_MAX_TURNS_UP = 5000
_LINES_PER_NOTCH = 3
_TO_THE_TOP = 30  # notches in each turn up
_without_scroll_bar = re.compile(r"(?<=\s)[\u2580-\u259f\u2502\u2503\u25b2\u25bc]\s*$").sub


@dataclass(frozen=True)
class Shift:
    """A shift says how far the text has moved between two views, and which part of them moved."""

    rows: int
    top: int  # a row that is certainly in the part that scrolls
    weight: int
    left: int = 0  # the cells of that part
    right: int | None = None

    def crop(self, row: str) -> str:
        if (self.left, self.right) == (0, None):
            return row
        return _cells(row)[self.left : self.right].replace("\0", "").rstrip()


def _cells(row: str) -> str:
    return row if row.isascii() else "".join(each + "\0" * (cell_len(each) - 1) for each in row)


def _best_shift(before: View, after: View, expected: int) -> Shift | None:
    """Find the shift by the longest run of rows that moved together.

    Rows that also match in place prove nothing.
    """
    best: tuple[int, int, int, int] | None = None
    for rows in range(1, len(before)):
        weight, top = 0, -1
        for row in range(min(len(after), len(before) - rows)):
            if after[row] != before[row + rows]:
                weight, top = 0, -1
            elif after[row] != before[row]:
                weight, top = weight + 1, row if top < 0 else top
                if after[row].strip():
                    # In text that repeats, several shifts fit all that they overlap.
                    rank = weight + rows * (rows == expected), -abs(rows - expected), rows, top
                    best = max(best or rank, rank)
    return Shift(best[2], best[3], best[0]) if best else None


def find_shift(before: View, after: View, expected: int = 0) -> Shift | None:
    """Return how far the text has moved up. Panels that stand still beside it are left out."""
    whole = _best_shift(before, after, expected)
    pairs = [(_cells(a), _cells(b)) for a, b in zip(before, after, strict=False) if a != b]
    width = max((len(row) for pair in pairs for row in pair), default=0)
    changed = [x for x in range(width) if any(a[x : x + 1].strip() != b[x : x + 1].strip() for a, b in pairs)]
    if not changed or (whole and whole.weight * 2 > len(pairs) - whole.rows):
        return whole
    best = whole
    for left, right in ((0, changed[-1] + 1), (changed[0], None), (changed[0], changed[-1] + 1)):
        part = Shift(0, 0, 0, left, right)
        found = _best_shift([*map(part.crop, before)], [*map(part.crop, after)], expected)
        if found and found.weight > (best.weight if best else 0):
            best = Shift(found.rows, found.top, found.weight, left, right)
    return best


def _has_jumped(before: View, after: View) -> bool:
    changed = sum(a != b for a, b in zip(before, after, strict=False)) + abs(len(before) - len(after))
    return changed > max(3, sum(bool(row.strip()) for row in before) // 3)


def _tidy(view: View) -> View:
    return [_without_scroll_bar("", row).rstrip() for row in view]


class Stitcher:
    """A stitcher joins views into ``lines`` as it scrolls. Bars above and below the text come out once."""

    def __init__(self, view: View) -> None:
        self.lines: list[str] = []
        self.notes: list[str] = []
        self.has_moved = False
        self._view = self._start = _tidy(view)
        self._step = max(len(view) // (3 * _LINES_PER_NOTCH), 1)
        self._per_notch = 1  # rows
        self._top = 0  # the row of the view that follows ``lines``
        self._last: Shift | None = None

    def text(self) -> list[str]:
        """Return the lines so far, with the view that it has got to."""
        rest = self._view[self._top :]
        lines = [*self.lines, *(map(self._last.crop, rest) if self._last else rest)]
        end = max(len(lines) - 2 * len(self._view), 0)  # vi marks the rows past the end
        return [*lines[:end], *(line for line in lines[end:] if line != "~")]

    def run(self) -> Scrolling:
        yield from self._to_top()
        start, travelled = yield from self._to_bottom()
        self.lines = self.text()
        self._top = len(self._view)
        yield from self._back(travelled - start)

    def _moved(self, before: View, after: View) -> bool:
        shift = find_shift(before, after)
        return _has_jumped(before, after) or bool(shift and shift.weight > 1)

    def _to_top(self) -> Scrolling:
        still = 0
        for _ in range(_MAX_TURNS_UP):
            before, self._view = self._view, _tidy((yield -max(_TO_THE_TOP, self._step)))
            still = 0 if self._moved(self._view, before) else still + 1
            self.has_moved |= not still
            if still == _STILL_TURNS - 1:
                return
        self.notes.append("Its top was not reached.")

    def _to_bottom(self) -> Generator[int, View, tuple[int, int]]:
        """Scroll to the end. Return the rows down to where it was at first, and those to the end."""
        still = restless = travelled = 0
        start = (0, 0)
        while still <= _STILL_TURNS and restless < _RESTLESS_TURNS and len(self.lines) < MAX_LINES:
            start = max(start, self._likeness_to_start(travelled))
            before = self._view
            after = _tidy((yield self._step))
            shift = find_shift(before, after, self._last.rows if self._last else 0)
            has_jumped = _has_jumped(before, after)
            if shift and (shift.weight > 1 or has_jumped):
                self._take(shift)
                still = restless = 0
                travelled += shift.rows
                self._step = max(self._step // 2, 1) if shift.rows * 2 > len(before) else self._step
            elif has_jumped:
                self.lines += before[self._top :]
                self._step, self._top, self._last = 1, 0, None
                still = 0
                restless += 1
                travelled += len(before)
                self._note("Some views did not overlap, so lines may be missing or repeated.")
            else:
                still += 1
            self._view = after
            self.has_moved |= not still
        if len(self.lines) >= MAX_LINES:
            self._note(f"It stopped at {MAX_LINES:,} lines.")
        return max(start, self._likeness_to_start(travelled))[1], travelled

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _likeness_to_start(self, travelled: int) -> tuple[int, int]:
        if not _has_jumped(self._view, self._start) and not self._moved(self._view, self._start):
            return len(self._view) * 2, travelled
        shift = find_shift(self._view, self._start)
        return (shift.weight, travelled + shift.rows) if shift else (0, 0)

    def _take(self, shift: Shift) -> None:
        if self._last is None:
            self.lines += map(shift.crop, self._view[: shift.top])
            self._top = shift.top
        elif shift.top < self._top:  # those rows are still in the view
            del self.lines[shift.top - self._top :]
            self._top = shift.top
        self.lines += map(shift.crop, self._view[self._top : self._top + shift.rows])
        self._last = shift
        self._per_notch = max(shift.rows // self._step, self._per_notch)

    def _back(self, rows: int) -> Scrolling:
        """Scroll back to about where the person had it."""
        still = 0
        while rows * 2 > self._per_notch and still <= _STILL_TURNS * self._step:
            notches = min(max(rows // self._per_notch, 1), self._step)
            before, self._view = self._view, _tidy((yield -notches))
            if (shift := find_shift(self._view, before)) and self._moved(self._view, before):
                still = 0
                rows -= shift.rows
            else:
                still += 1
            if (left := find_shift(self._start, self._view)) and left.weight * 4 > len(before):
                rows = left.rows  # in sight of the goal, which is surer than the count
        self._top = len(self._view)
