"""These classes give what a program has printed since some moment, without the echo of what it was sent."""

from collections.abc import Iterator
from contextlib import contextmanager

from zerotui.mux.pane import Pane
from zerotui.terminal.emulator import Row
from zerotui.text.strings import letters, shared_start

_MAX_ROWS, _MAX_ROWS_BACK = 100_000, 2000
_TAIL = 40


class OutputCapture:
    """A capture compares the screen with how it was before a message went in."""

    def __init__(self, pane: Pane, scrolled: list[Row], box_top: int | None) -> None:
        self._emulator = emulator = pane.emulator
        self._scrolled = scrolled
        rows = emulator.screen_rows
        top = emulator.view().cursor[1] if box_top is None else box_top
        self._above, self._below = emulator.lines(rows[:top]), emulator.lines(rows[top:])

    def trim(self, _: bytes) -> None:
        if len(self._scrolled) > 2 * _MAX_ROWS:
            del self._scrolled[:-_MAX_ROWS]

    def text(self, sent: str, box_top: int | None) -> str:
        lines = self._emulator.lines(self._scrolled + self._emulator.screen_rows[:box_top])
        return "\n".join(new_lines(self._above, self._below, lines, sent)).strip("\n")


class OutputAfterEcho:
    """This stands in for a capture that was never started. It gives what follows the last echo."""

    def __init__(self, pane: Pane) -> None:
        self._emulator = pane.emulator

    def _lines(self, box_top: int | None) -> list[str]:
        emulator = self._emulator
        _, _, top, end = emulator.extent()
        start = top if emulator.is_full_screen else top - _MAX_ROWS_BACK
        return emulator.lines(emulator.rows(start, end if box_top is None else top + box_top))

    def following(self, sent: str, box_top: int | None) -> list[str] | None:
        lines = self._lines(box_top)
        tail = letters(sent)[-_TAIL:]
        seen = ""
        after = None
        for row, line in enumerate(lines):
            seen = (seen + letters(line))[-_TAIL:]
            if tail and letters(line) and seen.endswith(tail):
                after = row + 1
        return None if after is None else lines[after:]

    def text(self, sent: str, box_top: int | None) -> str:
        following = self.following(sent, box_top)
        lines = self._lines(box_top)[-self._emulator.size[1] :] if following is None else following
        while lines and not _has_words(lines[-1]):
            lines.pop()
        return "\n".join(lines).strip("\n")


@contextmanager
def capture_pane_output(pane: Pane, box_top: int | None = None) -> Iterator[OutputCapture]:
    with pane.emulator.tap() as scrolled:
        capture = OutputCapture(pane, scrolled, box_top)
        pane.listeners.add(capture.trim)
        try:
            yield capture
        finally:
            pane.listeners.discard(capture.trim)


def new_lines(above: list[str], below: list[str], now: list[str], sent: str) -> list[str]:
    """Return the lines that are new. ``above`` and ``below`` are the old screen, cut where the input went."""
    old = [line for line in above if line]
    frame = {"", *below, *(line for line in old[-1:] if not _has_words(line))}
    filled = [row for row, line in enumerate(now) if line]
    texts = [now[row] for row in filled]
    # The old lines may have scrolled away in part, and those around an input box move down with it.
    kept = max(shared_start(old[gone:], texts) for gone in range(len(old) + 1))
    lines = now[filled[kept - 1] + 1 :] if kept else now[:]
    while lines and lines[-1] in frame:
        lines.pop()
    return lines[_echo_length(lines, sent, below[0] if below else "") :]


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))


def _echo_length(lines: list[str], sent: str, prompt: str) -> int:
    """Count the lines that repeat what was sent, each perhaps after a prompt or wrapped by the program."""
    whole = rest = "".join(sent.split())
    for row, line in enumerate(lines):
        shown = "".join(line.split()).removeprefix("".join(prompt.split()))
        symbols = next((index for index, each in enumerate(shown) if each.isalnum()), len(shown))
        piece = next((shown[cut:] for cut in range(symbols + 1) if rest.startswith(shown[cut:])), None)
        if piece is None:  # an echo that was cut short is still one
            return row if len(rest) < len(whole) // 2 else 0
        if not (rest := rest[len(piece) :]):
            return row + 2 if lines[row + 1 : row + 2] == ["..."] else row + 1
    return 0
