"""These verbs create, run, show and remove task graphs."""

import textwrap
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import trio

from zerotui.agents.verbs.messages import time_limit
from zerotui.diagrams.operations import DRAW_GRAPH
from zerotui.diagrams.schema import GraphPicture
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.task_graphs import schema, task_file
from zerotui.features.task_graphs.graph import GraphTask, TaskGraph
from zerotui.features.task_graphs.schema import GraphRow, GraphStatus, TaskRow, agent_label
from zerotui.features.task_graphs.service import GraphRunner
from zerotui.mux.folder_finder import FolderFinder, FolderOption
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, Timeout, verb
from zerotui.text.strings import abridge, duration, listing, one_line, shorten, table, without_controls

SECTION = "Workbench"

GraphId = Annotated[str, Arg("A graph's id or name.", Ref("ID"), complete="orchestrate ls")]

_MAX_DRAWN = 40
_BRIEF = 2000


def _describe_task(task: GraphTask) -> TaskRow:
    return {
        "key": task.key,
        "prompt": task.prompt,
        "deps": task.deps,
        "agent": task.agent,
        "worktree": task.worktree,
        "check": task.check,
        "timeout": task.timeout,
        "state": task.state,
        "reason": task.reason,
        "pane": task.pane,
        "pane_name": task.pane_name,
        "seconds": None if task.seconds is None else round(task.seconds, 1),
        "reply": task.reply,
    }


def _summary(graph: TaskGraph) -> GraphRow:
    return GraphRow(
        id=graph.id,
        name=graph.name,
        state=graph.state,
        folder=graph.folder,
        done=sum(task.stage == "done" for task in graph.tasks),
        total=len(graph.tasks),
    )


def _describe(graph: TaskGraph) -> GraphStatus:
    return {**_summary(graph), "tasks": [_describe_task(task) for task in graph.tasks]}


def _show(graph: GraphStatus) -> str:
    rows = [
        (
            task["key"],
            task["state"],
            agent_label(task),
            "" if task["seconds"] is None else duration(task["seconds"]),
            ", ".join(task["deps"]),
            task["reason"].partition("\n")[0] or shorten(one_line(task["reply"] or ""), 60),
        )
        for task in graph["tasks"]
    ]
    checks = []
    for task in graph["tasks"]:
        if task["check"] and task["state"] in ("pending", "failed"):
            text = without_controls("\n".join([task["check"], *task["reason"].split("\n")[1:]]))
            checks.append(f"The check of {task['key']}: " + textwrap.indent(text, "  ").lstrip())
    heading = f"{graph['id']} {graph['name']}: {graph['state']}, {graph['done']} of {graph['total']} done"
    return "\n".join([heading, table([("TASK", "STATE", "AGENT", "TIME", "AFTER", ""), *rows]), *checks])


@verb(schema.CREATE_GRAPH, Risk.WRITES, EVERYONE, section=SECTION, show=itemgetter("id"), result="own ids")
async def create(
    folders: FolderFinder,
    runner: GraphRunner,
    caller: Caller,
    /,
    file: Annotated[str, Arg("The tasks, in JSON or TOML.", Ref("FILE"))],
    folder: FolderOption = None,
) -> GraphStatus:
    """Read a task graph, and print its id. Nothing runs yet."""
    place = folders.find(caller, folder)
    name, tasks = await trio.to_thread.run_sync(task_file.read, Path(caller.path(file)))
    graph = TaskGraph(name=name, folder=place, tasks=tasks)
    await runner.graphs.add(graph)
    return _describe(graph)


def _failure(graph: GraphStatus) -> ZerotuiError | None:
    if graph["state"] == "failed":
        failed = listing([task["key"] for task in graph["tasks"] if task["state"] == "failed"], 10)
        return ZerotuiError(
            f"Failed: {failed}. `zerotui orchestrate run {graph['id']} --retry` sends that again."
        )
    if graph["state"] == "stopped":
        return RefusedError(f"It was stopped. `zerotui orchestrate run {graph['id']}` carries on.")
    return None


