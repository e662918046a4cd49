"""Putting memories in, changing them, and taking them out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import trio

from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import count
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.memory import lessons, places, reviews, seeds, turns
from zerotui.memory.bank import Bank
from zerotui.memory.block import as_data
from zerotui.memory.hosts import Hosts
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.rows import GLOBAL, Memory, Turn
from zerotui.memory.service import Memories
from zerotui.memory.verbs.fields import (
    SECTION,
    Body,
    Evidence,
    Expires,
    Kind,
    MemoryId,
    Reason,
    Scope,
    Tags,
    Title,
    When,
    changes_among,
    entered_as_data,
    said,
)

_SEEDED_AT_ONCE = 200


async def propose_in(
    memories: Memories,
    caller: Caller,
    changes: Mapping[str, str | None],
    source: str,
    loop: str | None,
    basis: str = "",
) -> dict[str, Any]:
    memories.require_on()
    project = (await memories.place(caller.folder)).project

    def work(bank: Bank) -> dict[str, Any]:
        turn = bank.first(Turn, "loop = ?", loop)
        memory = Memory(
            body="", scope=turn.scope if turn else project, source=source, turn=turn.number if turn else None
        )
        return entered_as_data(bank, lessons.propose(bank, lessons.revised(bank, memory, changes), basis))

    return await memories.use(work, caller)


# These are not recorded, since the dock would keep a secret that the store redacts.
@verb("memory add", Risk.WRITES, EVERYONE, section=SECTION, show=said, recorded=False)
async def add(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    body: Annotated[str, Arg("The fact, or - to read it.", "TEXT", stdin=True)],
    tags: Tags = None,
    kind: Kind = None,
    when: When = None,
    title: Title = None,
    scope: Scope = None,
    evidence: Evidence = None,
    expires: Expires = None,
) -> dict[str, Any]:
    """Remember a fact in this repository, or everywhere if you are in none. An agent's goes to review."""
    changes = await changes_among(locals(), caller)
    if caller.agent:
        loop = hosts.loop_of(caller)
        return await propose_in(memories, caller, changes, hosts.name_of(caller, "an agent"), loop)
    memories.require_on()
    place = await memories.place(caller.folder)
    memory = Memory(body="", scope=place.project if place.is_repository else GLOBAL)
    return await memories.use(
        lambda bank: entered_as_data(bank, lessons.add(bank, lessons.revised(bank, memory, changes))), caller
    )


@verb("memory propose", Risk.WRITES, EVERYONE, section=SECTION, show=said, tool="remember", recorded=False)
async def propose(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    body: Annotated[str, Arg("The lesson, in a sentence or two that make sense alone.", "TEXT", stdin=True)],
    tags: Tags = None,
    kind: Kind = None,
    when: When = None,
    why: Annotated[str, Opt("What showed it, for the person who reviews it.", "TEXT")] = "",
) -> dict[str, Any]:
    """Propose a lesson that later work in this project should know. A person must approve it first."""
    changes, loop = await changes_among(locals(), caller), hosts.loop_of(caller)
    return await propose_in(memories, caller, changes, hosts.name_of(caller, "a script"), loop, why)


@verb("memory credit", Risk.WRITES, EVERYONE, section=SECTION, show=said, tool="credit", recorded=False)
async def credit(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    memory: MemoryId,
    why: Annotated[str, Arg("What it changed in your work, or what is wrong with it.", "TEXT")],
    wrong: Annotated[bool, Opt("It is wrong, or out of date.")] = False,
) -> dict[str, Any]:
    """Say that a recalled lesson changed what you did, or is wrong. Having seen it is not enough."""
    memories.require_on()
    loop, host = hosts.loop_of(caller), hosts.name_of(caller, "a script")
    project = (await memories.place(caller.folder)).project

    def work(bank: Bank) -> dict[str, Any]:
        if (found := bank.get(Memory, memory)).status not in RECALLABLE:
            raise ZerotuiError(f"{found.id} is not among the lessons that are recalled.")
        if wrong:
            review = lessons.open_review(bank, "weaken", found, f"{host} says that it is wrong: {why}")
            return {"id": found.id, "review": review.id, "text": f"The person is asked about {found.id}."}
        turn = turns.credit_in(bank, loop, found, host, project, why)
        return {"id": found.id, "turn": turn.id, "text": f"{found.id} is credited."}

    return await memories.use(work, caller)


