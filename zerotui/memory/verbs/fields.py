"""Arguments and wording that memory's verbs share."""

from typing import Annotated, Any

import trio

from zerotui.core.callers import Caller
from zerotui.core.redaction import MARK
from zerotui.core.text import one_line
from zerotui.core.verbs import Arg, Opt
from zerotui.memory import places
from zerotui.memory.bank import Bank
from zerotui.memory.block import as_data
from zerotui.memory.lessons import Entered

SECTION = "Memory"

MemoryId = Annotated[str, Arg("A memory's id, such as k3.", "ID")]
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

_FIELDS = {"when": "applies", "kind": "type"} | {
    x: x for x in ("title", "body", "tags", "evidence", "expires")
}


async def changes_among(arguments: dict[str, Any], caller: Caller) -> dict[str, str | None]:
    scope = arguments.get("scope")
    changes = {field: arguments.get(name) for name, field in _FIELDS.items()}
    return changes | {"scope": scope and await trio.to_thread.run_sync(places.scope_from, scope, caller)}


def entered_as_data(bank: Bank, entered: Entered) -> dict[str, Any]:
    memory, review, where = entered.memory, entered.review, places.worded(entered.memory.scope)
    text = {
        "added": f"{memory.id} is remembered {where}.",
        "proposed": f"{memory.id} waits for the person's review. Until they approve it, it is not recalled.",
        "merged": f"{memory.id} says that already"
        + ", and waits for review" * (memory.status == "candidate")
        + ".",
        "rejected before": f"The person has rejected that before, as {memory.id}. Do not propose it again.",
    }[entered.result]
    if MARK in memory.body and entered.result in ("added", "proposed"):
        text += f" What looked like a secret is left out: {one_line(memory.body, 2000)}"
    if review and review.rival and entered.result == "added":
        text += (
            f" It may contradict k{review.rival}, so {review.id} in the inbox asks whether to retire that."
        )
    # A proposal that merges must not show its proposer what another has proposed.
    shown = (
        as_data(bank, memory)
        if entered.result in ("added", "proposed")
        else {"id": memory.id, "status": memory.status}
    )
    return shown | {"result": entered.result, "review": review and review.id, "text": text}


def said(result: dict[str, Any]) -> str:
    return str(result["text"])
