"""Comments on lines, and the one instruction that they become."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from zerotui.core.records import Record, Records
from zerotui.core.text import count, one_line
from zerotui.workbench.repos.diffs import MAX_FILE_MB

MAX_TEXT, MAX_CODE = 10_000, 300


@dataclass(eq=False, kw_only=True)
class Comment(Record):
    table: ClassVar[str] = "comments"
    folder: str  # of the checkout
    path: str
    line: int
    code: str  # the line as it was, by which it is found again
    text: str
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


def follow_edits(comments: Sequence[Comment]) -> None:
    """Move each to the nearest line that still reads as its own did. This blocks."""
    movable = [comment for comment in comments if comment.line and not comment.on_removed]
    for path in {os.path.join(comment.folder, comment.path) for comment in movable}:
        lines = read_lines(path)
        for comment in (each for each in movable if os.path.join(each.folder, each.path) == path):
            stays = [as_quoted(line) for line in lines[comment.line - 1 : comment.line]] == [comment.code]
            same = (n for n, line in enumerate(lines, 1) if as_quoted(line) == comment.code)
            nearest = comment.line if stays else min(same, key=lambda n: abs(n - comment.line), default=None)
            comment.line, comment.outdated = nearest or comment.line, nearest is None


def place_of(path: str, line: int, *, on_removed: bool, outdated: bool) -> str:
    remark = " (a removed line)" if on_removed else " (the line has changed since)" if outdated else ""
    return f"{one_line(path)}{f':{line}' if line else ''}{remark}"


def instruction(comments: Sequence[Comment]) -> str:
    parts = [
        f"Please address {count(len(comments), 'review comment')} on the changes in {comments[0].folder}:"
    ]
    for number, each in enumerate(sorted(comments, key=lambda each: (each.path, each.line)), 1):
        place = place_of(each.path, each.line, on_removed=each.on_removed, outdated=each.outdated)
        body = "\n".join(filter(None, (each.code and f"> {each.code}", each.text)))
        parts.append(f"{number}. {place}\n   " + body.replace("\n", "\n   "))
    return "\n\n".join(parts)
