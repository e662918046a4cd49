"""The screen is the whole state of a terminal."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyte import charsets
from pyte.modes import DECAWM, DECOM, DECTCEM, IRM, LNM
from pyte.screens import Margins

from zerotui.terminal import modes
from zerotui.terminal.cells import ClusterTable
from zerotui.terminal.effects import Bell, Effect, Reply
from zerotui.terminal.grid import Grid
from zerotui.terminal.history import History
from zerotui.terminal.modes import private
from zerotui.terminal.program_status import StatusRecord
from zerotui.terminal.reflow import reflow
from zerotui.terminal.rows import EMPTY, PLAIN, Row, blank_row, crop
from zerotui.terminal.styles import StyleTable

# pyte's table also redraws + , - . and 0, as the Linux console does and xterm does not.
_LINE_DRAWING = {code: charsets.VT100_MAP[code] for code in range(0x60, 0x7F)} | {0x5F: " "}
_MAX_STACK = 16
_SYNCHRONIZED = private(modes.SYNCHRONIZED_OUTPUT)


class SavedCursor(NamedTuple):
    """This is what DECSC saves: the cursor's place, its style and the character sets."""

    x: int = 0
    y: int = 0
    style: str = PLAIN
    origin: bool = False
    g0_line_drawing: bool = False
    g1_line_drawing: bool = False
    charset: int = 0


class VisibleScreen(NamedTuple):
    """This is the rows and the cursor that a viewer should show."""

    rows: list[Row]
    cursor: tuple[int, int, bool, int]  # column, row, visible, DECSCUSR shape


@dataclass
class ProgramReports:
    """This is what the program has said about itself."""

    title: str = ""
    title_stack: list[str] = field(default_factory=list)
    folder: str = ""
    shell_state: str = ""  # from OSC 133: "idle" at a prompt, "working" in a command
    status: dict[str, StatusRecord] = field(default_factory=dict)  # from OSC 7501
    turns: int = 0  # how many it has reported the end of


def _without_blank_end(rows: list[Row]) -> list[Row]:
    used = rows[: max((y + 1 for y, row in enumerate(rows) if row[0].strip(" ")), default=0)]
    return [*used[:-1], *((text, styles, False) for text, styles, _ in used[-1:])]


def _cropped(whole: VisibleScreen, columns: int, lines: int) -> VisibleScreen:
    """Return as much as fits, with the cursor's row."""
    x, y = whole.cursor[:2]
    rows = [(*crop(row, columns)[:2], False) for row in whole.rows[max(y + 1 - lines, 0) :][:lines]]
    return VisibleScreen(
        rows + [EMPTY] * (lines - len(rows)), (min(x, columns - 1), min(y, lines - 1), *whole.cursor[2:])
    )