@verb(schema.RUN_GRAPH, Risk.RUNS, PEOPLE, section=SECTION, show=_show, shortfall=_failure, result="own ids")
async def run(
    runner: GraphRunner,
    caller: Caller,
    progress: Progress,
    /,
    name: GraphId,
    agent: Annotated[
        list[str] | None, Opt("A pane or a CLI for the tasks that name none. It can be repeated.", "AGENT")
    ] = None,
    retry: Annotated[bool, Opt("Send the failed tasks again, and then the skipped ones.")] = False,
    detach: Annotated[bool, Opt("Return as soon as it has started.")] = False,
    timeout: Timeout = None,
) -> GraphStatus:
    """Hand ready tasks to idle agents, and wait until all have ended. It runs on if you leave."""
    graph = await runner.graphs.find(name)
    told = {task: (task.state, "") for task in graph.tasks}
    await runner.start(graph, caller.environment, agent or [], retry=retry)
    remedy = "It runs on; `zerotui orchestrate stop` stops it."
    with time_limit(timeout, lambda: f"waiting for {graph.id}. {remedy}"):
        while not detach:
            for task in graph.tasks:
                reason = task.reason.partition("\n")[0]
                if told[task] != (task.state, reason):
                    told[task] = task.state, reason
                    state = f"running on {task.pane_name}" if task.state == "running" else task.state
                    progress.tell(": ".join(filter(None, (task.key, state, reason))))
            if not runner.is_active(graph):
                await runner.graphs.find(graph.id)  # which it may no longer be
                break
            await runner.changed.wait()
    return _describe(graph)


@verb(schema.GRAPH_STATUS, Risk.READS, EVERYONE, section=SECTION, show=_show, result="own ids")
async def status(
    runner: GraphRunner,
    /,
    name: GraphId,
    brief: Annotated[bool, Opt("In the JSON, shorten long texts.")] = False,
) -> GraphStatus:
    """Show each task's state. The JSON has the prompts and replies."""
    graph = _describe(await runner.graphs.find(name))
    if brief:
        for task in graph["tasks"]:
            task["prompt"] = abridge(task["prompt"], _BRIEF)
            task["reply"] = task["reply"] and abridge(task["reply"], _BRIEF)
    return graph


def _show_list(graphs: list[GraphRow]) -> str:
    rows = [(g["id"], g["name"], g["state"], f"{g['done']}/{g['total']}", g["folder"]) for g in graphs]
    return table([("ID", "NAME", "STATE", "DONE", "FOLDER"), *rows])


@verb(schema.LIST_GRAPHS, Risk.READS, EVERYONE, section=SECTION, show=_show_list, result="own ids")
async def ls(runner: GraphRunner, /) -> list[GraphRow]:
    """List the task graphs."""
    return [_summary(graph) for graph in await runner.graphs.all()]


@verb(schema.STOP_GRAPH, Risk.WRITES, PEOPLE, section=SECTION, result="own ids")
async def stop(runner: GraphRunner, /, name: GraphId) -> GraphRow:
    """Hand out no more tasks. Those under way finish, and `run` carries on."""
    graph = await runner.graphs.find(name)
    await runner.stop_graph(graph)
    return _summary(graph)


@verb(schema.REMOVE_GRAPH, Risk.WRITES, PEOPLE, section=SECTION, result="own ids")
async def remove(runner: GraphRunner, /, name: GraphId) -> GraphRow:
    """Forget a graph and its replies. Its agents and worktrees stay."""
    graph = await runner.graphs.find(name)
    await runner.remove(graph)
    return _summary(graph)


@verb(schema.GRAPH_PICTURE, Risk.READS, EVERYONE, section=None)
async def picture(runner: GraphRunner, /, name: GraphId) -> GraphPicture | None:
    """Draw a graph, as `lines` and each task's `labels`: row, column and width. Null if it is too large."""
    tasks = (await runner.graphs.find(name)).tasks
    if len(tasks) > _MAX_DRAWN:
        return None
    return await runner.drawings.draw(DRAW_GRAPH, {task.key: task.deps for task in tasks})
