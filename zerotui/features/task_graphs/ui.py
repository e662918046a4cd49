"""This module holds the screens of task graphs, and the notice of one that has ended."""

from functools import partial

from textual.content import Content

from zerotui.diagrams.schema import GraphPicture
from zerotui.features.task_graphs import schema
from zerotui.features.task_graphs.schema import GraphChanged, GraphRow, TaskRow
from zerotui.protocol.events import Event
from zerotui.text.strings import duration, one_line, shorten, without_controls
from zerotui.ui.context import UiContext
from zerotui.ui.pane_labels import LOOKS, short_path
from zerotui.ui.screens.path_prompts import PathPrompt
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label

_LOOKS = {
    "pending": ("○", "$muted"),
    "running": ("◐", "$primary"),
    "blocked": ("▲", "bold $warning"),
    "limited": LOOKS["limited"],
    "checking": ("◑", "$primary"),
    "done": ("✓", "$success"),
    "failed": ("✗", "$error"),
    "skipped": ("−", "$muted"),
    "stopping": ("◐", "$warning"),
    "stopped": ("▷", "$warning"),
}


def _graph_row(graph: GraphRow) -> Row[GraphRow]:
    state = state_label(graph["state"], _LOOKS)
    done = f"{graph['done']}/{graph['total']}"
    return Row(graph["id"], (graph["id"], graph["name"], state, done, short_path(graph["folder"])), graph)


def _task_row(task: TaskRow) -> Row[TaskRow]:
    cells = (
        Content.styled(task["key"], "bold"),
        state_label(task["state"], _LOOKS),
        one_line(schema.agent_label(task)),
        "" if task["seconds"] is None else duration(task["seconds"]),
        Content.styled(one_line(task["reason"] or task["reply"] or "", 200), "$muted"),
    )
    return Row(task["key"], cells, task)


def announce_end(ui: UiContext, event: GraphChanged, host: str | None) -> None:
    if not event.task and event.state in ("done", "failed"):
        text = f"The task graph {event.graph} has ended."
        ui.announce(f"{event.name}: {event.state}", text, "graphs", host)


class GraphList(TableScreen[GraphRow]):
    """The graph list shows the task graphs, newest first, and makes one from a file."""

    follows = (GraphChanged,)
    columns = ("id", "name", "state", "done ", "folder")
    when_empty = (
        "No task graph yet. Press n to read one from a JSON or TOML file such as\n"
        '{"tasks": [{"key": "api", "prompt": "…"}, {"key": "test", "prompt": "…", "deps": ["api"]}]}'
    )
    heading = "Task graphs"

    async def load(self) -> list[Row[GraphRow]]:
        return [_graph_row(graph) for graph in reversed(await self.call(schema.LIST_GRAPHS))]

    def offers(self, row: Row[GraphRow] | None) -> list[KeyOffer]:
        new = KeyOffer("n", "new from a file", self._new)
        if row is None:
            return [new]
        effect = "Its tasks and replies are forgotten. Its agents and worktrees stay."
        remove = partial(self.remove_if_sure, row.data["name"], effect, schema.REMOVE_GRAPH, row.id)
        show = partial(self._show, row.id)
        return [KeyOffer("enter", "open", show), new, KeyOffer("x d", "remove", remove)]

    async def _show(self, name: str) -> None:
        await GraphView(self.ui, name).open()

    async def _new(self) -> None:
        workspace = self.ui.scene.workspace
        made: list[GraphRow] = []

        async def create(file: str) -> None:
            made.append(await self.call(schema.CREATE_GRAPH, file=file))

        start = short_path(workspace["folder"], self.host) + "/" if workspace else ""
        if await self.jobs.ask_until_done(partial(PathPrompt, self.ui, "A task file"), start, create):
            await self._show(made[0]["id"])


