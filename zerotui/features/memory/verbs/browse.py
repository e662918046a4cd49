"""These verbs list, show and search memory. An agent sees only what it could recall."""

import json
from typing import Annotated

from pydantic import Field

from zerotui.errors import RefusedError
from zerotui.features.memory import schema
from zerotui.features.memory.cypher_graph import graph_model
from zerotui.features.memory.learning import turns
from zerotui.features.memory.policies import RECALLABLE
from zerotui.features.memory.retrieval import prompt_block, recall, task_classifier
from zerotui.features.memory.retrieval.prompt_block import as_data
from zerotui.features.memory.runs.agent_hooks import MemoryHooks
from zerotui.features.memory.schema import MemoryData, MemoryStatus, NoteKind, SearchMatch, TurnData
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn, Rationale, iso_time
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs.common import SECTION, Kind, MemoryId
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import one_line, printable, shorten, table

Limit = Annotated[int, Opt("The most to list.", "N"), Field(ge=1, le=10_000)]
Folder = Annotated[str, Opt("As if in this folder.", Ref("DIR"), flag="--cwd")]
Task = Annotated[str, Arg("The task, or a few words.")]
Query = Annotated[str, Arg("A query that only reads, or - to read it.", "QUERY", stdin=True)]
_EXCERPT = 300


def _show_memories(found: list[MemoryData]) -> str:
    if not found:
        return "Nothing is remembered here. Try `zerotui memory add TEXT`."
    rows = [
        (m["id"], m["type"], m["status"], m["scope"].rpartition("/")[2], shorten(one_line(m["title"]), 60))
        for m in found
    ]
    return table([("ID", "TYPE", "STATUS", "SCOPE", "LESSON"), *rows])


def list_memories(
    db: Transaction, scopes: list[str] | None, statuses: list[str] | None, kind: str | None, limit: int
) -> list[MemoryData]:
    condition = """(?1 IS NULL OR scope IN (SELECT value FROM json_each(?1)))
        AND (?2 IS NULL OR status IN (SELECT value FROM json_each(?2))) AND (?3 IS NULL OR type = lower(?3))
        ORDER BY number DESC LIMIT ?4"""
    found = db.find(Memory, condition, scopes, statuses, kind, limit)
    return [as_data(db, memory) for memory in found]


@verb(schema.LIST_MEMORIES, Risk.READS, EVERYONE.strict, section=SECTION, show=_show_memories, recorded=False)
async def ls(
    memories: MemoryService,
    caller: Caller,
    /,
    everything: Annotated[bool, Opt("Of every project and status.", flag="--all")] = False,
    status: Annotated[MemoryStatus | None, Opt("Only those with this status.", "STATUS")] = None,
    kind: Kind = None,
    limit: Limit = 200,
    folder: Folder = ".",
) -> list[MemoryData]:
    """List what can be recalled in this folder, the newest first."""
    if caller.agent and (everything or status not in (None, *RECALLABLE)):
        raise RefusedError("Agents see only the lessons that a person has approved for their folder.")
    scopes = None if everything else (await memories.place(caller.path(folder))).scopes
    usual = None if everything else list(RECALLABLE)
    statuses: list[str] | None = [status] if status else usual
    return await memories.use(lambda db: list_memories(db, scopes, statuses, kind, limit))


def _show_memory(memory: schema.MemoryDetail) -> str:
    left_out = ("memory_id", "title", "own_title", "body", "history", "is_hypothesis")
    rows = [
        (name.replace("_", " "), ", ".join(value) if isinstance(value, list) else value)
        for name, value in memory.items()
        if value and name not in left_out
    ]
    history = (f"{x['at']}  {x['question']}: {x['choice']}. {x['basis']}" for x in memory["history"])
    text = "\n".join(filter(None, (memory["own_title"], memory["body"])))
    return "\n".join([*map(printable, text.split("\n")), "", table(rows), *map(one_line, history)])


@verb(schema.SHOW_MEMORY, Risk.READS, PEOPLE.strict, section=SECTION, show=_show_memory, recorded=False)
async def show(memories: MemoryService, /, memory: MemoryId) -> schema.MemoryDetail:
    """Print a memory, with its record and every decision about it."""

    def work(db: Transaction) -> schema.MemoryDetail:
        found = db.get(Memory, memory)
        history = db.find(Rationale, "memory = ? ORDER BY number", found.number)
        record = recall.records_of(db, [found.number])[found.number]
        return {
            **as_data(db, found),
            "observations": record.observations,
            "successes": record.successes,
            "quality": record.quality,
            "history": [
                {"at": iso_time(r.time), "question": r.question, "choice": r.choice, "basis": r.basis}
                for r in history
            ],
        }

    return await memories.use(work)


def _note_match(found: recall.RankedNote) -> schema.NoteMatch:
    return {
        "id": found.note.source,
        "type": found.note.kind,
        "title": found.note.title,
        "body": prompt_block.excerpt(found, _EXCERPT),
        "score": found.score,
        "why": f"words {found.score:.2f} ({', '.join(found.words)})",
    }


