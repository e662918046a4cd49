"""This module reads an agent's title and screen by the rules of its profile."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from zerotui.agents.detection.dialogs import AgentDialog, read_dialog
from zerotui.agents.profile import MATCH_SECONDS, BoxRule, Profile
from zerotui.protocol.cell_style import DIM, REVERSE, Style, style_from_key
from zerotui.protocol.text_runs import cut, text_of
from zerotui.protocol.wire import AgentState
from zerotui.terminal.emulator import Emulator

_MARGIN = " │┃"
_LAST_LINES = 6


class ScreenText:
    """This is a screen as one text: rows joined by line feeds, without the spaces and rows that trail."""

    def __init__(self, emulator: Emulator) -> None:
        self.title = emulator.reported.title
        self._emulator = emulator
        self._rows, (x, y, self.shows_cursor, _) = emulator.view()
        self.lines = [emulator.lines([row])[0].replace("\xa0", " ").rstrip() for row in self._rows]
        self.text = "\n".join(self.lines).rstrip("\n")
        self.cursor_row = y
        self.cursor_index = len(text_of(cut(emulator.runs(self._rows[y]), 0, x)))

    def place_of(self, offset: int) -> tuple[int, int]:
        """Return the row, and the index in that row, of an offset in the text."""
        return self.text.count("\n", 0, offset), offset - self.text.rfind("\n", 0, offset) - 1

    def styles(self, row: int) -> list[Style]:
        """Return the style of each character of the row."""
        return [style_from_key(key) for text, key, _, _ in self._emulator.runs(self._rows[row]) for _ in text]


@dataclass(frozen=True)
class InputBox:
    """A box is the place on an agent's screen where a prompt is typed."""

    text: str  # what is typed in it. A placeholder is nothing
    rows: range


class ScreenReading:
    """A reading is what one look at the screen shows: a state, an input box or a dialog."""

    def __init__(self, screen: ScreenText, profile: Profile) -> None:
        self.screen = screen
        self.too_slow: list[str] = []
        self._cut = profile.cut
        self._rejected = profile.rejected
        self.box = self._find_box(profile.box)
        self.state: AgentState = "unknown"
        self.why = "no rule matches its screen"
        self._match: regex.Match[str] | None = None
        for rule in profile.rules:
            if (rule.unless_box and self.box) or (rule.title and not self._search(rule.title, screen.title)):
                continue
            if rule.screen is None or (match := self._search(rule.screen, screen.text)):
                self.state, self.why = rule.state, rule.why
                self._match = match if rule.screen else None
                return
        blocking = (rule for rule in profile.rules if rule.state == "blocked")
        patterns = (each.pattern for rule in blocking for each in (rule.title, rule.screen) if each)
        if self.too_slow and any(each in self.too_slow for each in patterns):
            self.why = "a rule for its dialogs takes too long to match"
        elif self.box and profile.box.means_idle:
            self.state, self.why = "idle", "its input box shows, with no sign of work"

    @cached_property
    def dialog(self) -> AgentDialog | None:
        match = self._match
        if self.state != "blocked" or match is None:
            return None
        groups = {name: self._group(match, name) for name, text in match.groupdict().items() if text}
        styles: list[Style] = []
        if "choices" in groups:
            row, index = self.screen.place_of(match.start("choices"))
            styles = self.screen.styles(row)[index:]
        dialog = read_dialog({"dialog": match[0]} | groups, styles)
        sign = self._search(self._cut, self.screen.text, match.start()) if self._cut else None
        if self._cut and self._cut.pattern in self.too_slow:
            return replace(dialog, cut="")
        return replace(dialog, cut=sign[0].strip()) if sign else dialog

    @property
    def message(self) -> str:
        """What the CLI says of an error or a limit."""
        match = self._match
        if match is None or not match.groupdict().get("message"):
            return ""
        return " ".join(line.strip(_MARGIN) for line in self._group(match, "message").split("\n")).strip()

    @cached_property
    def _rejection(self) -> regex.Match[str] | None:
        return self._search(self._rejected, self.screen.text) if self._rejected else None

    def rejection_since(self, earlier: "ScreenReading | None") -> str:
        """Return what the CLI says of a hook that has turned a prompt down, unless it said so earlier."""
        match, old = self._rejection, earlier._rejection if earlier else None
        if match is None or (old and old.string[: old.start()].endswith(match.string[: match.start()])):
            return ""
        return " ".join((match.groupdict().get("message") or match[0]).split())

    @property
    def last_words(self) -> str:
        """The last lines of text above the input box."""
        above = self.screen.lines[: self.box.rows[0]] if self.box else []
        worded = [" ".join(line.strip(_MARGIN).split()) for line in above if any(map(str.isalnum, line))]
        return "\n".join(worded[-_LAST_LINES:])

    def _search(self, pattern: regex.Pattern[str], text: str, start: int = 0) -> regex.Match[str] | None:
        try:
            return pattern.search(text, start, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            self.too_slow.append(pattern.pattern)
            return None

    def _group(self, match: regex.Match[str], name: str) -> str:
        """Return a group's text, without what lies right of the group ``edge``, such as a sidebar."""
        if not match.groupdict().get("edge"):
            return match[name]
        left = self.screen.place_of(match.start(name))[1]
        right = len(match["edge"]) + 2
        return "\n".join(line[:right] for line in (" " * left + match[name]).split("\n"))[left:]

    def _find_box(self, rule: BoxRule) -> InputBox | None:
        """Return the lowest match that can be the box."""
        screen = self.screen
        start = 0
        box = None
        if rule.cursor == "visible" and not screen.shows_cursor:
            return None
        while match := self._search(rule.pattern, screen.text, start):
            (top, left), (bottom, _) = map(screen.place_of, match.span("text"))
            rows = range(top, bottom + 1)
            if screen.cursor_row in rows or rule.cursor == "anywhere":
                box = InputBox(self._typed_in(rule, match, rows, left), rows)
            start = screen.text.find("\n", match.start()) + 1
            if screen.cursor_row in rows or not start:
                break
        return box

    def _typed_in(self, rule: BoxRule, match: regex.Match[str], rows: range, left: int) -> str:
        screen = self.screen
        first, *rest = self._group(match, "text").split("\n")
        pieces = [first, *(line.lstrip(_MARGIN) for line in rest)]
        text = "\n".join(piece.rstrip() for piece in pieces).strip()
        styles = screen.styles(rows[0])[left:]
        inked = [style for character, style in zip(first, styles, strict=False) if character != " "]
        if len(inked) > 1 and inked[0].flags & REVERSE:  # a drawn cursor
            del inked[0]
        is_faint = bool(inked) and all(map(_is_faint, inked))
        # Grey can be a theme's colour for typed text, and a long paste shows as [a summary].
        if is_faint and (inked[0].flags & DIM or not rule.always_shown) and not text.startswith("["):
            return ""
        # An empty row has lost the spaces after its prompt, of which there are at most two.
        start = left if first.strip() else left + 2
        if screen.cursor_row in rows and (screen.cursor_row, screen.cursor_index) > (rows[0], start):
            return text or " "
        placeholder = self._search(rule.placeholder, text) if rule.placeholder else None
        return "" if is_faint or (placeholder and placeholder.start() == 0) else text


def _is_faint(style: Style) -> bool:
    if style.flags & DIM or re.fullmatch(r"90|38;5;(8|24\d)", style.fg):
        return True
    levels = [int(level) for level in style.fg.split(";")[2:]] if style.fg.startswith("38;2;") else [0]
    return min(levels) >= 0x58 and max(levels) <= 0xB4 and max(levels) - min(levels) <= 0x18