class GraphView(TableScreen[TaskRow]):
    """A graph view draws one task graph above its tasks, and follows it as it runs."""

    follows = (GraphChanged,)
    columns = ("task", "state", "agent", "time ", "")

    def __init__(self, ui: UiContext, name: str) -> None:
        super().__init__(ui, "Task graph")
        self._name_asked = name
        self._graph: schema.GraphStatus  # loaded before it opens
        self._picture: GraphPicture | None = None

    def on_mount(self) -> None:
        self.jobs.run(self._fetch_picture, holds_input=False)
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        if self._graph["state"] in ("running", "stopping"):
            self.reload_soon()

    def hear(self, event: Event) -> bool:
        if isinstance(event, GraphChanged) and event.state == "removed" and self.is_active:
            prefix = f"{self.host}:"
            if event.graph.removeprefix(prefix) == self._graph["id"].removeprefix(prefix):
                self.finish(None)
        return super().hear(event)

    async def _fetch_picture(self) -> None:
        self._picture = await self.call(schema.GRAPH_PICTURE, name=self._name_asked)
        self.lay_out()

    async def load(self) -> list[Row[TaskRow]]:
        self._graph = await self.call(schema.GRAPH_STATUS, name=self._name_asked, brief=True)
        return [_task_row(task) for task in self._graph["tasks"]]

    def above(self, row: Row[TaskRow] | None, width: int, rows: int) -> list[Content]:
        graph = self._graph
        progress = (f"  {graph['done']} of {graph['total']} done", "$muted")
        drawing = self._drawing(self._picture, row, width, rows - 1) if self._picture and row else []
        state = state_label(graph["state"], _LOOKS)
        return [Content.assemble((graph["name"], "bold"), "  ", state, progress), *drawing]

    def _drawing(self, picture: GraphPicture, chosen: Row[TaskRow], width: int, rows: int) -> list[Content]:
        """Draw as much of the picture as fits around the chosen task."""
        y, x, cells = picture["labels"].get(chosen.id, (0, 0, 0))
        top = max(min(y - rows // 2, len(picture["lines"]) - rows), 0)
        left = max(min(x + cells // 2 - width // 2, max(map(len, picture["lines"])) - width), 0)
        states = {row.id: row.data["state"] for row in self.rows}
        lines = []
        for number, text in list(enumerate(picture["lines"]))[top : top + max(rows, 0)]:
            line = Content("")
            end = left
            for key, (y, x, cells) in sorted(picture["labels"].items(), key=lambda each: each[1]):
                if y == number and x >= left:
                    glyph, style = _LOOKS[states[key]]
                    style += " reverse" if key == chosen.id else ""
                    label = Content.styled(shorten(f"{glyph} {key}", cells), style)
                    line = Content.assemble(line, (text[end:x], "$muted"), label.truncate(cells, pad=True))
                    end = x + cells
            lines.append(line + Content.styled(text[end:], "$muted"))
        return lines

    def detail(self, row: Row[TaskRow]) -> Content:
        task = row.data
        facts = {"why": task["reason"], "reply": task["reply"], "prompt": task["prompt"]}
        facts |= {"check": task["check"], "after": ", ".join(task["deps"]), "worktree": task["worktree"]}
        return Content("\n").join(
            Content.assemble((f"{name} ", "$muted"), without_controls(text).expandtabs(4))
            for name, text in facts.items()
            if text
        )

    def offers(self, row: Row[TaskRow] | None) -> list[KeyOffer]:
        name, state = self._name_asked, self._graph["state"]
        run = partial(self.call, schema.RUN_GRAPH, name=name, detach=True)
        offers = []
        if state == "running":
            offers.append(KeyOffer("s", "stop", partial(self.call, schema.STOP_GRAPH, name=name)))
        elif state not in ("done", "failed"):
            offers.append(KeyOffer("r", "run", run))
        if any(each.data["state"] == "failed" for each in self.rows):
            offers.append(KeyOffer("R", "retry what failed", partial(run, retry=True)))
        if row and (pane := row.data["pane"]) and pane in self.ui.scene.panes:
            offers.append(KeyOffer("enter", "go to its agent", partial(self.leave_for, pane)))
        return offers