def _show_match(match: SearchMatch) -> str:
    marks: list[str] = [match["type"]]
    title = match["title"]
    when = ""
    if "memory_id" in match:
        marks += ["unverified"] if match["is_hypothesis"] else []
        title = match["own_title"]
        when = match["when_to_apply"] and f" (When: {match['when_to_apply']})"
    if match["type"] == "external":
        marks.append("not reviewed")
    text = f"{title}: {match['body']}" if title else match["body"]
    heading = f"{match['id']} [{', '.join(marks)}] {text}{when}"
    score = f"    {match['score']:.2f} = {match['why']}"
    return f"{one_line(heading, 5000)}\n{one_line(score, 5000)}"


def show_matches(found: list[SearchMatch]) -> str:
    return "\n".join(map(_show_match, found)) or "Nothing matches."


async def search_in(
    memories: MemoryService, folder: str, text: str, limit: int, *, is_person: bool
) -> list[SearchMatch]:
    """Search memories and notes. Conversations and basic-memory are the person's own."""
    await memories.read_vault()
    place = await memories.place(folder)
    note_scopes: dict[NoteKind, list[str]] = {"section": place.scopes}
    if is_person:
        note_scopes["conversation"] = [place.project]
    if is_person and memories.vault:
        note_scopes["external"] = [GLOBAL]

    def work(db: Transaction) -> list[SearchMatch]:
        task = task_classifier.classify(text, db.policies)
        found: list[SearchMatch] = []
        for each in recall.memories(db, task, place.scopes)[:limit]:
            found.append(schema.MemoryMatch(**as_data(db, each.memory), score=each.score, why=each.why))
        for kind, scopes in note_scopes.items():
            found += map(_note_match, recall.notes(db, task, kind, scopes, min(limit, 5)))
        return found

    return await memories.use(work)


@verb(schema.SEARCH_MEMORY, Risk.READS, EVERYONE.strict, section=SECTION, show=show_matches, recorded=False)
async def search(
    memories: MemoryService,
    caller: Caller,
    /,
    words: Annotated[list[str], Arg("What to look for.")],
    limit: Limit = 10,
    folder: Folder = ".",
) -> list[SearchMatch]:
    """Find what is remembered here, and say how each one scored."""
    return await search_in(memories, caller.path(folder), " ".join(words), limit, is_person=not caller.agent)


@verb("memory-recall", Risk.READS, EVERYONE, section=None, show=show_matches, tool="recall", recorded=False)
async def recall_tool(
    memories: MemoryService, hooks: MemoryHooks, caller: Caller, /, text: Task
) -> list[SearchMatch]:
    """Look up the lessons that the person has approved for this project, and its indexed Markdown."""
    memories.require_on()
    found = await search_in(memories, caller.folder, text, 5, is_person=False)
    loop = hooks.loop_of(caller)
    if ids := [each["id"] for each in found if "memory_id" in each]:
        await memories.use(lambda db: turns.note_recalls(db, db.first(MemoryTurn, "loop = ?", loop), ids))
    return found


def _show_turns(found: list[TurnData]) -> str:
    rows = [("ID", "HOST", "STARTED (UTC)", "OUTCOME", "RECALLED", "ASKED")]
    for turn in found:
        started = (turn["started_at"] or "")[:16]
        outcome = turn["outcome"] if turn["ended_at"] else "open"
        asked = shorten(one_line(turn.get("asked", turn["loop_id"])), 40)
        rows.append((turn["id"], turn["host"], started, outcome, " ".join(turn["recalled"]), asked))
    return table(rows) if found else "There is none."


async def _turns(memories: MemoryService, condition: str, limit: int) -> list[TurnData]:
    latest = f"{condition} ORDER BY number DESC LIMIT ?"
    return await memories.use(lambda db: [turns.as_data(db, x) for x in db.find(MemoryTurn, latest, limit)])


@verb(schema.LIST_TURNS, Risk.READS, PEOPLE.strict, section=SECTION, show=_show_turns, recorded=False)
async def list_turns(memories: MemoryService, /, limit: Limit = 20) -> list[TurnData]:
    """List the latest runs of all hosts, and what each recalled."""
    return await _turns(memories, "true", limit)


@verb("memory pending", Risk.READS, EVERYONE.strict, section=SECTION, show=_show_turns, recorded=False)
async def pending(memories: MemoryService, caller: Caller, /, limit: Limit = 200) -> list[TurnData]:
    """List the runs that have had a preflight and no postflight. They count as partial."""
    found = await _turns(memories, "ended IS NULL", limit)
    if caller.agent:
        for turn in found:
            del turn["asked"], turn["basis"], turn["summary"]
    return found


def _cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def show_rows(result: schema.QueryResult) -> str:
    more = "\nThere is more. Narrow the query, or use SKIP." if result["truncated"] else ""
    return table([result["columns"], *(list(map(_cell, row)) for row in result["rows"])]) + more


@verb(schema.QUERY_GRAPH, Risk.READS, PEOPLE.strict, section=SECTION, show=show_rows, recorded=False)
async def query(memories: MemoryService, /, text: Query) -> schema.QueryResult:
    """Query the graph of memories, turns, paths, rationales and cycles."""
    return await memories.ask_graph(text)


@verb(schema.DRAW_GRAPH, Risk.READS, PEOPLE.strict, section=None, recorded=False)
async def drawing(memories: MemoryService, /) -> schema.GraphDrawing:
    """Return the newest part of the graph, for a drawing, and its schema."""
    return await memories.use(graph_model.drawing)
