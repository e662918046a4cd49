"""These are the messages between the server and the worker that reads Markdown."""

from typing import TypedDict

from zerotui.runtime.worker_operations import Operation


class MarkdownReadRequest(TypedDict):
    """This asks for the Markdown files under a folder."""

    root: str
    names: list[str] | None  # None for all that a walk finds
    known: dict[str, str]  # the digest of each file that is indexed already
    marker: str | None  # in a basic-memory folder, the key that marks a note as ours


class MarkdownFile(TypedDict):
    """This is a file that has been cut into parts, each a title and a body."""

    name: str
    digest: str
    parts: list[tuple[str, str]] | None  # None if it has not changed


# Its result says what was left out, and why.
READ_MARKDOWN = Operation[MarkdownReadRequest, MarkdownFile, list[str]]("read")
