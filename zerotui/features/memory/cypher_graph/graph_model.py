"""This defines memory's graph, by a query of ``memory.db`` for each kind of node and edge.

Nothing else defines it.
"""

from dataclasses import dataclass
from typing import TypedDict

from zerotui.features.memory.schema import GraphDrawing, QueryResult
from zerotui.features.memory.storage.rows import Cycle, CyclePhase, Memory, MemoryDbRow, MemoryTurn, Rationale
from zerotui.features.memory.storage.transaction import IN_LIST, Transaction
from zerotui.runtime.worker_operations import Operation

_DRAWN = 120  # nodes, roughly
_LABEL = 60  # characters
_NUMERIC_TYPES = {"uses": "INT64", "sections": "INT64", "decay": "DOUBLE", "quality": "DOUBLE"}


class QueryRequest(TypedDict):
    """This asks the graph's worker to run a query on the database at a path."""

    path: str
    revision: int  # the graph is built anew when this has moved
    query: str


RUN_QUERY = Operation[QueryRequest, None, QueryResult]("query")


def _time(column: str) -> str:
    return f"coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', {column}, 'unixepoch'), '')"


@dataclass(frozen=True)
class NodeTable:
    """This is one kind of node: the rows that it comes from, and its properties."""

    source: str
    properties: dict[str, str]  # each one's SQL. The first is the key, and the second what a drawing shows

    @property
    def columns(self) -> str:
        """Return the columns, as Cypher declares them."""
        typed = (f"`{name}` {_NUMERIC_TYPES.get(name, 'STRING')}" for name in self.properties)
        return f"{', '.join(typed)}, PRIMARY KEY({next(iter(self.properties))})"

    def select(self, *names: str) -> str:
        columns = (self.properties[name] for name in names or self.properties)
        return f"SELECT {', '.join(columns)} FROM {self.source}"


def _columns(*names: str) -> dict[str, str]:
    """Return properties that are the columns of the same names."""
    return {name: name for name in names}


def _rows(row_type: type[MemoryDbRow], **properties: str) -> NodeTable:
    """Return the nodes that are a table's rows. Their key is the row's ``id``."""
    return NodeTable(row_type.table, {"id": f"'{row_type.letter}' || number", **properties})


NODES = {
    "Memory": _rows(
        Memory,
        title="iif(title = '', substr(body, 1, 80), title)",
        text="body",
        kind="type",
        keywords="tags",
        created=_time("created"),
        **_columns("evidence", "status", "scope", "confidence", "source", "uses", "decay"),
    ),
    "Turn": _rows(
        MemoryTurn, **_columns("asked", "host", "scope", "outcome", "quality"), at=_time("started")
    ),
    "Path": NodeTable("(SELECT DISTINCT path FROM paths)", {"path": "path", "name": "path"}),
    "Rationale": _rows(Rationale, **_columns("choice", "question", "basis"), at=_time("time")),
    "Cycle": _rows(
        Cycle,
        title="(SELECT note FROM phases WHERE cycle = cycles.number AND step = 'plan')",
        **_columns("scope", "expected", "verdict"),
        status="iif(closed IS NULL, 'open', 'closed')",
        closed=_time("closed"),
    ),
    "Phase": _rows(CyclePhase, kind="step", note="note", created=_time("time")),
    "Doc": NodeTable(
        "(SELECT scope, source, digest, count(*) AS parts FROM notes WHERE kind = 'section' GROUP BY 1, 2)",
        {"id": "scope || ' ' || source", "path": "source", "hash": "digest", "sections": "parts"},
    ),
    "Section": NodeTable(
        "(SELECT * FROM notes WHERE kind = 'section')",
        {"id": "'n' || number", "title": "title", "text": "body"},
    ),
}

