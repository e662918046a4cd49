"""These are the results, calls and events of the task graph verbs."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from zerotui.diagrams.schema import GraphPicture
from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent

# Each is stored before what it names begins. From "sending" on, a task is never sent again by itself.
TaskStage = Literal["pending", "queued", "sending", "running", "checking", "done", "failed", "skipped"]


class GraphChanged(UiEvent):
    """A graph, or one of its tasks, has a new state."""

    graph: str
    name: str
    task: str  # empty if it is the graph's own state
    state: str


class TaskRow(TypedDict):
    """A row gives a task as its file declares it, and how it stands."""

    key: str
    prompt: str
    deps: list[str]
    agent: str | list[str] | None
    worktree: str | None
    check: str | None
    timeout: float | None
    state: str
    reason: str
    pane: str | None
    pane_name: str
    seconds: float | None
    reply: str | None


def agent_label(task: TaskRow) -> str:
    """Name the agent that has a task, or else those that may get it."""
    named = task["agent"] or ""
    return task["pane_name"] or (named if isinstance(named, str) else " or ".join(named))


class GraphRow(TypedDict):
    """A row sums up one graph."""

    id: str
    name: str
    state: str
    folder: str
    done: int
    total: int


class GraphStatus(GraphRow):
    """A status is a graph's row with all its tasks."""

    tasks: list[TaskRow]


class RemoteTaskReport(TypedDict):
    """A report says how a task stands on the host that runs it."""

    stage: TaskStage
    reason: str
    pane: str | None
    pane_name: str
    folder: str
    seconds: float | None  # since it went in. Two hosts' clocks may differ
    reply: str | None
    is_limited: NotRequired[bool]  # an older host does not say


CREATE_GRAPH = Call[GraphStatus]("orchestrate create")
RUN_GRAPH = Call[GraphStatus]("orchestrate run")
GRAPH_STATUS = Call[GraphStatus]("orchestrate status")
LIST_GRAPHS = Call[list[GraphRow]]("orchestrate ls")
STOP_GRAPH = Call[GraphRow]("orchestrate stop")
REMOVE_GRAPH = Call[GraphRow]("orchestrate rm")
GRAPH_PICTURE = Call[GraphPicture | None]("orchestrate-picture")
