"""Memory as a graph: a query of ``memory.db`` for each kind of node and edge. Nothing else defines it."""

from dataclasses import dataclass
from typing import Any

from zerotui.memory.bank import Bank, among

_DRAWN, _LABEL = 120, 60


def _time(column: str) -> str:
    return f"coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', {column}, 'unixepoch'), '')"


@dataclass(frozen=True)
class Nodes:
    source: str
    properties: dict[str, str]  # each one's SQL. The first is the key, and the second what a drawing shows

    def select(self, *names: str) -> str:
        columns = (self.properties[name] for name in names or self.properties)
        return f"SELECT {', '.join(columns)} FROM {self.source}"


@dataclass(frozen=True)
class Edges:
    name: str
    start: str
    end: str
    select: str


NUMBERS = {"uses": "INT64", "sections": "INT64", "decay": "DOUBLE", "quality": "DOUBLE"}

NODES = {
    "Memory": Nodes(
        "memories",
        {
            "id": "'k' || number",
            "title": "iif(title = '', substr(body, 1, 80), title)",
            "text": "body",
            "kind": "type",
            "keywords": "tags",
            "created": _time("created"),
            **{
                name: name
                for name in ("evidence", "status", "scope", "confidence", "source", "uses", "decay")
            },
        },
    ),
    "Turn": Nodes(
        "turns",
        {
            "id": "'t' || number",
            **{x: x for x in ("asked", "host", "scope", "outcome", "quality")},
            "at": _time("started"),
        },
    ),
    "Path": Nodes("(SELECT DISTINCT path FROM paths)", {"path": "path", "name": "path"}),
    "Rationale": Nodes(
        "rationales",
        {"id": "'w' || number", **{x: x for x in ("choice", "question", "basis")}, "at": _time("time")},
    ),
    "Cycle": Nodes(
        "cycles",
        {
            "id": "'y' || number",
            "title": "(SELECT note FROM phases WHERE cycle = cycles.number AND step = 'plan')",
            **{name: name for name in ("scope", "expected", "verdict")},
            "status": "iif(closed IS NULL, 'open', 'closed')",
            "closed": _time("closed"),
        },
    ),
    "Phase": Nodes(
        "phases", {"id": "'f' || number", "kind": "step", "note": "note", "created": _time("time")}
    ),
    "Doc": Nodes(
        "(SELECT scope, source, digest, count(*) AS parts FROM notes WHERE kind = 'section' GROUP BY 1, 2)",
        {"id": "scope || ' ' || source", "path": "source", "hash": "digest", "sections": "parts"},
    ),
    "Section": Nodes(
        "(SELECT * FROM notes WHERE kind = 'section')",
        {"id": "'n' || number", "title": "title", "text": "body"},
    ),
}

EDGES = (
    Edges("LEARNED", "Turn", "Memory", "SELECT 't' || turn, 'k' || number FROM memories WHERE turn NOT NULL"),
    Edges("RECALLED", "Turn", "Memory", "SELECT 't' || turn, 'k' || memory FROM recalls"),
    Edges("CHANGED", "Turn", "Path", "SELECT 't' || turn, path FROM paths"),
    Edges("CREDITED", "Turn", "Memory", "SELECT 't' || turn, 'k' || memory FROM credits"),
    Edges(
        "HELPED",
        "Memory",
        "Turn",
        "SELECT 'k' || memory, 't' || turn FROM credits JOIN turns ON turn = number "
        "WHERE outcome = 'success'",
    ),
    Edges("ABOUT", "Memory", "Path", "SELECT 'k' || number, path FROM memories JOIN paths USING (turn)"),
    Edges("JUSTIFIED_BY", "Memory", "Rationale", "SELECT 'k' || memory, 'w' || number FROM rationales"),
    Edges(
        "INFORMS",
        "Doc",
        "Section",
        "SELECT scope || ' ' || source, 'n' || number FROM notes WHERE kind = 'section'",
    ),
    Edges("HAS_PHASE", "Cycle", "Phase", "SELECT 'y' || cycle, 'f' || number FROM phases"),
    Edges(
        "REINFORCES",
        "Cycle",
        "Cycle",
        "SELECT 'y' || number, 'y' || follows FROM cycles WHERE follows NOT NULL",
    ),
    Edges(
        "NEXT_CYCLE",
        "Cycle",
        "Cycle",
        "SELECT * FROM (SELECT 'y' || number, 'y' || lead(number) "
        "OVER (PARTITION BY scope ORDER BY number) AS later FROM cycles) WHERE later NOT NULL",
    ),
    Edges(
        "TAUGHT", "Cycle", "Memory", "SELECT 'y' || cycle, 'k' || number FROM memories WHERE cycle NOT NULL"
    ),
    Edges(
        "BUILT_ON",
        "Cycle",
        "Memory",
        """SELECT 'y' || cycles.number, value
        FROM cycles, json_each('["' || replace(built_on, ' ', '","') || '"]')
        JOIN memories ON memories.number = CAST(substr(value, 2) AS INTEGER)""",
    ),
    Edges(
        "RAN_IN",
        "Turn",
        "Phase",
        """SELECT 't' || turns.number, 'f' || max(phases.number) FROM cycles JOIN turns USING (scope)
        JOIN phases ON cycle = cycles.number AND time <= started
        WHERE started < coalesce(closed, 1e18) GROUP BY turns.number""",
    ),
)


def drawing(bank: Bank) -> dict[str, list[dict[str, Any]]]:
    """The latest memories and cycles, with their neighbours."""
    latest = {"Memory": "SELECT 'k' || number FROM memories", "Cycle": "SELECT 'y' || number FROM cycles"}
    latest["Turn"] = "SELECT 't' || number FROM turns"
    seeds = [
        key
        for select in latest.values()
        for key in bank.column(f"{select} ORDER BY number DESC LIMIT {_DRAWN // 6}")
    ]
    edges, wanted = [], {(kind, key) for kind in latest for key in seeds}
    for each in EDGES:
        touching = f"WITH keys AS (SELECT value FROM json_each(?)), e(a, b) AS ({each.select}) "
        touching += f"SELECT * FROM e WHERE a IN keys OR b IN keys LIMIT {_DRAWN // 4}"
        for start, end in bank.query(touching, among(seeds)):
            edges.append({"kind": each.name, "start": f"{each.start} {start}", "end": f"{each.end} {end}"})
            wanted |= {(each.start, start), (each.end, end)}
    nodes = []
    for kind, table in NODES.items():
        key, label, *_ = table.properties
        select = (
            f"{table.select(key, label)} WHERE {table.properties[key]} IN (SELECT value FROM json_each(?))"
        )
        for name, text in bank.query(select, among(name for its, name in wanted if its == kind)):
            nodes.append({"id": f"{kind} {name}", "kind": kind, "label": text[:_LABEL]})
    return {"nodes": nodes, "edges": edges}
