"""This module recognises a menu or a question on the screen of a program that has no profile.

These are guesses from the look of common dialogs. A wrong "yes" only makes a message wait.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from zerotui.agents.detection.screen_rules import ScreenText
from zerotui.mux.pane import Pane

_DIALOG_ROWS = 16  # of text, from the end. Further up, a program that scrolls shows answered ones
_QUESTION_ROWS = 8  # between a question and its options
_OPTION_WORDS = 6
_FRAME = re.compile(r"[─-╿▀-▟|]")
_POINTER = "[❯›>▶►▸➤➜→]"
_YES = r"(?:yes|ok|allow|approve|accept|confirm|continue|proceed|trust|overwrite|delete|run|install)\b"
_NO = r"(?:no|cancel|deny|reject|decline|abort|skip|quit|exit|don't|do not)\b"
_KEY = r"[\[(](?:\w|enter|esc|tab)[\])]"

_numbered = re.compile(
    rf" *(?P<pointer>(?:{_POINTER}|[●◉*]) *)?[\[(]?(?P<number>\d\d?)[.)\]] +(?P<label>.*)"
).fullmatch
_pointed = re.compile(rf" *{_POINTER}(?: +|$)").match
_has_radio_buttons = re.compile(r"^ *[●◉] .*\n *[○◯] |^ *[○◯] .*\n *[●◉] ", re.MULTILINE).search
_says_yes = re.compile(rf"\W*{_YES}", re.IGNORECASE).match
_says_no = re.compile(rf"\W*{_NO}", re.IGNORECASE).match
_offers_choices = re.compile(
    rf"""{_KEY}\ ?\w+.{{0,60}}{_KEY}\ ?\w+                                  # [y] Approve  [n] Deny
    | [<\[]\ *(?:{_YES}|{_NO})\ *[>\]]\ *(?:$|[<\[])                        # <Yes>  <No>
    | ^\W*{_YES}.{{0,50}}\ \ \W*{_NO}.{{0,30}}$ | ^\W*{_NO}.{{0,50}}\ \ \W*{_YES}.{{0,30}}$
    | \b(?:enter|return)\W{{0,3}}(?:to\ )?(?:select|choose|{_YES})(?!\ (?:a|an|the|your)\b)
    | [↑↓]\W{{0,4}}(?:to\ )?(?:navigate|select|move|choose) | \buse\ arrow\ keys | \bpress\ any\ key""",
    re.IGNORECASE | re.VERBOSE,
).search
_asks_yes_or_no = re.compile(
    r"(?:\by(?:es)?\)?\w{0,2} *(?:[/,|]|or) *[\[(]?no?\b|\bno? */ *y(?:es)?\b|\[nyae\]).{0,60}$",
    re.IGNORECASE,
).search
_asks_for_a_secret = re.compile(
    r"(?:pass(?:word|phrase|code)|\bpin|token|secret|암호|비밀번호).{0,80}: *$", re.I
).search
_ends_like_a_question = re.compile(r"(?:[?？](?: *[\[(].*[\])])?[ :>]*|^read>)$").search
_asks_for_enter = re.compile(r"(?i)\b(?:press|hit)\W+(?:enter|return|any key)\b").search
_asks_to_type = re.compile(r"(?i)^(?:please )?(?:type|enter|choose|select|confirm)\b|[?:\]]$").search
_tells_of_a_kill = re.compile(
    r"(?:Killed|Terminated|Aborted|Segmentation fault)(?: \(core dumped\))?$"
    r"|zsh: (?:killed|terminated|abort|seg)|fish: Job "
).search
_ends_like_a_prompt = re.compile(r"(?:[>$#%❯›»λ]|\d\]:|^\(\w+\))$").search
# Unlike a lone arrow, which an agent also shows under its dialogs.
_is_a_command_prompt = re.compile(r"(?:[$#%]|>>>|^[^<]*\w>|\d\]:|^\(\w+\))$").search
_continues_a_command = re.compile(
    r"(?:(?:[bd]?quote|heredoc|for|while|if|then|pipe|cmdand|cmdsubst) ?)*>"
).fullmatch


@dataclass(frozen=True)
class ProgramScreen:
    """This is a pane's screen text, cursor and input mode at one moment."""

    lines: list[str]
    cursor_row: int
    before_cursor: str  # on its row, without the spaces around it
    shows_cursor: bool = True
    is_full_screen: bool = False
    reads_keys: bool = False  # one by one, and not whole lines

    @classmethod
    def of(cls, pane: Pane) -> Self:
        screen = ScreenText(pane.emulator)
        return cls(
            screen.lines,
            screen.cursor_row,
            screen.lines[screen.cursor_row][: screen.cursor_index].strip(),
            screen.shows_cursor,
            pane.emulator.is_full_screen,
            pane.pty.line_limit() is None,
        )

    @property
    def shows_prompt(self) -> bool:
        return bool(_ends_like_a_prompt(self.before_cursor)) and not _asks_yes_or_no(self.before_cursor)

    @property
    def ends_at_cursor(self) -> bool:
        """Whether the cursor shows, with nothing below it."""
        return self.shows_cursor and not any(self.lines[self.cursor_row + 1 :])

    @property
    def shows_command_prompt(self) -> bool:
        """Whether the screen ends in the prompt of a shell or a REPL."""
        return self.ends_at_cursor and bool(_is_a_command_prompt(self.before_cursor))

    def shows_shell_after_program(self) -> bool:
        """Return whether the screen ends in a shell's prompt.

        An arrow may be an agent's own prompt, so it counts only under a shell's word of a killed job.
        """
        if self.before_cursor.endswith(("$", "#", "%")):
            return True
        above = self._text_rows[-3:-1]
        if above and not (_tells_of_a_kill(above[-1]) or re.search(r"[❯➜»>$#%]", above[-1])):
            above.pop()  # the first line of a prompt of two
        return bool(self.before_cursor and above and _tells_of_a_kill(above[-1]))

    @property
    def continues_a_command(self) -> bool:
        return bool(_continues_a_command(self.before_cursor))

    def shows_menu(self) -> bool:
        if self.shows_command_prompt:
            return False
        rows = [_FRAME.sub(" ", line).rstrip() for line in self.lines]
        if not self.is_full_screen:
            with_text = [number for number, row in enumerate(rows) if row][-_DIALOG_ROWS:]
            rows = rows[min(with_text, default=0) :]
        if not self.reads_keys:  # what takes whole lines is mostly just printing
            return not self.before_cursor and _has_numbered_menu(rows, needs_pointer=True)
        if self.ends_at_cursor and self.before_cursor == ">":  # a REPL, which may have printed anything
            return _has_numbered_menu(rows, needs_pointer=True)
        if self.ends_at_cursor and not self.before_cursor and _ends_in_options(self._text_rows):
            return True
        # A question at a cursor that shows can be answered with text.
        others = [row for row in rows if not (self.shows_cursor and row.strip() == self._question_row)]
        return (
            _has_numbered_menu(rows, needs_pointer=False)
            or _has_pointed_menu(rows)
            or bool(_has_radio_buttons("\n".join(rows)))
            or any(_says_yes(one) and _says_no(other) for one, other in _short_neighbours(rows))
            or any(map(_offers_choices, others))
            or (not self.shows_cursor and any(map(_asks_yes_or_no, rows)))
        )

    def asks_for_a_letter(self) -> bool:
        return bool(_asks_yes_or_no(self._question_row) or _offers_choices(self._question_row))

    def asks_outright(self) -> bool:
        """Return whether the screen ends in what can only be a question."""
        row = self._question_row
        if self.shows_prompt and not row.endswith(("?>", "? >", "read>")):
            return False
        return self.asks_for_a_letter() or any(
            asks(row) for asks in (_asks_for_a_secret, _ends_like_a_question, _asks_for_enter)
        )

    def asks_for_a_line(self) -> bool:
        """Return whether the screen ends in anything but a prompt that a typed line would answer."""
        if self.before_cursor == ">" and not self.reads_keys and len(self._text_rows) > 1:
            return bool(_asks_to_type(self._text_rows[-2]))
        if self.asks_outright():
            return True
        if self.shows_prompt:
            return False
        # A program that edits its own line may have any prompt, and an editor's cursor may be anywhere.
        if self.reads_keys:
            return not self.is_full_screen and self.before_cursor.endswith(":")
        return bool(self.before_cursor) or self._question_row.endswith(":")

    @property
    def _text_rows(self) -> list[str]:
        """The rows that are not empty, down to the cursor's."""
        return [row for line in self.lines[: self.cursor_row + 1] if (row := line.strip())]

    @property
    def _question_row(self) -> str:
        """The cursor's row, or if that is empty, the last text above it."""
        return "".join(self._text_rows[-1:])


def _ends_in_options(rows: list[str]) -> bool:
    """Return whether a question is followed by nothing but a few short rows."""
    for count, row in enumerate(reversed(rows[-_QUESTION_ROWS:])):
        if _ends_like_a_question(row) or _asks_yes_or_no(row):
            return count > 0
        if len(row.split()) > _OPTION_WORDS or _ends_like_a_prompt(row):
            break
    return False


def _has_numbered_menu(rows: list[str], *, needs_pointer: bool) -> bool:
    found = [match for row in rows if (match := _numbered(row))]
    labels = [each["label"] for each in found]
    offers_yes_and_no = not needs_pointer and any(map(_says_yes, labels)) and any(map(_says_no, labels))
    return any(
        offers_yes_and_no or bool(one["pointer"]) != bool(other["pointer"])
        for one, other in pairwise(found)
        if int(other["number"]) == int(one["number"]) + 1
    )


def _has_pointed_menu(rows: list[str]) -> bool:
    """Return whether the last marked row is under a question, with an unmarked one in line with it."""
    for number in reversed(range(len(rows))):
        if pointer := _pointed(rows[number]):
            is_aligned = re.compile(rf"[ ○◯]{{{pointer.end()}}}\S").match
            neighbours = rows[max(number - 1, 0) : number + 2] if rows[number][pointer.end() :] else []
            above = rows[max(number - _QUESTION_ROWS, 0) : number]
            return any(map(is_aligned, neighbours)) and any("?" in row or row.endswith(":") for row in above)
    return False


def _short_neighbours(rows: list[str]) -> list[tuple[str, str]]:
    """Return the pairs of short rows that touch, in both orders."""
    pairs = [pair for pair in pairwise(rows) if all(len(row.split()) <= _OPTION_WORDS for row in pair)]
    return pairs + [(other, one) for one, other in pairs]
