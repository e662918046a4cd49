"""This module turns a reply in Markdown, whole or still growing, into sentences to speak."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from zerotui.text.strings import letters, without_controls

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LONGEST = 300
_END = re.compile(r"(?<=[.!?…])[\"'”’)]*\s+|(?<=[。！？])\s*")
_is_abbreviated = re.compile(r"(\b(e\.g|i\.e|vs|mrs?|ms|dr|approx)|^\d+)\.$", re.IGNORECASE).search
_as_a_name = re.compile(r"[\w./~-]{0,200}?([\w.-]{1,40})/?").fullmatch  # a word, or the end of a path
# The order matters. Marks become spaces, or 5*10 would be 510.
_REWORDINGS = (
    (r"\b\w{1,12}://\S{0,2000}[\w/]|^\[[ x]]", ""),  # addresses and check boxes
    (r"(?<=\d) ?~ ?(?=\d+[가-힣])", "에서 "),
    (r"(?<=\d) ?[~→] ?(?=\d)", " to "),
    (r"(?<![A-Z])#|[*~|<>`_\[\]←-⯿\U0001f000-\U0001faff\ufe0f\u200d]", " "),
    (r"(?<=\w) {1,9}(?=[.!?](\s|$))", ""),
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to load

    return MarkdownIt("commonmark", {"html": False}).enable("table")


def _words(token: "Token") -> str:
    if token.type == "code_inline":  # a sentence needs the names in it
        return found[1] if (found := _as_a_name(token.content)) else ""
    if token.type.endswith("break"):
        return " "
    return token.content if token.type == "text" else ""


def _blocks(text: str) -> Iterator[str]:
    """Yield the prose of each paragraph, heading, item and table row. A block of code has none."""
    cells: list[str] | None = None
    for token in _parser().parse(without_controls(text)):
        if token.type == "inline":
            prose = "".join(map(_words, token.children or ()))
            for pattern, words in _REWORDINGS:
                prose = re.sub(pattern, words, prose)
            if cells is None:
                yield prose
            else:
                cells.append(prose)
        elif token.type == "tr_open":
            cells = []
        elif token.type == "tr_close":
            yield ", ".join(filter(None, cells or ()))
            cells = None
        elif token.type in ("fence", "code_block"):
            yield ""


def _split(prose: str) -> list[str]:
    pieces: list[str] = []
    for piece in _END.split(prose):
        if pieces and _is_abbreviated(pieces[-1], max(len(pieces[-1]) - 9, 0)):
            piece = f"{pieces.pop()} {piece}"
        pieces.append(piece)
    return [line for piece in pieces for line in textwrap.wrap(" ".join(piece.split()), _LONGEST) or [""]]


def sentences(text: str, *, is_whole: bool = True) -> list[str]:
    """Return a text's sentences: if it still grows, only those that have ended. A long text blocks."""
    if not is_whole:
        text = re.sub(r"~~[^~]*~?\Z", "", text)
        if (line := text.rpartition("\n")[2]).count("`") % 2 and "```" not in line:
            text = text.rpartition("`")[0] + "…"  # code that is not yet closed
    text = re.sub(r"(?<!~)~~[^~\n]{1,500}~~", "", text)  # struck out
    found = [piece for block in _blocks(text) for piece in _split(block)]
    has_ended = is_whole or text.endswith("\n\n")
    if found and not has_ended and text[-1].isspace():  # the parser drops the space that shows an end
        has_ended = _split(f"{found[-1]} ")[-1] == ""
    return [piece for piece in (found if has_ended else found[:-1]) if letters(piece)]
