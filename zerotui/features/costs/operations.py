"""This is what the server asks of the worker that reads usage records."""

from typing import Any, TypedDict

from zerotui.agents.token_usage import ReadPosition
from zerotui.runtime.worker_operations import Operation


class UsageReadRequest(TypedDict):
    """A request gives each file's CLI, path and position."""

    files: list[tuple[str, str, ReadPosition]]


class FileOutcome(TypedDict):
    """An outcome says how far one file was read, and what went wrong."""

    position: ReadPosition
    is_over: bool
    problem: str


class UsageBatch(TypedDict):
    """A batch holds the replies in the first of the files, as rows of the table ``usage``."""

    files: list[FileOutcome]
    replies: list[list[Any]]
    withdrawn: list[tuple[str, str]]  # the CLI and id of rows to remove
    bytes: int


READ_USAGE = Operation[UsageReadRequest, None, UsageBatch]("read usage")
