"""These are the results, calls and events of the note verbs."""

from typing import ClassVar, Literal, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent
from zerotui.remote.text_to_pane.schema import SentText

BlockKind = Literal["text", "item", "code", "diagram", "frame"]


class NoteChanged(UiEvent):
    """A note that a UI shows has changed, or the list of notes around it has."""

    public: ClassVar[bool] = False


class NoteBlock(TypedDict):
    """A block is a part of a note that can be sent to a pane by itself."""

    kind: BlockKind
    line: int  # where it starts in the file
    text: str  # what a pane is sent: Markdown, but for code only what is inside the fence
    language: str
    drawing: list[str]
    problem: str  # why a diagram is not drawn
    markdown: str  # the text, made to render rightly with nothing around it


class ShownNote(TypedDict):
    """A shown note is cut into blocks, with its pictures drawn."""

    version: str
    blocks: list[NoteBlock]


class NoteSource(TypedDict):
    """A source is a note's text, for editing."""

    text: str
    version: str | None  # None if the note does not exist yet


class SavedNote(TypedDict):
    """A saved text is in its note or, if that had changed meanwhile, in a file beside it."""

    beside: str | None
    version: str | None


LIST_NOTES = Call[list[str]]("notes ls")
SHOW_NOTE = Call[ShownNote]("notes show")
SEND_BLOCK = Call[SentText]("notes send")
NOTE_SOURCE = Call[NoteSource]("note-source")
SAVE_NOTE = Call[SavedNote]("note-save")
FOLLOW_NOTES = Call[None]("notes-follow")