@verb("memory edit", Risk.WRITES, PEOPLE, section=SECTION, recorded=False)
async def edit(
    memories: Memories,
    caller: Caller,
    /,
    memory: MemoryId,
    body: Body = None,
    tags: Tags = None,
    kind: Kind = None,
    when: When = None,
    title: Title = None,
    scope: Scope = None,
    evidence: Evidence = None,
    expires: Expires = None,
) -> dict[str, Any]:
    """Change a memory. One that waits for review still does."""
    changes = await changes_among(locals(), caller)
    if all(value is None for value in changes.values()):
        raise UsageError("Say what to change, as in: --body TEXT.")
    return await memories.use(
        lambda bank: as_data(bank, reviews.edit(bank, bank.get(Memory, memory), changes)), caller
    )


@verb("memory retire", Risk.WRITES, PEOPLE, section=SECTION, show=said, recorded=False)
async def retire(
    memories: Memories, caller: Caller, /, memory: MemoryId, reason: Reason = ""
) -> dict[str, Any]:
    """Stop recalling a memory. It keeps its history."""

    def work(bank: Bank) -> dict[str, Any]:
        found = lessons.retire(bank, bank.get(Memory, memory), "archived", reason)
        return as_data(bank, found) | {
            "text": f"{found.id} is retired. `zerotui memory restore {found.id}` brings it back."
        }

    return await memories.use(work, caller)


@verb(
    "memory restore",
    Risk.WRITES,
    PEOPLE,
    section=SECTION,
    show=lambda result: f"{result['id']} is recalled again.",
)
async def restore(memories: Memories, /, memory: MemoryId) -> dict[str, Any]:
    """Bring back a memory that was retired or rejected."""
    return await memories.use(lambda bank: as_data(bank, lessons.restore(bank, bank.get(Memory, memory))))


@verb("memory rm", Risk.WRITES, PEOPLE, section=SECTION)
async def rm(memories: Memories, /, memory: MemoryId) -> None:
    """Delete a memory and its history for good."""
    await memories.use(lambda bank: lessons.erase(bank, bank.get(Memory, memory)))


def _checked(bank: Bank, entries: list[dict[str, str]], first: int, path: Path) -> list[Memory]:
    found = []
    for number, fields in enumerate(entries, first + 1):
        try:
            if fields.get("status", "active").lower() in RECALLABLE:
                found.append(lessons.revised(bank, Memory(body="", source="seed"), fields))
        except UsageError as error:
            raise UsageError(f"{path}, lesson {number}: {error} Nothing was added.") from None
    return found


def _sow(bank: Bank, seeded: list[Memory]) -> int:
    """One that is there, even retired, stays as it is."""
    same = "substr(body, 1, 80) = substr(?1, 1, 80) AND body = ?1 AND scope = ?2"
    return sum(
        bool(lessons.store(bank, lessons.vouched(bank, replace(memory))))
        for memory in seeded
        if not bank.first(Memory, same, memory.body, memory.scope)
    )


@verb("memory seed", Risk.WRITES, PEOPLE, section=SECTION, show=said)
async def seed(
    memories: Memories,
    caller: Caller,
    progress: Progress,
    /,
    file: Annotated[str | None, Arg("A JSON list of lessons. By default, a few that ship.", "FILE")] = None,
    scope: Scope = None,
) -> dict[str, Any]:
    """Add lessons from a file, as approved by you."""
    memories.require_on()
    path = Path(caller.path(file)) if file else seeds.SHIPPED
    entries, batches, added = await trio.to_thread.run_sync(seeds.read, path), [], 0
    named = {scope or each.get("scope", GLOBAL) for each in entries}
    scopes = {name: await trio.to_thread.run_sync(places.scope_from, name, caller) for name in named}
    for start in range(0, len(entries), _SEEDED_AT_ONCE):
        part = [
            x | {"scope": scopes[scope or x.get("scope", GLOBAL)]}
            for x in entries[start : start + _SEEDED_AT_ONCE]
        ]
        batches.append(await memories.use(partial(_checked, entries=part, first=start, path=path), caller))
    for number, batch in enumerate(batches):
        progress.show("adding", number * _SEEDED_AT_ONCE, len(entries))
        added += await memories.use(partial(_sow, seeded=batch))
    skipped = f" {len(entries) - added:,} were there already, or are not active." * (added < len(entries))
    return {
        "added": added,
        "skipped": len(entries) - added,
        "text": f"Added {count(added, 'lesson')}.{skipped} See `zerotui memory ls`.",
    }
