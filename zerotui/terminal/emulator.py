"""This is the emulator as the rest of zerotui sees it: bytes in; rows, modes and effects out.

Rows are opaque to callers: compare them, or hand them back to :meth:`Emulator.runs`.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, Self

from pyte.modes import LNM

from zerotui.errors import ZerotuiError
from zerotui.protocol.text_runs import Run, ansi_of, cut
from zerotui.terminal import checkpoint, flood, modes
from zerotui.terminal.cells import FIRST_CLUSTER_ID, ClusterTable
from zerotui.terminal.effects import Effect
from zerotui.terminal.garbage_collector import GarbageCollector
from zerotui.terminal.history import History
from zerotui.terminal.modes import InputModes, private
from zerotui.terminal.parser import OutputParser
from zerotui.terminal.rows import PLAIN, Row
from zerotui.terminal.screen import ProgramReports, Screen, VisibleScreen
from zerotui.terminal.styles import StyleTable

__all__ = ["Emulator", "Extent", "Row"]

_style_spans = re.compile(r"(.)\1*", re.DOTALL).finditer
# One cluster or pictograph, whose width terminals dispute; or wide characters; or narrow ones.
_DISPUTED = "\U0001f000-\U0001faff" + FIRST_CLUSTER_ID + "-\U0010ffff"
_WIDE_SYMBOLS = "\u2300-\u2bff"
_width_spans = re.compile(
    f"([{_DISPUTED}]\0?|[{_WIDE_SYMBOLS}]\0)|(?:[^{_DISPUTED}{_WIDE_SYMBOLS}]\0)+|(?:[^{_DISPUTED}](?!\0))+"
).finditer


class Extent(NamedTuple):
    """An extent gives row numbers. They stay valid as output scrolls, until a resize ends the epoch."""

    epoch: int
    first: int  # the oldest row of history
    top: int  # the first row of the screen
    end: int  # one past the last row of the screen


class Emulator:
    """An emulator turns a program's output into a screen and a history."""

    def __init__(self, columns: int, lines: int, history: int = 10_000, *, flood_path: bool = True) -> None:
        self._screen = Screen(columns, lines, History(history, columns), StyleTable(), ClusterTable())
        self._parser = OutputParser(self._screen)
        self._flood_path = flood_path
        self._collector = GarbageCollector(self._screen)
        self._modes, self._modes_basis = InputModes(), tuple[object, ...]()
        self.generation = 0  # rows from different generations cannot be compared

    def feed(self, data: bytes) -> list[Effect]:
        return self.feed_all([data])

    def feed_all(self, chunks: Iterable[bytes]) -> list[Effect]:
        """Feed several chunks. This is far quicker than one by one, if they are many lines."""
        screen = self._screen
        if self._flood_path and not screen.history.taps:
            flood.feed(self._parser, chunks)
        else:
            for chunk in chunks:
                self._parser.feed(chunk)
        self.generation += self._collector.collect_if_due()
        effects, screen.effects = screen.effects, []
        return effects

    def resize(self, columns: int, lines: int) -> None:
        self._screen.resize(lines, columns)

    def retire(self) -> None:
        """Make it ready for another program. All text stays, even a full-screen program's."""
        self._screen.retire()
        self._parser = OutputParser(self._screen)

    def set_default_colors(self, foreground: str, background: str) -> None:
        """Say, as ``#rrggbb``, what the viewer draws default colours as."""
        self._screen.default_colors = (foreground, background)

    @property
    def size(self) -> tuple[int, int]:
        return self._screen.columns, self._screen.lines

    @property
    def is_full_screen(self) -> bool:
        return bool(self._screen.alternate)

    @property
    def reported(self) -> ProgramReports:
        return self._screen.reported

    @property
    def input_modes(self) -> InputModes:
        screen = self._screen
        basis = (
            screen.mode,
            screen.alternate,
            screen.kitty_stacks[screen.alternate][-1],
            screen.modify_other_keys,
        )
        if basis != self._modes_basis:  # each key and each frame asks
            self._modes_basis, self._modes = (set(screen.mode), *basis[1:]), self._read_modes()
        return self._modes

    def _read_modes(self) -> InputModes:
        screen, on = self._screen, self._screen.mode
        return InputModes(
            application_cursor=private(modes.APPLICATION_CURSOR) in on,
            newline=LNM in on,
            kitty_flags=screen.kitty_stacks[screen.alternate][-1],
            modify_other_keys=screen.modify_other_keys,
            bracketed_paste=private(modes.BRACKETED_PASTE) in on,
            focus_reports=private(modes.FOCUS_REPORTS) in on,
            mouse_tracking=next((mode for mode in modes.MOUSE_TRACKING if private(mode) in on), 0),
            mouse_encoding=next((mode for mode in modes.MOUSE_ENCODINGS if private(mode) in on), 0),
            wheel_as_arrows=screen.alternate and private(modes.ALTERNATE_SCROLL) in on,
        )

    @property
    def open_update(self) -> int | None:
        """Return a number for the synchronized update in progress, if any."""
        return self._screen.holds if self._screen.held else None

    def end_update(self) -> None:
        self._screen.switch_private_modes(False, modes.SYNCHRONIZED_OUTPUT)

    def view(self) -> VisibleScreen:
        """Return the screen, or during a synchronized update, the screen as it was before."""
        return self._screen.view()

    def extent(self) -> Extent:
        history = self._screen.history
        held = len(history.rows())  # first, since parsing pending output can move ``history.first``
        top = history.first + held
        return Extent(history.epoch, history.first, top, top + self._screen.lines)

    def rows(self, start: int, end: int) -> list[Row]:
        """Return the rows of history and screen with these numbers, as far as they exist."""
        _, first, top, _ = self.extent()
        older = self._screen.history.rows()[max(start - first, 0) : max(end - first, 0)]
        return older + self._screen.rows[max(start - top, 0) : max(end - top, 0)]

    def last_rows(self, count: int) -> list[Row]:
        """Return the screen, after up to this many rows of history."""
        return self._screen.history.last(count) + self._screen.rows

    def find(self, pattern: re.Pattern[str], start: int, end: int, *, backward: bool) -> int | None:
        """Return the row where the first or last match starts, among the rows with these numbers."""
        start = max(start, self.extent().first)
        rows = self.rows(start, end)
        text = self._screen.clusters.text
        whole = text("".join([cells if wraps else cells + "\n" for cells, _, wraps in rows]))
        matches = deque(pattern.finditer(whole), 1) if backward else [*islice(pattern.finditer(whole), 1)]
        if not matches:
            return None
        offset = matches[0].start()
        for number, (cells, _, wraps) in enumerate(rows, start):
            offset -= len(text(cells)) + (0 if wraps else 1)
            if offset < 0:
                return number
        return None

    @contextmanager
    def tap(self) -> Iterator[list[Row]]:
        """Collect the rows that leave the screen. The caller may drop the oldest as it likes."""
        taps = self._screen.history.taps
        key = object()
        taps[key] = []
        try:
            yield taps[key]
        finally:
            del taps[key]

    @property
    def screen_rows(self) -> list[Row]:
        return self._screen.rows[:]

    @staticmethod
    def continues(row: Row) -> bool:
        """Tell whether the row's line wraps onto the next row."""
        return row[2]

    def runs(self, row: Row) -> list[Run]:
        text, attrs, _ = row
        keys, texts = self._screen.styles.keys, self._screen.clusters.texts
        if text.isascii() and attrs == attrs[:1] * len(attrs):
            return [(text, keys[attrs[0]], len(text), False)] if text else []
        runs: list[Run] = []
        for span in _style_spans(attrs):
            cells, key = text[span.start() : span.end()], keys[span[1]]
            if cells.isascii():
                runs.append((cells, key, len(cells), False))
            else:
                runs += [(m[0].translate(texts), key, len(m[0]), bool(m[1])) for m in _width_spans(cells)]
        return runs

    def screen_lines(self, *, ansi: bool = False) -> list[str]:
        """Return one right-stripped line for each row of the screen."""
        return [self._line([row], ansi=ansi, strip=True) for row in self._screen.rows]

    def lines(self, rows: Iterable[Row], *, ansi: bool = False, strip: bool = True) -> list[str]:
        """Return the text of these rows, with wrapped lines joined."""
        lines: list[str] = []
        line: list[Row] = []
        for row in rows:
            line.append(row)
            if not row[2]:
                lines.append(self._line(line, ansi=ansi, strip=strip))
                line = []
        return [*lines, self._line(line, ansi=ansi, strip=strip)] if line else lines

    def _line(self, rows: list[Row], *, ansi: bool, strip: bool) -> str:
        cells = "".join([row[0] for row in rows])
        if not ansi:
            return self._screen.clusters.text(cells.rstrip(" ") if strip else cells)
        attrs = "".join([row[1] for row in rows])
        length = max(len(cells.rstrip(" ")), len(attrs.rstrip(PLAIN)))
        return ansi_of(cut(self.runs((cells, attrs, False)), 0, length))

    def to_bytes(self) -> bytes:
        return checkpoint.encode(checkpoint.dump(self._parser))

    @classmethod
    def from_bytes(cls, data: bytes, history: int = 10_000) -> Self:
        try:
            state = checkpoint.decode(data)
            columns, lines = state["size"]
            emulator = cls(columns, lines, history)
            checkpoint.load(emulator._parser, state)
        except ZerotuiError:
            raise
        except Exception as error:  # damaged data can fail in any way
            raise ZerotuiError(f"It is damaged ({error!r}).") from None
        return emulator
