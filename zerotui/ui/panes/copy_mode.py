"""Copy mode looks through a pane's history, with scrolling, vi keys, search and selection."""

from dataclasses import dataclass
from typing import Literal

from zerotui.protocol.text_runs import is_right_half
from zerotui.text.strings import one_line
from zerotui.ui.panes import vi_motions
from zerotui.ui.panes.scrollback import Point, Scrollback

Shape = Literal["characters", "lines", "block"]
Outcome = Literal["stay", "leave", "copy"]  # whether copy mode goes on after a key

_SHAPES: dict[str, Shape] = {"v": "characters", "space": "characters", "V": "lines", "ctrl+v": "block"}
_STEPS = {"h": (0, -1), "left": (0, -1), "l": (0, 1), "right": (0, 1)}
_STEPS |= {"k": (-1, 0), "up": (-1, 0), "j": (1, 0), "down": (1, 0)}
_PAGES = {"ctrl+b": -1, "pageup": -1, "ctrl+f": 1, "pagedown": 1, "ctrl+u": -0.5, "ctrl+d": 0.5}
_MAX_COUNT = 999


@dataclass
class Search:
    """A search is a literal text with a direction."""

    backward: bool
    text: str = ""


class CopyMode:
    """A copy mode is the view, cursor, selection and search in one pane's scrollback."""

    def __init__(
        self, text: Scrollback, size: tuple[int, int], cursor: tuple[int, int], *, keyboard: bool
    ) -> None:
        self.text = text
        self.columns, self.lines = size
        self.keyboard = keyboard  # if not, the mouse started it and any key returns to the program
        self.top = text.top
        self.cursor = Point(text.top + cursor[1], cursor[0])
        self.anchor: Point | None = None
        self.shape: Shape = "characters"
        self.search: Search | None = None
        self.draft: Search | None = None  # the search being typed
        self.notice = ""
        self._count = 0
        self._wanted_column = cursor[0]  # kept while the cursor passes over wide characters

    @property
    def at_bottom(self) -> bool:
        return self.top >= self.text.top

    @property
    def selection(self) -> tuple[Point, Point] | None:
        if self.anchor is None:
            return None
        start, end = sorted((self.anchor, self.cursor))
        if self.shape == "characters":
            return start, end
        left, right = sorted((start.column, end.column)) if self.shape == "block" else (0, self.columns - 1)
        return Point(start.row, left), Point(end.row, right)

    async def selected_text(self) -> str:
        """Return the selection's text, or with no selection, the cursor's line."""
        line = await self.text.line_around(self.cursor.row)
        start, end = self.selection or (Point(line[0], 0), Point(line[-1], self.columns))
        return await self.text.text(start, end, block=self.anchor is not None and self.shape == "block")

    async def scroll(self, rows: int, *, with_cursor: bool = False) -> None:
        await self.text.load(self.top + rows, self.top + rows + self.lines)
        self.top = min(max(self.top + rows, self.text.first), self.text.top)
        if self.keyboard:
            row = self.cursor.row + (rows if with_cursor else 0)
            self.cursor = self.cursor._replace(row=min(max(row, self.top), self.top + self.lines - 1))

    async def move_to(self, point: Point) -> None:
        await self.text.load(point.row - self.lines, point.row + self.lines)
        row = min(max(point.row, self.text.first), self.text.end - 1)
        column = self._wanted_column = min(max(point.column, 0), self.columns - 1)
        self.cursor = Point(row, column - is_right_half(self.text.cells(row), column))
        self.top = min(max(self.top, row - self.lines + 1), row)

    async def select_around(self, point: Point, *, whole_line: bool) -> None:
        line = await self.text.line_around(point.row)
        await self.move_to(point)
        whole = Point(line[0], 0), Point(line[-1], self.columns - 1)
        self.anchor, self.cursor = whole if whole_line else vi_motions.word_around(self.text, self.cursor)

    def type(self, text: str) -> None:
        if self.draft:
            self.draft.text += one_line(text)

    async def press(self, key: str) -> Outcome:
        self.notice = ""
        if self.draft:
            await self._edit_search(self.draft, key)
        elif key.isascii() and key.isdigit() and (key != "0" or self._count):
            self._count = min(self._count * 10 + int(key), _MAX_COUNT)
        else:
            count, self._count = self._count or 1, 0
            return await self._command(key, count)
        return "stay"

    async def _command(self, key: str, count: int) -> Outcome:
        if key in ("y", "enter"):
            return "copy"
        if key in ("q", "ctrl+c") or (key == "escape" and self.anchor is None):
            return "leave"
        if key == "escape" or (self.anchor and _SHAPES.get(key) == self.shape and key != "space"):
            self.anchor = None
        elif key in _SHAPES:
            self.anchor = self.cursor if key == "space" else self.anchor or self.cursor
            self.shape = _SHAPES[key]
        elif key == "o" and self.anchor:
            other, self.anchor = self.anchor, self.cursor
            await self.move_to(other)
        elif key in ("/", "?"):
            self.draft = Search(backward=key == "?")
        else:
            for _ in range(count):
                await self._move(key)
        return "stay"

    async def _move(self, key: str) -> None:
        if key in _PAGES:
            await self.scroll(round(_PAGES[key] * self.lines) or round(_PAGES[key] * 2), with_cursor=True)
        elif key in ("ctrl+y", "ctrl+e"):
            await self.scroll(-1 if key == "ctrl+y" else 1)
        elif key in ("n", "N"):
            await self._find(reverse=key == "N")
        else:
            await self.text.load(self.cursor.row - vi_motions.REACH, self.cursor.row + vi_motions.REACH)
            await self.move_to(self._destination(key))

    def _destination(self, key: str) -> Point:
        text, here = self.text, self.cursor
        if key in _STEPS:
            down, right = _STEPS[key]
            over_wide = right > 0 and is_right_half(text.cells(here.row), here.column + 1)
            return Point(here.row + down, self._wanted_column if down else here.column + right + over_wide)
        match key:
            case "w" | "W":
                return vi_motions.next_word(text, here, big=key == "W")
            case "e" | "E" | "b" | "B":
                return vi_motions.word_edge(text, here, 1 if key in "eE" else -1, big=key.isupper())
            case "{" | "}":
                return vi_motions.paragraph_edge(text, here, 1 if key == "}" else -1)
            case "0" | "home":
                return Point(here.row, 0)
            case "^" | "$" | "end":
                return Point(here.row, vi_motions.line_ends(text, here.row)[key != "^"])
            case "g" | "G":
                return Point(text.first if key == "g" else text.end - 1, 0)
            case "H" | "M" | "L":
                return Point(self.top + (self.lines - 1) * "HML".index(key) // 2, 0)
        return here

    async def _edit_search(self, draft: Search, key: str) -> None:
        if key == "enter":
            self.draft = None
            self.search = Search(draft.backward, draft.text or (self.search.text if self.search else ""))
            await self._find(reverse=False)
        elif key in ("escape", "ctrl+c") or (key == "backspace" and not draft.text):
            self.draft = None
        elif key in ("backspace", "ctrl+h", "ctrl+u"):
            draft.text = "" if key == "ctrl+u" else draft.text[:-1]

    async def _find(self, *, reverse: bool) -> None:
        if not (self.search and self.search.text):
            return
        found = await self.text.find(self.search.text, self.cursor, backward=self.search.backward != reverse)
        if found is None:
            self.notice = "not found"
            return
        if not self.top <= found.row < self.top + self.lines:
            await self.scroll(found.row - self.lines // 2 - self.top)
        await self.move_to(found)
