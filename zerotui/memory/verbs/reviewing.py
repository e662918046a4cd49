"""These verbs list and answer reviews. All are for people, and none is a tool."""

from typing import Annotated

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.text import one_line
from zerotui.core.verbs import PEOPLE, Arg, Opt, Risk, verb
from zerotui.memory import reviews, schema, turns
from zerotui.memory.bank import Transaction
from zerotui.memory.rows import MemoryReview, MemoryTurn
from zerotui.memory.schema import LabelledTurn, ReviewAnswer, ReviewData, RunOutcome
from zerotui.memory.service import MemoryService
from zerotui.memory.verbs import fields
from zerotui.memory.verbs.fields import SECTION, changes_among, show_text

ReviewId = Annotated[str, Arg("A review's id, such as v3, or its memory's.", "ID")]
Expected = Annotated[str | None, Opt("Refuse unless the review still has this text.", "TEXT")]


def _show_reviews(found: list[ReviewData]) -> str:
    def worded(review: ReviewData) -> str:
        lines = (f"    {one_line(line, 5000)}" for line in review["question"].split("\n") if line)
        return "\n".join([one_line(f"{review['id']}  {review['kind']}, from {review['source']}"), *lines])

    return "\n\n".join(map(worded, found)) or "Nothing waits for review."


@verb(schema.LIST_REVIEWS, Risk.READS, PEOPLE, section=SECTION, show=_show_reviews, recorded=False)
async def ls(memories: MemoryService, /) -> list[ReviewData]:
    """List what waits for you, and what approving each would do."""
    return await memories.use(lambda db: [reviews.as_data(db, each) for each in db.find(MemoryReview)])


def _staleness(result: ReviewAnswer) -> ZerotuiError | None:
    return RefusedError(f"It is stale: {result['text']}") if result["result"] == "stale" else None


@verb(
    schema.APPROVE_REVIEW,
    Risk.WRITES,
    PEOPLE,
    section=SECTION,
    show=lambda result: None if _staleness(result) else show_text(result),
    shortfall=_staleness,
    recorded=False,
)
async def approve(
    memories: MemoryService,
    caller: Caller,
    /,
    review: ReviewId,
    body: fields.Body = None,
    title: fields.Title = None,
    when: fields.When = None,
    tags: fields.Tags = None,
    kind: fields.Kind = None,
    scope: fields.Scope = None,
    evidence: fields.Evidence = None,
    keep_both: Annotated[bool, Opt("In a conflict, retire neither.")] = False,
    expect: Expected = None,
) -> ReviewAnswer:
    """Do what a review says. A new lesson can be reworded at the same time."""
    changes = await changes_among(locals(), caller)

    def work(db: Transaction) -> ReviewAnswer:
        return reviews.approve(db, reviews.find(db, review), changes, keeps_both=keep_both, expect=expect)

    return await memories.use(work, caller)


@verb("memory review reject", Risk.WRITES, PEOPLE, section=SECTION, show=show_text, recorded=False)
async def reject(
    memories: MemoryService, caller: Caller, /, review: ReviewId, reason: fields.Reason = ""
) -> ReviewAnswer:
    """Say no to a review. A lesson that you reject is not proposed again."""
    return await memories.use(lambda db: reviews.reject(db, reviews.find(db, review), reason), caller)


def _show_labels(labelled: list[LabelledTurn]) -> str:
    lines = []
    for each in labelled:
        outcome = "partial" if each["outcome"] == "partial" else f"a {each['outcome']}"
        review = " It has opened a review." if each["needs_review"] else ""
        lines.append(f"{each['turn']} is {outcome}.{review}")
    return "\n".join(lines)


@verb("memory review label", Risk.WRITES, PEOPLE, section=SECTION, show=_show_labels)
async def label(
    memories: MemoryService,
    /,
    names: Annotated[list[str], Arg("Reviews of runs, or runs from `memory turns`.", "ID")],
    outcome: Annotated[RunOutcome, Opt("success, partial or failure.", "OUTCOME")],
    skill: Annotated[str | None, Opt("The kind of task, such as bugfix.", "NAME")] = None,
) -> list[LabelledTurn]:
    """Say how runs went. That counts only for the memories that they credited."""

    def turn_of(db: Transaction, name: str) -> int:
        if name.lower().startswith(MemoryTurn.letter):
            return db.get(MemoryTurn, name).number
        if (review := db.get(MemoryReview, name)).turn is None:
            raise ZerotuiError(f"{review.id} is about a memory, and not a run. Approve or reject it.")
        return review.turn

    def work(db: Transaction) -> list[LabelledTurn]:
        found = db.by_numbers(MemoryTurn, [turn_of(db, name) for name in names])
        return [{"turn": x.id, "outcome": outcome, **turns.label(db, x, outcome, skill)} for x in found]

    return await memories.use(work)
