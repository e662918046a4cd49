"""Review comments are stored, follow their lines through edits, and become one instruction."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from zerotui.features.review.diffs import MAX_FILE_MB
from zerotui.features.review.schema import CommentRow
from zerotui.runtime.record_table import Record, RecordTable
from zerotui.runtime.store import Store
from zerotui.text.strings import count, one_line, printable

MAX_TEXT = 10_000
_MAX_CODE = 300
_NEIGHBOURS = 2
_NEIGHBOUR_LENGTH = 60
_MAX_CANDIDATES = 200


@dataclass(eq=False, kw_only=True)
class ReviewComment(Record):
    """A comment is a person's remark on a line or a file."""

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

    def describe(self) -> CommentRow:
        return {
            "id": self.id,
            "path": self.path,
            "line": self.line,
            "code": self.code,
            "text": self.text,
            "on_removed": self.on_removed,
            "outdated": self.outdated,
            "sent": self.sent,
        }


class ReviewComments(RecordTable[ReviewComment]):
    """This service stores the review comments of all checkouts."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, ReviewComment)

    async def of(self, folder: str) -> list[ReviewComment]:
        return [comment for comment in await self.all() if comment.folder == folder]


def as_quoted(line: str) -> str:
    return one_line(line.strip().removeprefix("\ufeff"), _MAX_CODE)


def lines_in(data: bytes) -> list[str]:
    """Split a file into lines as git counts them."""
    return data.decode(errors="replace").removesuffix("\n").split("\n") if data else []


def read_lines(path: str) -> list[str]:
    with suppress(OSError):
        if os.path.islink(path):
            return [os.readlink(path)]
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return lines_in(file.read(MAX_FILE_MB << 20))
    return []


def surroundings(lines: Sequence[str], line: int) -> list[str]:
    near = range(line - 1 - _NEIGHBOURS, line + _NEIGHBOURS)
    return [as_quoted(lines[n])[:_NEIGHBOUR_LENGTH] if 0 <= n < len(lines) else "" for n in near]


def follow_edits(comments: Sequence[ReviewComment]) -> None:
    """Move each to a line that reads as its own did: by its neighbours, or the nearest. This blocks."""
    movable = [comment for comment in comments if comment.line and not comment.on_removed]
    for path in {os.path.join(comment.folder, comment.path) for comment in movable}:
        lines = read_lines(path)
        for comment in (each for each in movable if os.path.join(each.folder, each.path) == path):
            found = _find_again(comment, lines)
            comment.line = found or comment.line
            comment.outdated = found is None


def _find_again(comment: ReviewComment, lines: list[str]) -> int | None:
    hint = comment.code.partition(" ")[0]  # much quicker than quoting every line
    same = [n for n, line in enumerate(lines, 1) if hint in line and as_quoted(line) == comment.code]
    near = sorted(same, key=lambda n: abs(n - comment.line))[:_MAX_CANDIDATES]
    return max(near, key=lambda n: sum(map(str.__eq__, surroundings(lines, n), comment.around)), default=None)


def place_of(comment: CommentRow) -> str:
    place = printable(comment["path"]) + (f":{comment['line']}" if comment["line"] else "")
    if comment["on_removed"]:
        return f"{place} (a removed line)"
    return f"{place} (the line has changed since)" if comment["outdated"] else place


def instruction(comments: Sequence[ReviewComment]) -> str:
    what = count(len(comments), "review comment")
    parts = [f"Please address {what} on the changes in {comments[0].folder}:"]
    for number, each in enumerate(sorted(comments, key=lambda each: (each.path, each.line)), 1):
        body = "\n".join(filter(None, (each.code and f"> {each.code}", each.text)))
        parts.append(f"{number}. {place_of(each.describe())}\n   " + body.replace("\n", "\n   "))
    return "\n\n".join(parts)
