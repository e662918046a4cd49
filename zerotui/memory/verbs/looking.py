"""Reading memory. An agent sees only what it could recall."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError
from zerotui.core.text import one_line, printable, shorten, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, verb
from zerotui.memory import block, graph, recall, routing, turns
from zerotui.memory.bank import Bank, among
from zerotui.memory.block import as_data, moment
from zerotui.memory.hosts import Hosts
from zerotui.memory.places import Place
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.rows import GLOBAL, Memory, NoteKind, Rationale, Status, Turn
from zerotui.memory.service import Memories
from zerotui.memory.verbs.fields import SECTION, Kind, MemoryId

Limit = Annotated[int, Opt("The most to list.", "N"), Field(ge=1, le=10_000)]
Folder = Annotated[str, Opt("As if in this folder.", "DIR", flag="--cwd")]
_EXCERPT = 300


def show_memories(found: list[dict[str, Any]]) -> str:
    rows = [
        (m["id"], m["type"], m["status"], m["scope"].rpartition("/")[2], shorten(one_line(m["title"]), 60))
        for m in found
    ]
    return (
        table([("ID", "TYPE", "STATUS", "SCOPE", "LESSON"), *rows])
        if rows
        else "Nothing is remembered here. Try `zerotui memory add TEXT`."
    )


def listed(
    bank: Bank, scopes: list[str] | None, statuses: Sequence[str] | None, kind: str | None, limit: int
) -> list[dict[str, Any]]:
    condition = """(?1 IS NULL OR scope IN (SELECT value FROM json_each(?1)))
        AND (?2 IS NULL OR status IN (SELECT value FROM json_each(?2))) AND (?3 IS NULL OR type = lower(?3))
        ORDER BY number DESC LIMIT ?4"""
    found = bank.find(Memory, condition, scopes and among(scopes), statuses and among(statuses), kind, limit)
    return [as_data(bank, memory) for memory in found]


@verb("memory ls", Risk.READS, EVERYONE, section=SECTION, show=show_memories, recorded=False)
async def ls(
    memories: Memories,
    caller: Caller,
    /,
    everything: Annotated[bool, Opt("Of every project and status.", flag="--all")] = False,
    status: Annotated[Status | None, Opt("Only those with this status.", "STATUS")] = None,
    kind: Kind = None,
    limit: Limit = 200,
    folder: Folder = ".",
) -> list[dict[str, Any]]:
    """List what can be recalled in this folder, the newest first."""
    if caller.agent and (everything or status not in (None, *RECALLABLE)):
        raise RefusedError("Agents see only the lessons that a person has approved for their folder.")
    scopes = None if everything else (await memories.place(caller.path(folder))).scopes
    statuses = [status] if status else None if everything else list(RECALLABLE)
    return await memories.use(lambda bank: listed(bank, scopes, statuses, kind, limit))


def _show_memory(memory: dict[str, Any]) -> str:
    left_out = ("memory_id", "title", "own_title", "body", "history", "is_hypothesis")
    rows = [
        (name.replace("_", " "), ", ".join(value) if isinstance(value, list) else value)
        for name, value in memory.items()
        if value and name not in left_out
    ]
    history = (
        f"{each['at']}  {each['question']}: {each['choice']}. {each['basis']}" for each in memory["history"]
    )
    title = [memory["own_title"]] * bool(memory["own_title"])
    return "\n".join(
        [*map(printable, [*title, *memory["body"].split("\n")]), "", table(rows), *map(one_line, history)]
    )


@verb("memory show", Risk.READS, PEOPLE, section=SECTION, show=_show_memory, recorded=False)
async def show(memories: Memories, /, memory: MemoryId) -> dict[str, Any]:
    """Print a memory, with its record and every decision about it."""

    def work(bank: Bank) -> dict[str, Any]:
        found = bank.get(Memory, memory)
        history = bank.find(Rationale, "memory = ? ORDER BY number", found.number)
        return {
            **as_data(bank, found),
            **vars(turns.record_of(bank, found)),
            "history": [
                {"at": moment(r.time), "question": r.question, "choice": r.choice, "basis": r.basis}
                for r in history
            ],
        }

    return await memories.use(work)


def found_for(bank: Bank, text: str, place: Place, kinds: list[NoteKind], limit: int) -> list[dict[str, Any]]:
    task = routing.classify(text, bank.policies)
    found = [
        as_data(bank, each.memory) | {"score": each.score, "why": each.why}
        for each in recall.memories(bank, task, place.scopes)[:limit]
    ]
    for kind in kinds:
        scopes = {"section": place.scopes, "conversation": [place.project], "external": [GLOBAL]}[kind]
        for each in recall.notes(bank, task, kind, scopes, min(limit, 5)):
            why = f"words {each.score:.2f} ({', '.join(each.words)})"
            body = block.excerpt(each, _EXCERPT)
            found.append(
                {
                    "id": each.note.source,
                    "type": kind,
                    "title": each.note.title,
                    "body": body,
                    "score": each.score,
                    "why": why,
                }
            )
    return found


def show_found(found: list[dict[str, Any]]) -> str:
    def worded(each: dict[str, Any]) -> str:
        marks = (
            each["type"],
            "unverified" * each.get("is_hypothesis", False),
            "not reviewed" * (each["type"] == "external"),
        )
        title = f"{each['title']}: " * bool(each.get("own_title", each["title"]))
        when = f" (When: {each['when_to_apply']})" if each.get("when_to_apply") else ""
        lines = (
            f"{each['id']} [{', '.join(filter(None, marks))}] {title}{each['body']}{when}",
            f"    {each['score']:.2f} = {each['why']}",
        )
        return "\n".join(one_line(line, 5000) for line in lines)

    return "\n".join(map(worded, found)) or "Nothing matches."


async def search_in(
    memories: Memories, folder: str, text: str, limit: int, *, is_person: bool
) -> list[dict[str, Any]]:
    """Conversations are the person's own."""
    await memories.read_vault()
    place, kinds = await memories.place(folder), list[NoteKind](["section"])
    kinds += ["conversation"] if is_person else []
    kinds += ["external"] if memories.vault and is_person else []
    return await memories.use(lambda bank: found_for(bank, text, place, kinds, limit))


