"""These classes hold a task graph, and work out what follows from its tasks' stages."""

import time
from dataclasses import dataclass, field
from typing import ClassVar

from zerotui.features.task_graphs.schema import TaskStage
from zerotui.runtime.record_table import Record
from zerotui.text.strings import abridge, without_mentions

MAX_REPLY = 50_000
MAX_PASSED_ON = 200_000  # characters of replies in one prompt

UNDER_WAY = ("queued", "sending", "running", "checking")


@dataclass(frozen=True)
class RemoteAssignment:
    """An assignment says where on another host a task runs, and under which ticket."""

    host: str
    ticket: str
    workspace: str
    agent: str


@dataclass(eq=False)
class GraphTask:
    """A task is one prompt of a graph, with how far it has come."""

    key: str
    prompt: str
    deps: list[str] = field(default_factory=list)
    agent: str | list[str] | None = None  # a list is in order of preference
    worktree: str | None = None  # its branch. Empty until a name has been chosen
    check: str | None = None
    timeout: float | None = None
    stage: TaskStage = "pending"
    pane: str | None = None
    pane_name: str = ""
    pid: int = 0  # of the agent that it went to
    folder: str = ""
    started: float | None = None
    finished: float | None = None
    blocked_at: float | None = None
    blocked_seconds: float = 0
    is_limited: bool = False  # what it waits for is a limit, and no person
    has_moved: bool = False  # to another agent, which it does once
    reply: str | None = None
    reason: str = ""  # why it waits, has failed or was skipped
    errand: RemoteAssignment | None = None  # where it runs, if on another host. It is stored by this name

    @property
    def state(self) -> str:
        """Return the stage as people see it."""
        if self.stage not in ("queued", "sending", "running"):
            return self.stage
        if not self.reason:
            return "running"
        if self.is_limited:
            return "limited"
        # On another host, it may have yet to find an agent.
        return "pending" if self.errand and self.started is None else "blocked"

    @property
    def agents(self) -> list[str]:
        return [self.agent] if isinstance(self.agent, str) else self.agent or []

    @property
    def seconds(self) -> float | None:
        """Return how long it has run since it went in, or ran until it ended."""
        return (self.finished or time.time()) - self.started if self.started else None

    def move_to(self, stage: TaskStage, reason: str = "") -> None:
        self.stage = stage
        self.reason = reason

    def queue_for(self, pane: str, name: str, assignment: RemoteAssignment | None = None) -> None:
        self.move_to("queued")
        self.pane = pane
        self.pane_name = name
        self.errand = assignment

    def reset(self) -> None:
        self.move_to("pending")
        self.pane_name = ""
        self.blocked_seconds = 0
        self.is_limited = self.has_moved = False
        self.pane = self.started = self.finished = self.blocked_at = self.reply = self.errand = None


@dataclass(eq=False, kw_only=True)
class TaskGraph(Record):
    """A task graph is a stored list of tasks that depend on each other."""

    table: ClassVar[str] = "graphs"
    name: str
    folder: str
    tasks: list[GraphTask]  # each after those that it depends on
    pool: list[str] = field(default_factory=list)  # who takes the tasks that name no agent
    is_running: bool = False
    ticket: str = ""  # if it is one task of another host's graph
    variables: str = ""  # the names in the environment that it was started with
    failed_at: float | None = None  # while its failure is in the inbox

    @property
    def state(self) -> str:
        stages = {task.stage for task in self.tasks}
        if stages <= {"done", "failed", "skipped"}:
            return "done" if stages == {"done"} else "failed"
        if self.is_running:
            return "running"
        if stages == {"pending"}:
            return "pending"
        return "stopping" if self.under_way() else "stopped"

    def under_way(self) -> list[GraphTask]:
        return [task for task in self.tasks if task.stage in UNDER_WAY]

    def ready(self) -> list[GraphTask]:
        done = {task.key for task in self.tasks if task.stage == "done"}
        return [task for task in self.tasks if task.stage == "pending" and done.issuperset(task.deps)]

    def skip_after_failures(self) -> list[GraphTask]:
        """Skip what depends on a failure, however distantly, and return those tasks."""
        causes = {}
        skipped = []
        for task in self.tasks:
            if task.stage == "failed":
                causes[task.key] = task.key
            elif cause := next((causes[key] for key in task.deps if key in causes), None):
                causes[task.key] = cause
                if task.stage == "pending":
                    task.move_to("skipped", f"it depends on {cause}, which failed")
                    skipped.append(task)
        return skipped

    def tag_of(self, task: GraphTask) -> str:
        """Return the tag by which a task's message and turn are found again."""
        return f"{self.id}/{task.key}"

    def message_for(self, task: GraphTask) -> str:
        """Return the prompt as it is, after the replies to the tasks that it depends on."""
        earlier = [each for each in self.tasks if each.key in task.deps]
        if not earlier:
            return task.prompt
        parts = ["Your task follows on from others. These are their results."]
        for each in earlier:
            reply = abridge(each.reply or "", MAX_PASSED_ON // len(earlier)).replace("</result", "</ result")
            reply = without_mentions(reply)
            where = f", done in {each.folder}" if each.folder != task.folder else ""
            parts.append(f"<result of {each.key}{where}>\n{reply}\n</result>")
        return "\n\n".join([*parts, f"Your task:\n{task.prompt}"])
