"""This is the server's end of the graph's worker."""

from contextlib import suppress
from functools import partial

import psutil
import trio

from zerotui.errors import UsageError
from zerotui.features.memory.cypher_graph import query_guard
from zerotui.features.memory.cypher_graph.graph_model import RUN_QUERY, QueryRequest
from zerotui.features.memory.schema import QueryResult
from zerotui.platform import pip_extras
from zerotui.platform.paths import Paths
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

_WORKER = "zerotui.features.memory.cypher_graph.worker"
_MOST_GB = 2
_IDLE_SECONDS = 120


class GraphClient:
    """The graph's client sends Cypher to the worker, within a limit on the worker's memory."""

    def __init__(self, paths: Paths, supervisor: Supervisor) -> None:
        self.revision = 0  # the graph is built anew when this has moved
        self._path = str(paths.memory)
        self._supervisor = supervisor
        self._worker = Worker("the graph", _WORKER, supervisor, lambda: _IDLE_SECONDS)

    async def ask(self, query: str) -> QueryResult:
        request = QueryRequest(path=self._path, revision=self.revision, query=query_guard.checked(query))
        await trio.to_thread.run_sync(pip_extras.require, "graph")
        with trio.CancelScope() as asking:
            guard = self._supervisor.start("graph", partial(self._limit_memory, asking), restart=False)
            try:
                return await self._worker.run(RUN_QUERY, request)
            finally:
                guard.scope.cancel()
        raise UsageError(f"The query needs more than {_MOST_GB} GB of memory. Narrow it.")

    async def _limit_memory(self, asking: trio.CancelScope) -> None:
        """Kill the worker if it grows too large.

        Some functions, such as range, heed neither ladybug's limit on memory nor its timeout.
        """
        with suppress(psutil.Error):
            while not (pid := self._worker.pid) or psutil.Process(pid).memory_info().rss < _MOST_GB << 30:  # noqa: ASYNC110
                await trio.sleep(0.1)
            psutil.Process(pid).kill()
            asking.cancel()
