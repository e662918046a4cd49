"""This module keeps each failed graph in the inbox."""

from dataclasses import dataclass, field

from zerotui.agents.inbox import Inbox
from zerotui.features.task_graphs.graph import TaskGraph
from zerotui.mux.service import Mux
from zerotui.protocol.wire import InboxItem
from zerotui.runtime.record_table import RecordTable
from zerotui.text.strings import abridge, listing

_SHOWN = 4000


@dataclass(eq=False)
class FailureNotices:
    """A failed graph stays in the inbox until it is dismissed, retried or removed."""

    _graphs: RecordTable[TaskGraph]
    _inbox: Inbox
    _mux: Mux
    _failed: dict[str, TaskGraph] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._inbox.notice_sources.append(self)

    def follow(self, graph: TaskGraph) -> None:
        """Put a graph in the inbox or take it out, as its ``failed_at`` says."""
        if graph.failed_at and graph.id not in self._failed:
            self._failed[graph.id] = graph
            self._mux.changed.fire()
        elif not graph.failed_at and graph.id in self._failed:
            del self._failed[graph.id]
            self._mux.changed.fire()

    def items(self) -> list[InboxItem]:
        return [self._item(graph) for graph in self._failed.values()]

    async def dismiss(self, item: str) -> None:
        graph = self._failed[item]
        graph.failed_at = None
        self.follow(graph)
        await self._graphs.save(graph)

    def _item(self, graph: TaskGraph) -> InboxItem:
        failed = [task for task in graph.tasks if task.stage == "failed"]
        reasons = abridge("\n".join(f"{task.key}: {task.reason}" for task in failed), _SHOWN)
        workspace = self._mux.tree.workspace_around(graph.folder)
        return InboxItem(
            id=graph.id,
            kind="error",
            pane=None,
            name=graph.name,
            since=graph.failed_at or 0,
            workspace=workspace.name if workspace else None,
            summary=f"the graph has failed at {listing([task.key for task in failed])}",
            question=f"{reasons}\n`zerotui orchestrate run {graph.id} --retry` sends that again.",
            options=[],
            approves_at=None,
        )