class Screen(Grid):
    """A screen adds cursor motion, modes, history and two buffers to the grid."""

    def __init__(
        self, columns: int, lines: int, history: History, styles: StyleTable, clusters: ClusterTable
    ) -> None:
        self.history = history
        self.effects: list[Effect] = []
        self.reported = ProgramReports()
        self.default_colors = ("#ffffff", "#000000")
        self.holds = 0  # counts synchronized updates, so that a stuck one can be told from the next
        super().__init__(columns, lines, styles, clusters)
        self.reset()  # pyte's constructor overwrites the modes after its own reset

    def reset(self) -> None:
        super().reset()
        self.mode.add(private(modes.ALTERNATE_SCROLL))
        self.g1_charset = charsets.LAT1_MAP
        self.translation: dict[int, str] | None = None
        self.alternate = False
        self.save_row = self.history.append
        self.other_rows: list[Row] = [EMPTY] * self.lines
        # Each buffer has its own saved cursor and kitty keyboard stack; index by ``alternate``.
        self.saved = [SavedCursor(), SavedCursor()]
        self.kitty_stacks = [[0], [0]]
        self.modify_other_keys = 0
        self.cursor_shape = 0
        self.held: VisibleScreen | None = None
        self.uncropped: VisibleScreen | None = None  # the alternate screen, before resizes cropped it

    def soft_reset(self) -> None:
        self.mode -= {IRM, DECOM, private(modes.APPLICATION_CURSOR), private(modes.REVERSE_WRAP)}
        self.mode |= {DECAWM, DECTCEM}
        self.margins = None
        self.style = PLAIN
        self.cursor_shape = self.modify_other_keys = 0
        self.saved[self.alternate] = SavedCursor()
        self.set_charsets(False, False, 0)

    def retire(self) -> None:
        """Forget a program that has gone, but for what it printed. The cursor goes to a fresh line below."""
        shown = _without_blank_end(self.rows)
        rows = [*_without_blank_end(self.other_rows), *shown] if self.alternate else shown
        self.reset()
        self.reported = ProgramReports()
        leaving = max(len(rows) + 1 - self.lines, 0)
        self.history.extend(rows[:leaving])
        self.cursor.y = len(rows) - leaving
        self.rows[: self.cursor.y] = rows[leaving:]

    def view(self) -> VisibleScreen:
        x, y = self.cursor.x, self.cursor.y
        return self.held or VisibleScreen(
            self.rows[:], (x - (x == self.columns), y, DECTCEM in self.mode, self.cursor_shape)
        )

    def bell(self, *args: Any) -> None:
        self.effects.append(Bell())

    def write_process_input(self, data: str) -> None:
        self.effects.append(Reply(data))

    def apply_sgr(self, parameters: str) -> None:
        self.style = self.styles.after(self.style, parameters)

    # Cursor motion, where pyte differs from xterm

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        top, bottom = self.region if DECOM in self.mode else (0, self.lines - 1)
        self.cursor.y = min(top + (line or 1) - 1, bottom)
        self.cursor.x = min(column or 1, self.columns) - 1

    def cursor_to_column(self, column: int | None = None) -> None:
        x = column or 1  # in a redraw, a call to ``min`` would show
        self.cursor.x = (x if x < self.columns else self.columns) - 1

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor_position(line, self.cursor.x + 1)

    def cursor_down_freely(self, count: int) -> None:
        """Carry out VPR, which unlike CUD passes the bottom margin."""
        self.cursor_to_line(self.line_number + count)

    @property
    def line_number(self) -> int:
        """Return the cursor's row as the program counts it."""
        return max(self.cursor.y + 1 - (self.region[0] if DECOM in self.mode else 0), 1)

    def cursor_up(self, count: int | None = None) -> None:
        cursor, margins = self.cursor, self.margins
        y, top = cursor.y - (count or 1), margins.top if margins and cursor.y >= margins.top else 0
        cursor.y = y if y > top else top
        cursor.x -= cursor.x == self.columns

    def cursor_down(self, count: int | None = None) -> None:
        cursor, margins = self.cursor, self.margins
        y = cursor.y + (count or 1)
        bottom = margins.bottom if margins and cursor.y <= margins.bottom else self.lines - 1
        cursor.y = y if y < bottom else bottom
        cursor.x -= cursor.x == self.columns

    def erase_upward(self, count: int) -> None:
        """Carry out EL 2 and then CUU, that many times."""
        cursor = self.cursor
        if self.margins or count > cursor.y:
            for _ in range(count):
                self.erase_in_line(2)
                self.cursor_up()
        else:
            self.rows[cursor.y - count + 1 : cursor.y + 1] = [blank_row(self.columns, self.eraser)] * count
            self.cursor_up(count)

    def backspace(self) -> None:
        cursor = self.cursor
        if private(modes.REVERSE_WRAP) not in self.mode or DECAWM not in self.mode:
            self.cursor_back()
        elif cursor.x:
            cursor.x -= 1
        elif cursor.y and self.rows[cursor.y - 1][2]:
            cursor.x, cursor.y = self.columns - 1, cursor.y - 1

    def tab(self, count: int = 1) -> None:
        if self.cursor.x < self.columns:
            stops = sorted(stop for stop in self.tabstops if self.cursor.x < stop < self.columns)
            self.cursor.x = stops[count - 1] if count <= len(stops) else self.columns - 1

    def back_tab(self, count: int) -> None:
        stops = sorted(stop for stop in self.tabstops if stop < self.column)
        self.cursor.x = stops[-count] if count <= len(stops) else 0

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        first, last = (top or 1) - 1, min(bottom or self.lines, self.lines) - 1
        if first < last:
            self.margins = None if (first, last) == (0, self.lines - 1) else Margins(first, last)
            self.cursor_position()

    def cursor_state(self) -> SavedCursor:
        g0, g1 = self.g0_charset is charsets.VT100_MAP, self.g1_charset is charsets.VT100_MAP
        return SavedCursor(self.cursor.x, self.cursor.y, self.style, DECOM in self.mode, g0, g1, self.charset)

    def set_cursor_state(self, saved: SavedCursor) -> None:
        self.cursor.x, self.cursor.y = min(saved.x, self.columns), min(saved.y, self.lines - 1)
        self.style = saved.style
        self._switch(DECOM, saved.origin)
        self.set_charsets(saved.g0_line_drawing, saved.g1_line_drawing, saved.charset)

    def save_cursor(self) -> None:
        self.saved[self.alternate] = self.cursor_state()

    def restore_cursor(self) -> None:
        self.set_cursor_state(self.saved[self.alternate])

    # Character sets

    def define_charset(self, code: str, mode: str) -> None:
        super().define_charset("0" if code == "0" else "B", mode)
        self.select_charset(self.charset)

    def set_charsets(self, g0_line_drawing: bool, g1_line_drawing: bool, active: int) -> None:
        self.g0_charset = charsets.VT100_MAP if g0_line_drawing else charsets.LAT1_MAP
        self.g1_charset = charsets.VT100_MAP if g1_line_drawing else charsets.LAT1_MAP
        self.select_charset(active)

    def select_charset(self, active: int) -> None:
        self.charset = active
        line_drawing = (self.g1_charset if active else self.g0_charset) is charsets.VT100_MAP
        self.translation = _LINE_DRAWING if line_drawing else None

    # Modes

    def _switch(self, mode: int, on: bool) -> None:
        if on:
            self.mode.add(mode)
        else:
            self.mode.discard(mode)

    def switch_ansi_modes(self, on: bool, *numbers: int) -> None:
        for number in {IRM, LNM}.intersection(numbers):
            self._switch(number, on)

    def switch_private_modes(self, on: bool, *numbers: int) -> None:
        for number in numbers:
            if number in modes.ALTERNATE_SCREENS:
                self._switch_buffer(number, on)
            elif number == modes.SAVE_CURSOR:
                (self.save_cursor if on else self.restore_cursor)()
            elif number == modes.COLUMN_SWITCH and private(modes.ALLOW_COLUMN_SWITCH) in self.mode:
                # A pane cannot change its own width, but the side effects still apply.
                self.erase_in_display(2)
                self.set_margins()
            elif number in modes.SWITCHES:
                self._switch_simple_mode(number, on)

    def _switch_simple_mode(self, number: int, on: bool) -> None:
        if number in modes.MOUSE_TRACKING:
            self.mode -= set(map(private, modes.MOUSE_TRACKING))
        elif number in modes.MOUSE_ENCODINGS and on:
            self.mode -= set(map(private, modes.MOUSE_ENCODINGS))
        self._switch(private(number), on)
        if number == modes.ORIGIN:
            self.cursor_position()
        elif number == modes.SYNCHRONIZED_OUTPUT:
            self.switch_update(on)

    def switch_update(self, on: bool) -> None:
        if not on:
            self.mode.discard(_SYNCHRONIZED)
            self.held = None
        elif self.held is None:
            self.mode.add(_SYNCHRONIZED)
            self.holds += 1
            self.held = self.view()

    def switch_cursor(self, on: bool) -> None:
        (self.mode.add if on else self.mode.discard)(DECTCEM)

    def _switch_buffer(self, number: int, on: bool) -> None:
        if on and number == 1049:
            self.save_cursor()
        if not on and number == 1047 and self.alternate:
            self.erase_in_display(2)
        if on != self.alternate:
            self.alternate, self.uncropped = on, None
            self.rows, self.other_rows = self.other_rows, self.rows
            self.save_row = None if on else self.history.append
        if number == 1049 and on:
            self.erase_in_display(2)
            self.kitty_stacks[True] = [0]  # a program that crashed here must not garble the next one's keys
        elif number == 1049:
            self.restore_cursor()

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self.history.clear()
        else:
            super().erase_in_display(how)

    def push_kitty_flags(self, flags: int) -> None:
        stack = self.kitty_stacks[self.alternate]
        stack[:] = [*stack[-_MAX_STACK:], flags & 31]

    def pop_kitty_flags(self, count: int) -> None:
        stack = self.kitty_stacks[self.alternate]
        stack[:] = stack[:-count] or [0]

    def set_kitty_flags(self, flags: int, how: int) -> None:
        stack = self.kitty_stacks[self.alternate]
        stack[-1] = {1: flags, 2: stack[-1] | flags, 3: stack[-1] & ~flags}.get(how, stack[-1]) & 31

    def push_title(self) -> None:
        self.reported.title_stack = [*self.reported.title_stack[-_MAX_STACK:], self.reported.title]

    def pop_title(self) -> None:
        if self.reported.title_stack:
            self.reported.title = self.reported.title_stack.pop()

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """Rewrap the main buffer and its history. The alternate one is cropped: its program redraws."""
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        self.switch_private_modes(False, modes.SYNCHRONIZED_OUTPUT)
        cursor, saved = self.cursor, self.saved[False]
        if self.alternate:
            main, x, y = self.other_rows, min(saved.x, self.columns), min(saved.y, self.lines - 1)
        else:
            main, x, y = self.rows, cursor.x, cursor.y
        taken = self.history.take_for_resize(lines, columns)
        result = reflow(taken, main, x, y, columns, lines)
        self.history.put_back(taken, result.history)
        if self.alternate:
            # If its program has not redrawn, as when it has died, what was cropped can come back.
            if not self.uncropped or _cropped(self.uncropped, self.columns, self.lines) != self.view():
                self.uncropped = self.view()
            self.rows, (cursor.x, cursor.y, *_) = _cropped(self.uncropped, columns, lines)
            self.other_rows, self.saved[False] = result.screen, saved._replace(x=result.x, y=result.y)
        else:
            self.other_rows = _cropped(VisibleScreen(self.other_rows, (0, 0, False, 0)), columns, lines).rows
            self.rows, cursor.x, cursor.y = result.screen, result.x, result.y
        self.tabstops |= {stop for stop in range(8, columns, 8) if stop >= self.columns}
        self.lines, self.columns, self.margins = lines, columns, None
