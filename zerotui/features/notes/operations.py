"""This is what the server asks of the worker that reads notes."""

from typing import TypedDict

from zerotui.features.notes.schema import NoteBlock
from zerotui.runtime.worker_operations import Operation


class NoteRequest(TypedDict):
    """A request gives a note's text, its file's name, and the columns that a drawing may take."""

    text: str
    name: str
    width: int


SPLIT_NOTE = Operation[NoteRequest, None, list[NoteBlock]]("split note")
