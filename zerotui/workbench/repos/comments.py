"""Comments on lines, and the one instruction that they become."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from zerotui.core.records import Record, Records
from zerotui.core.text import count, one_line, printable
from zerotui.workbench.repos.diffs import MAX_FILE_MB

MAX_TEXT, MAX_CODE = 10_000, 300
_NEIGHBOURS, _NEIGHBOUR_LENGTH, _MAX_CANDIDATES = 2, 60, 200


@dataclass(eq=False, kw_only=True)
class Comment(Record):
    table: ClassVar[str] = "comments"
    folder: str  # of the checkout
    path: str
    line: int
    code: str  # the line as it was, by which it is found again
    text: str
    around: list[str] = field(default_factory=list)  # to tell it from lines that read the same
    on_removed: bool = False  # the line's number is then that in the old version
    outdated: bool = False  # the line has changed since
    sent: bool = False


class Comments(Records[Comment]):
    async def of(self, folder: str) -> list[Comment]:
        return [comment for comment in await self.all() if comment.folder == folder]


def as_quoted(line: str) -> str:
    return one_line(line.strip().removeprefix("\ufeff"), MAX_CODE)


def lines_in(data: bytes) -> list[str]:
    """As git counts them."""
    return data.decode(errors="replace").removesuffix("\n").split("\n") if data else []


def read_lines(path: str) -> list[str]:
    try:
        if os.path.islink(path):
            return [os.readlink(path)]
        if not os.path.isfile(path):
            return []
        with open(path, "rb") as file:
            return lines_in(file.read(MAX_FILE_MB << 20))
    except OSError:
        return []


def surroundings(lines: Sequence[str], line: int) -> list[str]:
    near = range(line - 1 - _NEIGHBOURS, line + _NEIGHBOURS)
    return [as_quoted(lines[n])[:_NEIGHBOUR_LENGTH] if 0 <= n < len(lines) else "" for n in near]


def follow_edits(comments: Sequence[Comment]) -> None:
    """Move each to a line that reads as its own did: by its neighbours, or the nearest. This blocks."""
    movable = [comment for comment in comments if comment.line and not comment.on_removed]
    for path in {os.path.join(comment.folder, comment.path) for comment in movable}:
        lines = read_lines(path)
        for comment in (each for each in movable if os.path.join(each.folder, each.path) == path):
            found = _find_again(comment, lines)
            comment.line, comment.outdated = found or comment.line, found is None


def _find_again(comment: Comment, lines: list[str]) -> int | None:
    hint = comment.code.partition(" ")[0]  # much quicker than quoting every line
    same = [n for n, line in enumerate(lines, 1) if hint in line and as_quoted(line) == comment.code]
    near = sorted(same, key=lambda n: abs(n - comment.line))[:_MAX_CANDIDATES]
    return max(near, key=lambda n: sum(map(str.__eq__, surroundings(lines, n), comment.around)), default=None)


def place_of(path: str, line: int, *, on_removed: bool, outdated: bool) -> str:
    remark = " (a removed line)" if on_removed else " (the line has changed since)" if outdated else ""
    return f"{printable(path)}{f':{line}' if line else ''}{remark}"


def instruction(comments: Sequence[Comment]) -> str:
    parts = [
        f"Please address {count(len(comments), 'review comment')} on the changes in {comments[0].folder}:"
    ]
    for number, each in enumerate(sorted(comments, key=lambda each: (each.path, each.line)), 1):
        place = place_of(each.path, each.line, on_removed=each.on_removed, outdated=each.outdated)
        body = "\n".join(filter(None, (each.code and f"> {each.code}", each.text)))
        parts.append(f"{number}. {place}\n   " + body.replace("\n", "\n   "))
    return "\n\n".join(parts)
