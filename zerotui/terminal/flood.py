"""The flood path leaves lines raw that would scroll straight off the screen, until someone looks.

It applies only to output whose lines cannot affect each other except through the style, so
parsing them later on a scratch screen gives exactly the rows that parsing them now would.
"""

import re
from collections.abc import Iterable
from functools import partial

from pyte.modes import DECAWM, IRM

from zerotui.protocol.cell_style import style_from_key
from zerotui.terminal.cells import ClusterTable
from zerotui.terminal.history import History, Unparsed, UnparsedSource
from zerotui.terminal.modes import REVERSE_WRAP, private
from zerotui.terminal.parser import SGR_PARAMETERS, OutputParser
from zerotui.terminal.rows import Row, blank_row
from zerotui.terminal.screen import Screen
from zerotui.terminal.styles import StyleTable

_TEXT = bytes([*b"\b\t\r", *range(32, 256)])
_other_sequence = re.compile(rf"\x1b(?!\[{SGR_PARAMETERS}[mK])".encode()).search
_all_sgr = re.compile(rf"\x1b\[({SGR_PARAMETERS})m".encode()).findall
_MAX_BYTES_PER_COLUMN = 16  # history does not count the cells of unparsed lines, so cap what one may weigh
_MAX_BLOCK = 256 << 10


def feed(parser: OutputParser, chunks: Iterable[bytes]) -> None:
    """Have the effect of ``parser.feed`` on each chunk, but defer what can be deferred.

    Each chunk is checked as it comes, so that the program can be writing the next one meanwhile.
    """
    screen = parser.screen
    gathered: list[bytes] = []
    lines = size = 0
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        end = data.rfind(b"\n") + 1
        whole, rest = data[:end], data[end:]
        if found := 0 if screen.alternate or screen.margins else _independent_lines(whole, screen.columns):
            gathered.append(whole)
            lines, size = lines + found, size + end
        if gathered and (size > _MAX_BLOCK or not found):
            _feed_lines(parser, b"".join(gathered), lines)
            gathered, lines, size = [], 0, 0
        if not found:
            parser.feed(data)
            rest = b""
    if gathered:
        _feed_lines(parser, b"".join(gathered), lines)
    if rest:
        parser.feed(rest)


def _independent_lines(data: bytes, columns: int) -> int:
    """Count the lines, or return 0 unless all are independent of each other."""
    lines = data.count(b"\r\n")
    if len(data) > lines * columns * _MAX_BYTES_PER_COLUMN:
        return 0
    controls = data.translate(None, _TEXT)
    if len(controls) == lines:
        return lines
    is_styled = len(controls) - controls.count(b"\x1b") == lines
    return lines if is_styled and not _other_sequence(data) else 0


def _feed_lines(parser: OutputParser, data: bytes, count: int) -> None:
    screen = parser.screen
    if count <= 2 * screen.lines:
        parser.feed(data)
        return
    # The head takes the cursor to a fresh bottom row. The tail is the lines that stay on screen.
    start, stop, head = 0, len(data), screen.lines - screen.cursor.y
    for _ in range(head):
        start = data.index(b"\n", start) + 1
    for _ in range(screen.lines - 1):
        stop = data.rindex(b"\n", 0, stop - 1) + 1
    parser.feed(data[:start])
    if not _is_scrolling_plainly(parser):
        parser.feed(data[start:])
        return

    block, tail, lines = data[start:stop], data[stop:], count - head - (screen.lines - 1)
    source = block, screen.columns, screen.styles.keys[screen.style], set(screen.tabstops)
    screen.history.extend([*screen.rows[:-1], deferred(screen, lines, source)])
    if b"\x1b" in block:
        last_reset = max(block.rfind(b"\x1b[0m"), 0)
        for parameters in _all_sgr(block, max(block.rfind(b"\x1b[m", last_reset), last_reset)):
            screen.apply_sgr(parameters.decode())
    screen.rows[-1] = blank_row(screen.columns, screen.eraser)

    scrolled: list[Row] = []
    screen.save_row = scrolled.append
    parser.feed(tail)
    screen.save_row = screen.history.append
    screen.history.extend(scrolled[screen.lines - 1 :])  # the rows before these were saved above


def deferred(screen: Screen, lines: int, source: UnparsedSource) -> Unparsed:
    return Unparsed(lines, partial(_parse, *source, screen.styles, screen.clusters), source)


def _is_scrolling_plainly(parser: OutputParser) -> bool:
    screen = parser.screen
    return (
        not (parser.unfinished or screen.alternate or screen.margins or screen.translation)
        and (screen.cursor.x, screen.cursor.y) == (0, screen.lines - 1)
        and screen.rows[-1] == blank_row(screen.columns, screen.eraser)
        and DECAWM in screen.mode
        and screen.mode.isdisjoint((IRM, private(REVERSE_WRAP)))
    )


def _parse(
    block: bytes, columns: int, style: str, tabs: set[int], styles: StyleTable, clusters: ClusterTable
) -> list[Row]:
    rows: list[Row] = []
    scratch = Screen(columns, 1, History(0, columns), styles, clusters)
    scratch.save_row = rows.append
    scratch.style, scratch.tabstops = styles.intern(style_from_key(style)), tabs
    scratch.rows[0] = blank_row(columns, scratch.eraser)
    OutputParser(scratch).feed(block)
    return rows
