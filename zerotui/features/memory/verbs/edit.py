"""These verbs add, change and remove memories."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.memory import schema, scope_lookup
from zerotui.features.memory.learning import lessons, reviews, seed_files, turns
from zerotui.features.memory.learning.lessons import Changes
from zerotui.features.memory.policies import RECALLABLE
from zerotui.features.memory.retrieval.prompt_block import as_data
from zerotui.features.memory.runs.agent_hooks import MemoryHooks
from zerotui.features.memory.schema import Credit, LessonEntry, MemoryData, RetiredMemory, SeedCounts
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs import common
from zerotui.features.memory.verbs.common import SECTION, MemoryId, changes_among, entered_as_data, show_text
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import count

Seeds = Annotated[str | None, Arg("A JSON list of lessons. By default, a few that ship.", Ref("FILE"))]
_SEEDED_AT_ONCE = 200
_lesson_tool = partial(verb, section=SECTION, show=show_text, recorded=False)


async def propose_in(
    memories: MemoryService, caller: Caller, changes: Changes, source: str, loop: str | None, basis: str = ""
) -> LessonEntry:
    memories.require_on()
    project = (await memories.place(caller.folder)).project

    def work(db: Transaction) -> LessonEntry:
        memory = Memory(scope=project, source=source)
        if turn := db.first(MemoryTurn, "loop = ?", loop):
            memory = replace(memory, scope=turn.scope, turn=turn.number)
        return entered_as_data(db, lessons.propose(db, lessons.revised(db, memory, changes), basis))

    return await memories.use(work, caller)


# These are not recorded, since the dock would keep a secret that the store redacts.
@verb(schema.ADD_MEMORY, Risk.WRITES, EVERYONE.strict, section=SECTION, show=show_text, recorded=False)
async def add(
    memories: MemoryService,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    body: Annotated[str, Arg("The fact, or - to read it.", "TEXT", stdin=True)],
    tags: common.Tags = None,
    kind: common.Kind = None,
    when: common.When = None,
    title: common.Title = None,
    scope: common.Scope = None,
    evidence: common.Evidence = None,
    expires: common.Expires = None,
) -> LessonEntry:
    """Remember a fact in this repository, or everywhere if you are in none. An agent's goes to review."""
    changes = await changes_among(locals(), caller)
    if caller.agent:
        loop = hooks.loop_of(caller)
        return await propose_in(memories, caller, changes, hooks.name_of(caller, "an agent"), loop)
    memories.require_on()
    place = await memories.place(caller.folder)
    memory = Memory(scope=place.project if place.is_repository else GLOBAL)
    return await memories.use(
        lambda db: entered_as_data(db, lessons.add(db, lessons.revised(db, memory, changes))), caller
    )


@_lesson_tool("memory propose", Risk.WRITES, EVERYONE.strict, tool="remember")
async def propose(
    memories: MemoryService,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    body: Annotated[str, Arg("The lesson, in a sentence or two that make sense alone.", "TEXT", stdin=True)],
    tags: common.Tags = None,
    kind: common.Kind = None,
    when: common.When = None,
    why: Annotated[str, Opt("What showed it, for the person who reviews it.", "TEXT")] = "",
) -> LessonEntry:
    """Propose a lesson that later work in this project should know. A person must approve it first."""
    changes = await changes_among(locals(), caller)
    loop = hooks.loop_of(caller)
    return await propose_in(memories, caller, changes, hooks.name_of(caller, "a script"), loop, why)


@_lesson_tool("memory credit", Risk.WRITES, EVERYONE.strict, tool="credit")
async def credit(
    memories: MemoryService,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    memory: MemoryId,
    why: Annotated[str, Arg("What it changed in your work, or what is wrong with it.", "TEXT")],
    wrong: Annotated[bool, Opt("It is wrong, or out of date.")] = False,
) -> Credit:
    """Say that a recalled lesson changed what you did, or is wrong. Having seen it is not enough."""
    memories.require_on()
    loop = hooks.loop_of(caller)
    source = hooks.name_of(caller, "a script")
    project = (await memories.place(caller.folder)).project

    def work(db: Transaction) -> Credit:
        if not (found := db.get(Memory, memory)).is_approved:
            raise ZerotuiError(f"{found.id} is not among the lessons that are recalled.")
        if wrong:
            review = lessons.open_review(db, "weaken", found, f"{source} says that it is wrong: {why}")
            return {"id": found.id, "review": review.id, "text": f"The person is asked about {found.id}."}
        turn = turns.credit_in(db, loop, found, source, project, why)
        return {"id": found.id, "turn": turn.id, "text": f"{found.id} is credited."}

    return await memories.use(work, caller)


