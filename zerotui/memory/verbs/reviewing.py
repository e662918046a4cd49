"""The review queue. All of it is for people, and none of it is a tool."""

from dataclasses import asdict
from typing import Annotated, Any

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.text import one_line
from zerotui.core.verbs import PEOPLE, Arg, Opt, Risk, verb
from zerotui.memory import reviews, turns
from zerotui.memory.bank import Bank
from zerotui.memory.rows import Outcome, Review, Turn
from zerotui.memory.service import Memories
from zerotui.memory.verbs.fields import (
    SECTION,
    Body,
    Evidence,
    Kind,
    Reason,
    Scope,
    Tags,
    Title,
    When,
    changes_among,
    said,
)

ReviewId = Annotated[str, Arg("A review's id, such as v3, or its memory's.", "ID")]
Expected = Annotated[str | None, Opt("Refuse unless the review still has this text.", "TEXT")]


def _show_reviews(found: list[dict[str, Any]]) -> str:
    def worded(review: dict[str, Any]) -> str:
        lines = (f"    {one_line(line, 5000)}" for line in review["question"].split("\n") if line)
        return "\n".join([one_line(f"{review['id']}  {review['kind']}, from {review['source']}"), *lines])

    return "\n\n".join(map(worded, found)) or "Nothing waits for review."


@verb("memory review list", Risk.READS, PEOPLE, section=SECTION, show=_show_reviews, recorded=False)
async def ls(memories: Memories, /) -> list[dict[str, Any]]:
    """List what waits for you, and what approving each would do."""
    return await memories.use(lambda bank: [reviews.as_data(bank, each) for each in bank.find(Review)])


def _staleness(result: dict[str, Any]) -> ZerotuiError | None:
    return RefusedError(f"It is stale: {result['text']}") if result["result"] == "stale" else None


@verb(
    "memory review approve",
    Risk.WRITES,
    PEOPLE,
    section=SECTION,
    show=lambda result: None if _staleness(result) else said(result),
    shortfall=_staleness,
    recorded=False,
)
async def approve(
    memories: Memories,
    caller: Caller,
    /,
    review: ReviewId,
    body: Body = None,
    title: Title = None,
    when: When = None,
    tags: Tags = None,
    kind: Kind = None,
    scope: Scope = None,
    evidence: Evidence = None,
    keep_both: Annotated[bool, Opt("In a conflict, retire neither.")] = False,
    expect: Expected = None,
) -> dict[str, Any]:
    """Do what a review says. A new lesson can be reworded at the same time."""
    changes = await changes_among(locals(), caller)

    def work(bank: Bank) -> reviews.Answered:
        return reviews.approve(bank, reviews.find(bank, review), changes, keeps_both=keep_both, expect=expect)

    return asdict(await memories.use(work, caller))


@verb("memory review reject", Risk.WRITES, PEOPLE, section=SECTION, show=said, recorded=False)
async def reject(
    memories: Memories, caller: Caller, /, review: ReviewId, reason: Reason = ""
) -> dict[str, Any]:
    """Say no to a review. A lesson that you reject is not proposed again."""
    return asdict(
        await memories.use(lambda bank: reviews.reject(bank, reviews.find(bank, review), reason), caller)
    )


def _show_labels(labelled: list[dict[str, Any]]) -> str:
    return "\n".join(
        f"{each['turn']} is a {each['outcome']}." + " It has opened a review." * each["needs_review"]
        for each in labelled
    ).replace("a partial", "partial")


@verb("memory review label", Risk.WRITES, PEOPLE, section=SECTION, show=_show_labels)
async def label(
    memories: Memories,
    /,
    names: Annotated[list[str], Arg("Reviews of runs, or runs from `memory turns`.", "ID")],
    outcome: Annotated[Outcome, Opt("success, partial or failure.", "OUTCOME")],
    skill: Annotated[str | None, Opt("The kind of task, such as bugfix.", "NAME")] = None,
) -> list[dict[str, Any]]:
    """Say how runs went. That counts only for the memories that they credited."""

    def turn_of(bank: Bank, name: str) -> int:
        if name.lower().startswith(Turn.letter):
            return bank.get(Turn, name).number
        if (review := bank.get(Review, name)).turn is None:
            raise ZerotuiError(f"{review.id} is about a memory, and not a run. Approve or reject it.")
        return review.turn

    def work(bank: Bank) -> list[dict[str, Any]]:
        found = bank.several(Turn, [turn_of(bank, name) for name in names])
        return [
            {"turn": turn.id, "outcome": outcome, **asdict(turns.label(bank, turn, outcome, skill))}
            for turn in found
        ]

    return await memories.use(work)
