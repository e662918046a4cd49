"""These are the results and calls of the review verbs."""

from typing import TypedDict

from zerotui.protocol.calls import Call
from zerotui.remote.text_to_pane.schema import SentText


class ChangedFile(TypedDict):
    """A changed file has a status, and counts of added and removed lines."""

    path: str
    old_path: str | None
    status: str  # added, deleted, modified, renamed, untracked or conflicted
    binary: bool
    added: int
    removed: int


class CommentRow(TypedDict):
    """A row describes one review comment."""

    id: str
    path: str
    line: int
    code: str
    text: str
    on_removed: bool
    outdated: bool
    sent: bool


class ReviewResult(TypedDict):
    """A review lists a checkout's changes since its base, and the comments on them."""

    folder: str
    base: str
    files: list[ChangedFile]
    comments: list[CommentRow]
    patch: str | None


class SentComments(SentText):
    """This many comments went to an agent as one text."""

    comments: int


REVIEW = Call[ReviewResult]("review")
REVIEW_FILE = Call[str]("review-file")
ADD_COMMENT = Call[CommentRow]("review comment")
EDIT_COMMENT = Call[CommentRow]("review edit")
REMOVE_COMMENTS = Call[None]("review rm")
SEND_COMMENTS = Call[SentComments]("review send")