@verb(schema.EDIT_MEMORY, Risk.WRITES, PEOPLE.strict, section=SECTION, recorded=False)
async def edit(
    memories: MemoryService,
    caller: Caller,
    /,
    memory: MemoryId,
    body: common.Body = None,
    tags: common.Tags = None,
    kind: common.Kind = None,
    when: common.When = None,
    title: common.Title = None,
    scope: common.Scope = None,
    evidence: common.Evidence = None,
    expires: common.Expires = None,
) -> MemoryData:
    """Change a memory. One that waits for review still does."""
    changes = await changes_among(locals(), caller)
    if all(value is None for value in changes.values()):
        raise UsageError("Say what to change, as in: --body TEXT.")
    return await memories.use(
        lambda db: as_data(db, reviews.edit(db, db.get(Memory, memory), changes)), caller
    )


@verb(schema.RETIRE_MEMORY, Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_text, recorded=False)
async def retire(
    memories: MemoryService, caller: Caller, /, memory: MemoryId, reason: common.Reason = ""
) -> RetiredMemory:
    """Stop recalling a memory. It keeps its history."""

    def work(db: Transaction) -> RetiredMemory:
        found = lessons.retire(db, db.get(Memory, memory), "archived", reason)
        text = f"{found.id} is retired. `zerotui memory restore {found.id}` brings it back."
        return {**as_data(db, found), "text": text}

    return await memories.use(work, caller)


def _show_restored(memory: MemoryData) -> str:
    return f"{memory['id']} is recalled again."


@verb(schema.RESTORE_MEMORY, Risk.WRITES, PEOPLE.strict, section=SECTION, show=_show_restored)
async def restore(memories: MemoryService, /, memory: MemoryId) -> MemoryData:
    """Bring back a memory that was retired or rejected."""
    return await memories.use(lambda db: as_data(db, lessons.restore(db, db.get(Memory, memory))))


@verb("memory rm", Risk.WRITES, PEOPLE.strict, section=SECTION)
async def rm(memories: MemoryService, /, memory: MemoryId) -> None:
    """Delete a memory and its history for good."""
    await memories.use(lambda db: lessons.erase(db, db.get(Memory, memory)))


def _checked(path: Path, entries: list[dict[str, str]], start: int, db: Transaction) -> list[Memory]:
    """Return the batch of entries from ``start`` on as memories, without those that are not active."""
    found = []
    for number, entry in enumerate(entries[start : start + _SEEDED_AT_ONCE], start + 1):
        try:
            if entry.get("status", "active").lower() in RECALLABLE:
                found.append(lessons.revised(db, Memory(source="seed"), entry))
        except UsageError as error:
            raise UsageError(f"{path}, lesson {number}: {error} Nothing was added.") from None
    return found


def _add_seeds(db: Transaction, seeded: list[Memory]) -> int:
    """Add the lessons, and return how many were new. One that is there, even retired, stays as it is."""
    same = "substr(body, 1, 80) = substr(?1, 1, 80) AND body = ?1 AND scope = ?2"
    added = 0
    for memory in seeded:
        if not db.first(Memory, same, memory.body, memory.scope):
            lessons.store(db, lessons.vouched(db, memory))
            added += 1
    return added


@verb("memory seed", Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_text)
async def seed(
    memories: MemoryService,
    caller: Caller,
    progress: Progress,
    /,
    file: Seeds = None,
    scope: common.Scope = None,
) -> SeedCounts:
    """Add lessons from a file, as approved by you."""
    memories.require_on()
    path = Path(caller.path(file)) if file else seed_files.SHIPPED
    entries = await trio.to_thread.run_sync(seed_files.read, path)
    named = {scope or each.get("scope", GLOBAL) for each in entries}
    scopes = {name: await trio.to_thread.run_sync(scope_lookup.scope_from, name, caller) for name in named}
    entries = [each | {"scope": scopes[scope or each.get("scope", GLOBAL)]} for each in entries]
    starts = range(0, len(entries), _SEEDED_AT_ONCE)
    batches = {at: await memories.use(partial(_checked, path, entries, at), caller) for at in starts}
    added = 0
    for start, batch in batches.items():
        progress.show("adding", start, len(entries))
        added += await memories.use(partial(_add_seeds, seeded=batch))
    skipped = len(entries) - added
    others = f" {skipped:,} were there already, or are not active." if skipped else ""
    text = f"Added {count(added, 'lesson')}.{others} See `zerotui memory ls`."
    return {"added": added, "skipped": skipped, "text": text}
