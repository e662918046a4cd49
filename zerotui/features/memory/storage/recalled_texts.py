"""This stores the texts that are recalled beside lessons: Markdown, and conversations' summaries."""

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


def _drop(db: Transaction, condition: str, *values: str) -> None:
    for note in db.find(IndexedNote, condition, *values):
        search_index.remove(db, note.kind, note.scope, note.number)
        db.delete(note)


def replace(
    db: Transaction, kind: NoteKind, scope: str, name: str, digest: str, parts: list[tuple[str, str]] | None
) -> None:
    """Store the named source's titles and bodies in place of its earlier ones. With none, it is forgotten."""
    _drop(db, "kind = ? AND scope = ? AND source = ?", kind, scope, name)
    for title, body in parts or ():
        title = db.clean(title, 200)
        body = db.clean(body, MAX_NOTE)
        note = IndexedNote(kind=kind, scope=scope, source=name, digest=digest, title=title, body=body)
        terms = terms_of(f"{title} {body}".replace(MARK, ""))
        search_index.add(db, kind, scope, db.save(note).number, list(terms))


def extend_summary(db: Transaction, scope: str, conversation: str, request: str) -> None:
    """Add a person's request to its conversation's summary.

    Only their own words go in: what the model wrote, even a file's name, has passed no review.
    """
    line = " ".join(db.clean(request, _REQUEST).split())
    before = db.first(IndexedNote, "kind = 'conversation' AND scope = ? AND source = ?", scope, conversation)
    first, *later = dict.fromkeys([*(before.body.split("\n") if before else ()), line])
    while later and len("\n".join([first, *later])) > MAX_NOTE:
        del later[0]
    replace(db, "conversation", scope, conversation, "", [("", "\n".join([first, *later]))])


def forget_summary(db: Transaction, conversation: str) -> None:
    _drop(db, "kind = 'conversation' AND source = ?", conversation)
