"""This merge takes our lines out of a text that someone else has edited since. In doubt, it refuses."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from zerotui.platform.user_files import usual_ending
from zerotui.text.strings import shared_start

_ALIKE = 0.5
_COMPARED = 20  # lines of each side
_EXACT_LINES = 5000  # past which difflib may cut corners


class MergeConflictError(Exception):
    """Both sides changed the same thing, which the message names."""


class _Hunk(NamedTuple):
    start: int  # among the lines as we left them
    end: int
    lines: list[str]

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.end - self.start)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    first, second = old[head : len(old) - tail], new[head : len(new) - tail]
    codes = SequenceMatcher(None, first, second, autojunk=len(second) > _EXACT_LINES).get_opcodes()
    return [_Hunk(head + a, head + b, second[c:d]) for kind, a, b, c, d in codes if kind != "equal"]


def _may_be_another_line(ours: _Hunk, base: list[str], other: _Hunk, current: list[str]) -> bool:
    """Return whether a change of theirs that touches ours leaves doubt about which line is ours.

    Next to their change, what reads like our line may be a new one of theirs, with ours edited away.
    """
    own = base[ours.start : ours.end]
    if own and all(current.count(line) > 1 for line in own[:_COMPARED]):
        return True
    if other.end != ours.start:  # it follows ours, which keeps its place
        return any(line in other.lines for line in _bare(ours.lines[:_COMPARED]) if line.strip())
    if ours.start > 0 and other.growth > 1:
        return True
    versions = [line.strip() for line in (*own[:_COMPARED], *ours.lines[:_COMPARED]) if line.strip()]
    return other.growth > 0 and any(
        SequenceMatcher(None, line.strip()[:200], version[:200]).ratio() > _ALIKE
        for line in other.lines[:_COMPARED]
        for version in versions
    )


def revert_lines(old: str, ours: str, theirs: str) -> str:
    result = _lines(theirs)
    ending = usual_ending(theirs)
    # Blind to their line ends, which an editor may have changed throughout.
    base, current = _bare(_lines(ours)), _bare(result)
    their_hunks = _hunks(base, current)
    for hunk in reversed(_hunks(_lines(ours), _lines(old))):
        if hunk._replace(lines=_bare(hunk.lines)) in their_hunks:
            continue  # they have taken it back themselves
        shift = 0
        for other in their_hunks:
            overlaps = (other.start < hunk.end and hunk.start < other.end) or other[:2] == hunk[:2]
            touches = other.end == hunk.start or other.start == hunk.end
            if overlaps or (touches and _may_be_another_line(hunk, base, other, current)):
                where = "line" if overlaps else "the text at line"
                raise MergeConflictError(f"{where} {other.start + shift + 1} was changed by both")
            if other.end <= hunk.start:
                shift += other.growth
        is_converted = ending != usual_ending(ours)
        lines = [re.sub(r"\r?\n", ending, line) if is_converted else line for line in hunk.lines]
        result[hunk.start + shift : hunk.end + shift] = lines
    # A last line that is no longer the last needs an end.
    ended = (line if line.endswith("\n") else line + ending for line in result[:-1])
    return "".join([*ended, *result[-1:]])
