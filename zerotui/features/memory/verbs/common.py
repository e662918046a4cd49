"""Memory's verbs share these arguments, and the wording of a lesson's entry."""

from typing import Annotated

import trio

from zerotui.features.memory import scope_lookup
from zerotui.features.memory.learning.lessons import Changes, EnteredLesson
from zerotui.features.memory.retrieval.prompt_block import as_data
from zerotui.features.memory.schema import LessonEntry, NewLessonEntry, WordedResult
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Arg, Opt, Ref
from zerotui.text.redaction import MARK
from zerotui.text.strings import one_line

SECTION = "Memory"

MemoryId = Annotated[str, Arg("A memory's id, such as k3.", Ref("ID"))]
Title = Annotated[str | None, Opt("A short name for it.", "TEXT")]
Body = Annotated[str | None, Opt("The lesson itself.", "TEXT")]
When = Annotated[str | None, Opt("When it applies.", "TEXT")]
Tags = Annotated[str | None, Opt("Its subjects, apart by commas. A task that names one recalls it.", "A,B")]
Kind = Annotated[
    str | None,
    Opt("semantic, procedural, failure, preference, constraint or episodic.", "TYPE", flag="--type"),
]
Scope = Annotated[str | None, Opt("global, project, project:DIR or session:ID.", "SCOPE")]
Evidence = Annotated[str | None, Opt("How far it has been checked, such as hypothesis.", "LEVEL")]
Expires = Annotated[str | None, Opt("Ask about it again after this day.", "DATE", flag="--revalidate-after")]
Reason = Annotated[str, Opt("Why. It stays in the memory's history.", "TEXT")]

_FIELDS = {"when": "applies", "kind": "type"}  # the arguments whose fields have other names


async def changes_among(arguments: Changes, caller: Caller) -> Changes:
    """Return the changes to a memory among a verb's arguments."""
    scope = arguments.get("scope")
    names = "when", "kind", "title", "body", "tags", "evidence", "expires"
    changes = {_FIELDS.get(name, name): arguments.get(name) for name in names}
    changes["scope"] = scope and await trio.to_thread.run_sync(scope_lookup.scope_from, scope, caller)
    return changes


def entered_as_data(db: Transaction, entered: EnteredLesson) -> LessonEntry:
    memory, result, review = entered
    waits = ", and waits for review" if memory.status == "candidate" else ""
    text = {
        "added": f"{memory.id} is remembered {scope_lookup.describe_scope(memory.scope)}.",
        "proposed": f"{memory.id} waits for the person's review. Until they approve it, it is not recalled.",
        "merged": f"{memory.id} says that already{waits}.",
        "rejected before": f"The person has rejected that before, as {memory.id}. Do not propose it again.",
    }[result]
    review_id = review.id if review else None
    if result not in ("added", "proposed"):
        # A proposal that merges must not show its proposer what another has proposed.
        return LessonEntry(id=memory.id, status=memory.status, result=result, review=review_id, text=text)
    if MARK in memory.body:
        text += f" What looked like a secret is left out: {one_line(memory.body, 2000)}"
    if review and review.rival and result == "added":
        text += (
            f" It may contradict k{review.rival}, so {review.id} in the inbox asks whether to retire that."
        )
    return NewLessonEntry(**as_data(db, memory), result=result, review=review_id, text=text)


def show_text(result: WordedResult) -> str:
    return result["text"]
