"""These verbs let another host's graph have one task run here. Each can be repeated."""

from typing import Annotated

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import GraphTask, TaskGraph
from zerotui.features.task_graphs.schema import RemoteTaskReport
from zerotui.features.task_graphs.service import GraphRunner
from zerotui.mux.folder_finder import FolderFinder
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Risk, verb

Ticket = Annotated[str, Arg("The other host's name for this attempt.")]


async def _graph_with(runner: GraphRunner, ticket: str) -> TaskGraph | None:
    return next((graph for graph in await runner.graphs.all() if graph.ticket == ticket), None)


@verb("task-take", Risk.RUNS, PEOPLE, section=None, recorded=False, repeatable=True)
async def take(
    folders: FolderFinder,
    runner: GraphRunner,
    caller: Caller,
    /,
    ticket: Ticket,
    name: Annotated[str, Arg("For the list of graphs.")],
    key: Annotated[str, Arg("The task's.")],
    prompt: Annotated[str, Arg("With the results that it follows on from.")],
    workspace: Annotated[str, Arg("Where it runs.")],
    agent: Annotated[str | None, Opt("As in a task file.")] = None,
    worktree: Annotated[str | None, Opt("As in a task file.")] = None,
    check: Annotated[str | None, Opt("As in a task file.")] = None,
    limit: Annotated[float | None, Opt("A task file's timeout.")] = None,
) -> None:
    """Start a task, unless its ticket is known."""
    with trio.CancelScope(shield=True):
        async with runner.ticket_lock:
            graph = await _graph_with(runner, ticket)
            if graph is None:
                task = GraphTask(key, prompt, agent=agent, worktree=worktree, check=check, timeout=limit)
                folder = folders.find(caller, workspace)
                graph = TaskGraph(name=name, folder=folder, tasks=[task], ticket=ticket)
                await runner.graphs.add(graph)
            if graph.state == "pending":
                try:
                    await runner.start(graph, caller.environment, [], retry=False)
                except ZerotuiError:
                    await runner.remove(graph)
                    raise


@verb("task-follow", Risk.READS, PEOPLE, section=None, recorded=False)
async def follow(
    runner: GraphRunner,
    /,
    ticket: Ticket,
    seen: Annotated[list[str] | None, Opt("A stage and a reason.")] = None,
) -> RemoteTaskReport:
    """Wait until a task has moved on from what was seen."""
    while graph := await _graph_with(runner, ticket):
        (task,) = graph.tasks
        if [task.stage, task.reason] != seen:
            return {
                "stage": task.stage,
                "reason": task.reason,
                "pane": task.pane,
                "pane_name": task.pane_name,
                "folder": task.folder,
                "seconds": task.seconds,
                "reply": task.reply,
                "is_limited": task.is_limited,
            }
        await runner.changed.wait()
    raise ZerotuiError("Its task has been removed there.")


@verb("task-drop", Risk.WRITES, PEOPLE, section=None, recorded=False, repeatable=True)
async def drop(runner: GraphRunner, /, ticket: Ticket) -> None:
    """Forget a task whose outcome the other host has stored, or whose graph it has removed."""
    async with runner.ticket_lock:
        if graph := await _graph_with(runner, ticket):
            await runner.remove(graph)