@verb("memory search", Risk.READS, EVERYONE, section=SECTION, show=show_found, recorded=False)
async def search(
    memories: Memories,
    caller: Caller,
    /,
    words: Annotated[list[str], Arg("What to look for.")],
    limit: Limit = 10,
    folder: Folder = ".",
) -> list[dict[str, Any]]:
    """Find what is remembered here, and say how each one scored."""
    return await search_in(memories, caller.path(folder), " ".join(words), limit, is_person=not caller.agent)


@verb("memory-recall", Risk.READS, EVERYONE, section=None, show=show_found, tool="recall", recorded=False)
async def recall_tool(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    text: Annotated[str, Arg("The task, or a few words.")],
) -> list[dict[str, Any]]:
    """Look up the lessons that the person has approved for this project, and its indexed Markdown."""
    memories.require_on()
    found, loop = await search_in(memories, caller.folder, text, 5, is_person=False), hosts.loop_of(caller)
    if numbers := [int(each["id"][1:]) for each in found if "memory_id" in each]:
        await memories.use(lambda bank: turns.note_recalls(bank, bank.first(Turn, "loop = ?", loop), numbers))
    return found


def _show_turns(found: list[dict[str, Any]]) -> str:
    rows = [
        (
            t["id"],
            t["host"],
            t["started_at"][:16],
            t["outcome"] if t["ended_at"] else "open",
            " ".join(t["recalled"]),
            shorten(one_line(t.get("asked", t["loop_id"])), 40),
        )
        for t in found
    ]
    return (
        table([("ID", "HOST", "STARTED (UTC)", "OUTCOME", "RECALLED", "ASKED"), *rows])
        if rows
        else "There is none."
    )


async def _turns(memories: Memories, condition: str, limit: int) -> list[dict[str, Any]]:
    latest = f"{condition} ORDER BY number DESC LIMIT ?"
    return await memories.use(
        lambda bank: [turns.as_data(bank, turn) for turn in bank.find(Turn, latest, limit)]
    )


@verb("memory turns", Risk.READS, PEOPLE, section=SECTION, show=_show_turns, recorded=False)
async def list_turns(memories: Memories, /, limit: Limit = 20) -> list[dict[str, Any]]:
    """List the latest runs of all hosts, and what each recalled."""
    return await _turns(memories, "true", limit)


@verb("memory pending", Risk.READS, EVERYONE, section=SECTION, show=_show_turns, recorded=False)
async def pending(memories: Memories, caller: Caller, /, limit: Limit = 200) -> list[dict[str, Any]]:
    """List the runs that have had a preflight and no postflight. They count as partial."""
    hidden = ("asked", "basis", "summary") if caller.agent else ()
    found = await _turns(memories, "ended IS NULL", limit)
    return [{name: value for name, value in turn.items() if name not in hidden} for turn in found]


def show_rows(result: dict[str, Any]) -> str:
    cells = [
        [x if isinstance(x, str) else json.dumps(x, ensure_ascii=False) for x in row]
        for row in result["rows"]
    ]
    return table([result["columns"], *cells]) + "\nThere is more. Narrow the query, or use SKIP." * bool(
        result["truncated"]
    )


@verb("memory cypher", Risk.READS, PEOPLE, section=SECTION, show=show_rows, recorded=False)
async def query(
    memories: Memories,
    /,
    text: Annotated[str, Arg("A query that only reads, or - to read it.", "QUERY", stdin=True)],
) -> dict[str, Any]:
    """Query the graph of memories, turns, paths, rationales and cycles."""
    return await memories.ask_graph(text)


@verb("memory-graph", Risk.READS, PEOPLE, section=None, recorded=False)
async def drawing(memories: Memories, /) -> dict[str, Any]:
    """Return the newest part of the graph, for a drawing, and its schema."""
    schema = [f"{name}({', '.join(nodes.properties)})" for name, nodes in graph.NODES.items()]
    schema += [f"({each.start})-[:{each.name}]->({each.end})" for each in graph.EDGES]
    return {**await memories.use(graph.drawing), "schema": schema}
