"""This is the result of giving a text to a pane."""

from typing import NotRequired, TypedDict


class SentText(TypedDict):
    """A sent text has been delivered, pasted or queued for the pane with this id and name."""

    id: str
    name: str
    status: str
    reason: NotRequired[str]  # why it waits
