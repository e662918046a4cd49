"""This worker holds the graph in ladybug, and builds it anew when ``memory.db`` has changed."""

import csv
import datetime  # noqa: F401 (ladybug imports these during a query, when no file can be opened)
import decimal  # noqa: F401
import itertools
import math
import re
import sys
import tempfile
import uuid  # noqa: F401
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw
import ladybug

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.memory.cypher_graph import graph_model
from zerotui.features.memory.schema import QueryResult
from zerotui.runtime import worker_main
from zerotui.text.strings import abridge

MAX_ROWS = 1000
SECONDS = 10
_MAX_CHARACTERS = 4 << 20
_POOL = 2 << 30
# No stored text has a control character, so none is taken for a null.
_CSV = "auto_detect = false, header = false, parallel = false, escape = '\"', null_strings = ['\x01']"

_INTERNAL = ("_ID", "_SRC", "_DST")
_LABEL_CALL = re.compile(r"LABEL\((\w+)\._ID,\[[\w,]*\]\)")  # how ladybug names such a column


@contextmanager
def _without_files() -> Iterator[None]:
    """Forbid opening any file, in case a query should ever get past the check of its Cypher."""
    if sys.platform == "win32":
        yield
    else:
        import resource

        usual = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        is_row = "_LABEL" in value  # a node or an edge, which has a null for each property of other kinds
        kept = (key for key in value if key not in _INTERNAL and not (is_row and value[key] is None))
        return {str(key): _as_json(value[key]) for key in kept}
    if isinstance(value, list):
        return list(map(_as_json, value))
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if value is None or isinstance(value, str | int) or is_finite else str(value)


class LadybugGraph:
    """This is a copy of ``memory.db`` as a graph, held in memory."""

    def __init__(self) -> None:
        self._revision: object = None
        self._connection: Any = None
        self._thread = ThreadPoolExecutor(1)

    def _copy(self, table: str, rows: Iterator[Any]) -> Generator[None, None, None]:
        """Load a table's rows at once, by a file.

        As parameters they take 20 kB each, and a second COPY can crash ladybug.
        """
        if (first := next(rows, None)) is None:
            return
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(itertools.chain([first], rows))
            self._connection.execute(f"COPY {table} FROM {path.as_posix()!r} ({_CSV})")
        yield

    def _build(self, path: str) -> Generator[None, None, None]:
        self._revision = self._connection = None
        database = ladybug.Database(
            ":memory:", buffer_pool_size=_POOL, max_num_threads=1, max_db_size=2 * _POOL
        )
        self._connection = ladybug.Connection(database)
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as source, source:
            for name, table in graph_model.NODES.items():
                self._connection.execute(f"CREATE NODE TABLE {name}({table.columns})")
                yield from self._copy(name, source.execute(table.select()))
            for (start, name, end), select in graph_model.EDGES.items():
                self._connection.execute(f"CREATE REL TABLE {name}(FROM {start} TO {end})")
                yield from self._copy(name, source.execute(select))
        self._connection.set_query_timeout(SECONDS * 1000)

    def _ask(self, query: str) -> QueryResult:
        self._connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            with _without_files():
                result = self._connection.execute(query)
                rows: list[list[object]] = []
                size = 0
                while result.has_next() and len(rows) < MAX_ROWS and size < _MAX_CHARACTERS:
                    rows.append(_as_json(result.get_next()))
                    size += len(str(rows[-1]))
                is_too_large = size > 2 * _MAX_CHARACTERS
                return {
                    "columns": [_LABEL_CALL.sub(r"label(\1)", name) for name in result.get_column_names()],
                    "rows": rows[:-1] if is_too_large else rows,
                    "truncated": result.has_next() or is_too_large,
                }
        except RuntimeError as error:
            if str(error).startswith("Interrupted"):
                raise UsageError(f"The query took more than {SECONDS} s. Narrow it.") from None
            raise UsageError(abridge(str(error), 1000)) from None
        finally:
            with suppress(RuntimeError):  # an error has ended it already
                self._connection.execute("ROLLBACK")

    def query(self, request: graph_model.QueryRequest) -> Generator[None, None, QueryResult]:
        if request["revision"] != self._revision:
            try:
                yield from self._build(request["path"])
            except (RuntimeError, OSError, apsw.Error) as error:
                raise ZerotuiError(f"The graph could not be built: {error}") from None
            self._revision = request["revision"]
        try:
            return (yield from worker_main.wait_for_future(self._thread.submit(self._ask, request["query"])))
        except GeneratorExit:
            self._connection.interrupt()
            self._thread.submit(int).result()  # wait until the query has stopped
            raise


if __name__ == "__main__":
    worker_main.serve(graph_model.RUN_QUERY.streamed_by(LadybugGraph().query))
