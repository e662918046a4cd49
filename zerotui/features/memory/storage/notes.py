"""This stores the texts that are recalled beside lessons: Markdown, and conversations' summaries."""

from collections.abc import Iterable

from zerotui.features.memory.markdown.operations import MarkdownFile
from zerotui.features.memory.schema import NoteKind
from zerotui.features.memory.storage import search_index
from zerotui.features.memory.storage.rows import IndexedNote
from zerotui.features.memory.storage.search_terms import terms_of
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.text.redaction import MARK

MAX_NOTE = 2000
_REQUEST = 300


def digests(db: Transaction, kind: NoteKind, scope: str) -> dict[str, str]:
    rows = db.query("SELECT DISTINCT source, digest FROM notes WHERE kind = ? AND scope = ?", kind, scope)
    return dict(rows)


def _drop(db: Transaction, notes: Iterable[IndexedNote]) -> None:
    for note in notes:
        search_index.remove(db, search_index.shelf_of(note.kind, note.scope), note.number)
        db.delete(note)


def replace(db: Transaction, kind: NoteKind, scope: str, file: MarkdownFile) -> None:
    """Store the file's parts in place of its earlier ones. With no parts, it is forgotten."""
    source = file["name"]
    _drop(db, db.find(IndexedNote, "kind = ? AND scope = ? AND source = ?", kind, scope, source))
    for title, body in file["parts"] or ():
        title = db.clean(title, 200)
        body = db.clean(body, MAX_NOTE)
        note = db.save(
            IndexedNote(kind=kind, scope=scope, source=source, digest=file["digest"], title=title, body=body)
        )
        terms = terms_of(f"{title} {body}".replace(MARK, ""))
        search_index.add(db, search_index.shelf_of(kind, scope), note.number, list(terms))


def extend_summary(db: Transaction, scope: str, conversation: str, request: str) -> None:
    """Add a person's request to its conversation's summary.

    Only their own words go in: what the model wrote, even a file's name, has passed no review.
    """
    line = " ".join(db.clean(request, _REQUEST).split())
    before = db.first(IndexedNote, "kind = 'conversation' AND scope = ? AND source = ?", scope, conversation)
    first, *later = dict.fromkeys([*(before.body.split("\n") if before else ()), line])
    while later and len("\n".join([first, *later])) > MAX_NOTE:
        del later[0]
    summary = MarkdownFile(name=conversation, digest="", parts=[("", "\n".join([first, *later]))])
    replace(db, "conversation", scope, summary)


def forget_summary(db: Transaction, conversation: str) -> None:
    _drop(db, db.find(IndexedNote, "kind = 'conversation' AND source = ?", conversation))