# For each kind of edge, as (start, name, end), the query that gives the keys of its two ends.
EDGES = {
    ("Turn", "LEARNED", "Memory"): "SELECT 't' || turn, 'k' || number FROM memories WHERE turn NOT NULL",
    ("Turn", "RECALLED", "Memory"): "SELECT 't' || turn, 'k' || memory FROM recalls",
    ("Turn", "CHANGED", "Path"): "SELECT 't' || turn, path FROM paths",
    ("Turn", "CREDITED", "Memory"): "SELECT 't' || turn, 'k' || memory FROM credits",
    ("Memory", "HELPED", "Turn"): """SELECT 'k' || memory, 't' || turn
        FROM credits JOIN turns ON turn = number WHERE outcome = 'success' """,
    ("Memory", "ABOUT", "Path"): "SELECT 'k' || number, path FROM memories JOIN paths USING (turn)",
    ("Memory", "JUSTIFIED_BY", "Rationale"): "SELECT 'k' || memory, 'w' || number FROM rationales",
    ("Doc", "INFORMS", "Section"): """SELECT scope || ' ' || source, 'n' || number
        FROM notes WHERE kind = 'section' """,
    ("Cycle", "HAS_PHASE", "Phase"): "SELECT 'y' || cycle, 'f' || number FROM phases",
    ("Cycle", "REINFORCES", "Cycle"): """SELECT 'y' || number, 'y' || follows
        FROM cycles WHERE follows NOT NULL""",
    ("Cycle", "NEXT_CYCLE", "Cycle"): """SELECT * FROM (SELECT 'y' || number, 'y' || lead(number)
        OVER (PARTITION BY scope ORDER BY number) AS later FROM cycles) WHERE later NOT NULL""",
    ("Cycle", "TAUGHT", "Memory"): "SELECT 'y' || cycle, 'k' || number FROM memories WHERE cycle NOT NULL",
    ("Cycle", "BUILT_ON", "Memory"): """SELECT 'y' || cycles.number, value
        FROM cycles, json_each('["' || replace(built_on, ' ', '","') || '"]')
        JOIN memories ON memories.number = CAST(substr(value, 2) AS INTEGER)""",
    ("Turn", "RAN_IN", "Phase"): """SELECT 't' || turns.number, 'f' || max(phases.number)
        FROM cycles JOIN turns USING (scope) JOIN phases ON cycle = cycles.number AND time <= started
        WHERE started < coalesce(closed, 1e18) GROUP BY turns.number""",
}


def drawing(db: Transaction) -> GraphDrawing:
    """Return the latest memories, cycles and turns, with their neighbours, and the graph's schema."""
    schema = [f"{name}({', '.join(nodes.properties)})" for name, nodes in NODES.items()]
    schema += [f"({start})-[:{name}]->({end})" for start, name, end in EDGES]
    drawn = GraphDrawing(nodes=[], edges=[], schema=schema)
    wanted = set[tuple[str, str]]()
    for kind in ("Memory", "Cycle", "Turn"):
        latest = db.column(f"{NODES[kind].select('id')} ORDER BY number DESC LIMIT {_DRAWN // 6}")
        wanted |= {(kind, key) for key in latest}
    seeds = [key for _, key in wanted]
    for (start, name, end), select in EDGES.items():
        touching = f"WITH keys AS (SELECT value FROM json_each(?)), e(a, b) AS ({select}) "
        touching += f"SELECT * FROM e WHERE a IN keys OR b IN keys LIMIT {_DRAWN // 4}"
        for a, b in db.query(touching, seeds):
            drawn["edges"].append({"kind": name, "start": f"{start} {a}", "end": f"{end} {b}"})
            wanted |= {(start, a), (end, b)}
    for kind, table in NODES.items():
        key, label, *_ = table.properties
        select = f"{table.select(key, label)} WHERE {table.properties[key]} {IN_LIST}"
        for name, text in db.query(select, [name for its, name in wanted if its == kind]):
            drawn["nodes"].append({"id": f"{kind} {name}", "kind": kind, "label": text[:_LABEL]})
    return drawn
