"""This module turns one file's unified diff into rows, with comments under their lines."""

import re
from collections import defaultdict
from os.path import commonprefix
from typing import Literal, NamedTuple

from textual.content import Content

from zerotui.features.review.schema import CommentRow
from zerotui.text.strings import printable

MAX_LINE = 4000  # characters shown
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
_NOTES = ("old mode", "new mode", "\\ No newline")
_COLORS = {"+": "$success", "-": "$error"}


class DiffRow(NamedTuple):
    """A diff row is a line of code, a hunk's heading, a note, or a line of a comment."""

    kind: Literal["+", "-", " ", "hunk", "note", "comment"]
    number: int  # in the old version for a removed line, and otherwise in the new
    text: str
    comment: CommentRow | None = None


def parse(patch: str) -> list[DiffRow]:
    rows = []
    old = new = 0
    in_hunk = False
    for line in patch.split("\n"):
        first = line[:1]
        if in_hunk and first in ("+", "-", " "):
            rows.append(DiffRow(first, old if first == "-" else new, line[1:]))  # type: ignore[arg-type]
            old, new = old + (first != "+"), new + (first != "-")
        elif found := _HUNK.match(line):
            old, new = int(found[1]), int(found[2])
            in_hunk = True
            rows.append(DiffRow("hunk", 0, line))
        elif line.startswith("Binary files"):
            rows.append(DiffRow("note", 0, "A binary or very large file."))
        elif line.startswith(_NOTES):
            rows.append(DiffRow("note", 0, line.removeprefix("\\ ")))
        elif line.startswith("diff "):
            in_hunk = False
    return rows


def with_comments(rows: list[DiffRow], comments: list[CommentRow], width: int) -> list[DiffRow]:
    """Put each comment under its line. One whose line is not in the diff stands at the top."""
    if not comments:
        return rows
    by_place = defaultdict(list)
    for comment in comments:
        by_place[comment["on_removed"], -1 if comment["outdated"] else comment["line"]].append(comment)
    merged = []
    for row in rows:
        merged.append(row)
        if row.number:
            for comment in by_place.pop((row.kind == "-", row.number), ()):
                merged += _comment_rows(comment, "", width)
    loose = [comment for group in by_place.values() for comment in group]
    return [*(row for each in loose for row in _comment_rows(each, _whereabouts(each), width)), *merged]


def _whereabouts(comment: CommentRow) -> str:
    if not comment["line"]:
        return ""
    return f"line {comment['line']}{', changed since' if comment['outdated'] else ''}: "


def _comment_rows(comment: CommentRow, lead: str, width: int) -> list[DiffRow]:
    sent = "(sent) " if comment["sent"] else ""
    text = Content(sent + lead + comment["text"].expandtabs(4))
    lines = (line for part in text.split() for line in part.wrap(max(width, 10)))
    return [DiffRow("comment", 0, line.plain, comment) for line in lines]


def _partner(rows: list[DiffRow], index: int) -> DiffRow | None:
    """Return the line that this one replaces or is replaced by, if a few were changed one for one."""
    near = range(max(index - 12, 0), min(index + 13, len(rows)))
    kinds = "".join(rows[each].kind if rows[each].kind in _COLORS else " " for each in near)
    for run in re.finditer(r"(-+)(\++)", kinds):
        if run.start() <= index - near.start < run.end() and len(run[1]) == len(run[2]):
            return rows[index + len(run[1]) * (1 if rows[index].kind == "-" else -1)]
    return None


def _visible(text: str) -> str:
    return printable(text[:MAX_LINE].removesuffix("\r")).expandtabs(4) + ("…" if len(text) > MAX_LINE else "")


def draw(rows: list[DiffRow], index: int, digits: int, left: int) -> Content:
    row = rows[index]
    if row.comment:
        style = "$muted" if row.comment["sent"] else "$warning"
        return Content.assemble(" " * (digits + 1), ("┃ ", style), (printable(row.text), style))
    if row.kind in ("hunk", "note"):
        style = "$primary" if row.kind == "hunk" else "$muted"
        return Content.assemble(" " * (digits + 1), (_visible(row.text), style))
    text = _visible(row.text)
    color = _COLORS.get(row.kind, "")
    code = Content.styled(text, color)
    if color and (partner := _partner(rows, index)):
        other = _visible(partner.text)
        start = len(commonprefix([text, other]))  # noqa: RUF071 (these are no paths)
        end = len(text) - len(commonprefix([text[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
        if text == other and row.text.endswith("\r"):
            code += Content.styled("\\r", f"reverse {color}")
        elif start < end and 2 * (end - start) <= len(text):
            code = code.stylize("bold underline", start, end)
    gutter = (f"{row.number:>{digits}} ", "$muted"), (f"{row.kind} ", f"bold {color}")
    return Content.assemble(*gutter, code[left:])
