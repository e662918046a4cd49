"""This module cuts the outer terminal's bytes into keys, text, pastes, mouse events and reports.

Nothing is lost or altered: bytes that are not UTF-8 travel as lone surrogates.
"""

import codecs
import re
from typing import NamedTuple

from zerotui.protocol.wire import MAX_INPUT, MOUSE_MODIFIERS, MOUSE_MOVED, MOUSE_NO_BUTTON


class Typed(NamedTuple):
    """This is one control character or escape sequence, or a run of plain text."""

    text: str


class Pasted(NamedTuple):
    """This is the whole text of a bracketed paste."""

    text: str


class Mouse(NamedTuple):
    """This is a press, release, move or turn of the wheel, at a cell counted from 0."""

    code: int  # xterm's button code
    x: int
    y: int
    pressed: bool


class Focus(NamedTuple):
    """This tells that the outer terminal has gained or lost the focus."""

    focused: bool


class ColorReport(NamedTuple):
    """This gives the outer terminal's default colour of text or of the background."""

    background: bool
    color: str


Token = Typed | Pasted | Mouse | Focus | ColorReport

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_AMBIGUOUS_SECONDS = 0.15  # ESC [ is also Alt+[, and a lone lead byte may be Latin-1
_SEQUENCE_SECONDS = 1.0
_PASTE_SECONDS = 5.0

_unfinished = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,2}|\[M.{0,2}|O\d{0,2}|\](?:1(?:[01](?:;[ -~]{0,64}\x1b?)?)?)?)?\Z",
    re.DOTALL,
).match
_token = re.compile(
    r"[^\x00-\x1f\x7f]+"
    r"|\x1b\[M[ -\udcff]{3}"
    r"|\x1b\[[0-?]{0,64}[ -/]{0,2}[@-~]"
    r"|\x1bO\d{0,2}[A-DFHP-S]"
    r"|\x1b\]1[01];[ -~]{0,64}(?:\x07|\x1b\\)"
    r"|\x1b[^\x1b]|.",
    re.DOTALL,
).match
_sgr_mouse = re.compile(r"\x1b\[<(\d+);(\d+);(\d+)([Mm])").fullmatch
_color = re.compile(r"\x1b\]1([01]);rgba?:([0-9a-f]+)/([0-9a-f]+)/([0-9a-f]+)", re.IGNORECASE).match


class InputTokenizer:
    """The input tokenizer turns bytes into tokens, and keeps an unfinished one for the next read."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._pending = ""
        self._paste: list[str] | None = None
        self._paste_length = 0

    def patience(self, escape_seconds: float) -> float | None:
        """Return how long to wait for more before calling :meth:`flush`, or None if nothing waits."""
        if self._paste is not None:
            return _PASTE_SECONDS
        if self._decoder.getstate()[0] or len(self._pending) == 2:
            return max(_AMBIGUOUS_SECONDS, escape_seconds)
        if self._pending:
            return escape_seconds if self._pending == "\x1b" else _SEQUENCE_SECONDS
        return None

    def feed(self, data: bytes) -> list[Token]:
        return self._split(self._pending + self._decoder.decode(data), final=False)

    def flush(self) -> list[Token]:
        """Take what is waiting at face value."""
        return self._split(self._pending + self._decoder.decode(b"", final=True), final=True)

    def _split(self, text: str, *, final: bool) -> list[Token]:
        tokens: list[Token] = []
        position = 0
        self._pending = ""
        while position < len(text) or (final and self._paste is not None):
            if self._paste is not None:
                end = text.find(_PASTE_END, position)
                if end < 0 and not final:
                    keep = max(len(text) - len(_PASTE_END) + 1, position)  # the marker may be arriving
                    self._collect(self._paste, text[position:keep])
                    self._pending = text[keep:]
                    break
                end = len(text) if end < 0 else end
                self._collect(self._paste, text[position:end])
                tokens.append(Pasted("".join(self._paste)))
                position = end + len(_PASTE_END)
                self._paste = None
            elif not final and _unfinished(text, position):
                self._pending = text[position:]
                break
            else:
                match = _token(text, position)
                assert match, "the last alternative takes any character"
                position = match.end()
                if match[0] == _PASTE_START:
                    self._paste, self._paste_length = [], 0
                elif token := _classify(match[0]):
                    tokens.append(token)
        return tokens

    def _collect(self, paste: list[str], text: str) -> None:
        if self._paste_length <= MAX_INPUT:  # past the limit it will be refused whole
            paste.append(text)
            self._paste_length += len(text)


def _classify(text: str) -> Token | None:
    if len(text) < 3 or text[0] != "\x1b":
        return Typed(text)
    if mouse := _sgr_mouse(text):
        return Mouse(int(mouse[1]), int(mouse[2]) - 1, int(mouse[3]) - 1, mouse[4] == "M")
    if text.startswith("\x1b[M") and len(text) == 6:
        code, x, y = ((ord(character) & 0xFF) - 32 for character in text[3:])
        released = code & ~MOUSE_MODIFIERS == MOUSE_NO_BUTTON and not code & MOUSE_MOVED
        return Mouse(code & ~MOUSE_NO_BUTTON if released else code, x - 1, y - 1, not released)
    if text in ("\x1b[I", "\x1b[O"):
        return Focus(text == "\x1b[I")
    if text[1] == "]":
        color = _color(text)
        return color and ColorReport(
            color[1] == "1", "#" + "".join((c * 2)[:2] for c in color.groups()[1:]).lower()
        )
    return Typed(text)
