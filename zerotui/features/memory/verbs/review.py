"""These verbs list and answer reviews. All are for people, and none is a tool."""

from typing import Annotated

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.memory import schema
from zerotui.features.memory.learning import reviews, turns
from zerotui.features.memory.schema import LabelledTurn, ReviewAnswer, ReviewData, RunOutcome
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import MemoryReview, MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs import common
from zerotui.features.memory.verbs.common import SECTION, changes_among, show_text
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import one_line

ReviewId = Annotated[str, Arg("A review's id, such as v3, or its memory's.", Ref("ID"))]
Expected = Annotated[str | None, Opt("Refuse unless the review still has this text.", "TEXT")]


def _show_reviews(found: list[ReviewData]) -> str:
    def worded(review: ReviewData) -> str:
        lines = (f"    {one_line(line, 5000)}" for line in review["question"].split("\n") if line)
        return "\n".join([one_line(f"{review['id']}  {review['kind']}, from {review['source']}"), *lines])

    return "\n\n".join(map(worded, found)) or "Nothing waits for review."


@verb(schema.LIST_REVIEWS, Risk.READS, PEOPLE.strict, section=SECTION, show=_show_reviews, recorded=False)
async def ls(memories: MemoryService, /) -> list[ReviewData]:
    """List what waits for you, and what approving each would do."""
    return await memories.use(lambda db: [reviews.as_data(db, each) for each in db.find(MemoryReview)])


def _staleness(result: ReviewAnswer) -> ZerotuiError | None:
    return RefusedError(f"It is stale: {result['text']}") if result["result"] == "stale" else None


@verb(
    schema.APPROVE_REVIEW,
    Risk.WRITES,
    PEOPLE.strict,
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
    body: common.Body = None,
    title: common.Title = None,
    when: common.When = None,
    tags: common.Tags = None,
    kind: common.Kind = None,
    scope: common.Scope = None,
    evidence: common.Evidence = None,
    keep_both: Annotated[bool, Opt("In a conflict, retire neither.")] = False,
    expect: Expected = None,
) -> ReviewAnswer:
    """Do what a review says. A new lesson can be reworded at the same time."""
    changes = await changes_among(locals(), caller)

    def work(db: Transaction) -> ReviewAnswer:
        return reviews.approve(db, reviews.find(db, review, expect), changes, keeps_both=keep_both)

    return await memories.use(work, caller)


@verb("memory review reject", Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_text, recorded=False)
async def reject(
    memories: MemoryService, caller: Caller, /, review: ReviewId, reason: common.Reason = ""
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


@verb("memory review label", Risk.WRITES, PEOPLE.strict, section=SECTION, show=_show_labels)
async def label(
    memories: MemoryService,
    /,
    names: Annotated[list[str], Arg("Reviews of runs, or runs from `memory turns`.", Ref("ID"))],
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
