"""Storing the texts that are recalled beside lessons: sections of Markdown, and conversations' summaries."""

from collections.abc import Iterable, Sequence

from zerotui.core.redaction import MARK
from zerotui.memory import index
from zerotui.memory.bank import Bank
from zerotui.memory.rows import Note, NoteKind
from zerotui.memory.words import terms_of

MAX_NOTE = 2000
_REQUEST = 300


def digests(bank: Bank, kind: NoteKind, scope: str) -> dict[str, str]:
    return dict(
        bank.query("SELECT DISTINCT source, digest FROM notes WHERE kind = ? AND scope = ?", kind, scope)
    )


def _drop(bank: Bank, notes: Iterable[Note]) -> None:
    for note in notes:
        index.remove(bank, index.shelf_of(note.kind, note.scope), note.number)
        bank.delete(note)


def replace(
    bank: Bank, kind: NoteKind, scope: str, source: str, digest: str, parts: Iterable[Sequence[str]]
) -> None:
    """Each part is a title and a body. With none, the source is forgotten."""
    _drop(bank, bank.find(Note, "kind = ? AND scope = ? AND source = ?", kind, scope, source))
    for title, body in parts:
        title, body = bank.clean(title, 200), bank.clean(body, MAX_NOTE)
        note = bank.save(Note(kind=kind, scope=scope, source=source, digest=digest, title=title, body=body))
        terms = terms_of(f"{title} {body}".replace(MARK, ""))
        index.add(bank, index.shelf_of(kind, scope), note.number, list(terms))


def extend_summary(bank: Bank, scope: str, conversation: str, request: str) -> None:
    """Of a person's own words. What the model wrote, even a file's name, has passed no review."""
    line = " ".join(bank.clean(request, _REQUEST).split())
    before = bank.first(Note, "kind = 'conversation' AND scope = ? AND source = ?", scope, conversation)
    first, *later = dict.fromkeys([*(before.body.split("\n") if before else ()), line])
    while later and len("\n".join([first, *later])) > MAX_NOTE:
        del later[0]
    replace(bank, "conversation", scope, conversation, "", [("", "\n".join([first, *later]))])


def forget_summary(bank: Bank, conversation: str) -> None:
    _drop(bank, bank.find(Note, "kind = 'conversation' AND source = ?", conversation))
