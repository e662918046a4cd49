"""This module holds the memory screen, the lesson editor, and memory's keys in the inbox."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, TextArea

from zerotui.features.memory import schema
from zerotui.features.memory.schema import MemoryData
from zerotui.protocol.wire import InboxItem, host_of
from zerotui.text.strings import count, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.inbox import InboxKey
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label
from zerotui.ui.widgets.dialogs import Dialog, InputDialog, form_footnote

_LINES = {"when": "when it applies", "tags": "tags, apart by commas", "title": "title"}
_LOOKS = {"active": ("○", ""), "verified": ("✓", "$success"), "candidate": ("◆", "$primary")}
_LISTED = 2000

Fields = dict[str, str]


class LessonEditor(Dialog[Fields]):
    """The lesson editor is a form for a lesson's body, occasion, tags and title."""

    CSS_PATH = "ui.tcss"
    AUTO_FOCUS = "TextArea"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", priority=True),
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
    ]

    def __init__(self, title: str, fields: Fields, doing: str, *, problem: str) -> None:
        super().__init__(title)
        self._area = TextArea(fields["body"], compact=True, highlight_cursor_line=False)
        self._inputs = {
            name: Input(fields[name], placeholder=about, compact=True, select_on_focus=False)
            for name, about in _LINES.items()
        }
        self._area.cursor_blink = False
        for widget in self._inputs.values():
            widget.cursor_blink = False
        self._footnote = form_footnote(problem, f"enter {doing} · tab next field · esc cancels")

    def compose_body(self) -> ComposeResult:
        yield self._area
        yield from self._inputs.values()
        yield self._footnote

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)

    def action_save(self) -> None:
        self.finish({"body": self._area.text, **{name: field.value for name, field in self._inputs.items()}})


async def _edit(
    ui: UiContext, title: str, memory: MemoryData | None, doing: str, save: Callable[..., Awaitable[object]]
) -> None:
    fields = {
        "body": memory["body"] if memory else "",
        "when": memory["when_to_apply"] if memory else "",
        "tags": ", ".join(memory["tags"]) if memory else "",
        "title": memory["own_title"] if memory else "",
    }
    await ui.jobs.ask_until_done(partial(LessonEditor, title), fields, lambda typed: save(**typed), doing)


def inbox_keys(ui: UiContext, item: InboxItem) -> list[InboxKey]:
    keys = []
    review = item["id"]
    if item.get("review", "label") != "label":
        keys.append(InboxKey("e", "edit", partial(_edit_proposal, ui, review)))
    if item.get("review") == "conflict":
        approve = partial(ui.call, schema.APPROVE_REVIEW, review=review, expect=item["question"])
        keys.append(InboxKey("b", "keep both", partial(approve, keep_both=True), is_answer=True))
    return keys


async def _edit_proposal(ui: UiContext, review: str) -> None:
    """Edit a lesson from the inbox, where it then waits for its yes."""
    host = host_of(review)
    for each in await ui.call_on(host, schema.LIST_REVIEWS):
        if each["id"] == review.rpartition(":")[2]:
            save = partial(ui.call_on, host, schema.EDIT_MEMORY, memory=each["memory_id"])
            await _edit(ui, f"Edit {each['memory_id']}", each["memory"], "saves", save)


class MemoryList(TableScreen[MemoryData]):
    """The memory list shows what is remembered, and searches, edits and retires it."""

    tabs = ("This project", "Everything")
    columns = ("id", "status", "type", "uses ", "lesson")
    follows = (schema.ReviewOpened,)
    when_empty = (
        "Nothing is remembered here yet. Press n to add a fact. What agents propose comes to the inbox."
    )

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui, "Memory")
        self._words = ""
        self._folder = ui.scene.workspace["folder"] if ui.scene.workspace else "."

    async def load(self) -> list[Row[MemoryData]]:
        found: Sequence[MemoryData | schema.NoteMatch]
        if self._words:
            found = await self.call(schema.SEARCH_MEMORY, words=[self._words], folder=self._folder, limit=100)
        else:
            found = await self.call(
                schema.LIST_MEMORIES, everything=bool(self.tab), folder=self._folder, limit=_LISTED
            )
        return [Row(each["id"], self._cells(each), each) for each in found if "memory_id" in each]

    def _cells(self, memory: MemoryData) -> list[Content | str]:
        status = state_label(memory["status"], _LOOKS)
        lesson = memory["own_title"] or memory["body"]
        return [memory["id"], status, memory["type"], str(memory["use_count"]), one_line(lesson)]

    def above(self, row: Row[MemoryData] | None, width: int, rows: int) -> list[Content]:
        results = f"{count(len(self.rows), 'result')} for {one_line(self._words)}"
        return [Content.styled(results, "$muted")] if self._words else []

    def detail(self, row: Row[MemoryData]) -> Content:
        each = row.data
        scope = short_path(each["scope"].removeprefix("project:"))
        facts = scope, each["evidence_level"], f"from {each['source']}", ", ".join(each["tags"])
        why = cast(schema.MemoryMatch, each).get("why")  # only a search gives it
        lines = [
            Content(each["body"].expandtabs(4)),
            Content(f"When: {each['when_to_apply']}" if each["when_to_apply"] else ""),
            Content.styled(one_line(" · ".join(filter(None, (*facts, why)))), "$muted"),
        ]
        return Content("\n").join(filter(None, lines))

    def offers(self, row: Row[MemoryData] | None) -> list[KeyOffer]:
        add = partial(self.call, schema.ADD_MEMORY, scope=f"project:{self._folder}")
        offers = [
            KeyOffer("n", "new", partial(_edit, self.ui, "A new fact", None, "adds", add)),
            KeyOffer("/ slash", "search", self._search),
        ]
        if row:
            save = partial(self.call, schema.EDIT_MEMORY, memory=row.id)
            edit = partial(_edit, self.ui, f"Edit {row.id}", row.data, "saves", save)
            offers.append(KeyOffer("e enter", "edit", edit))
            if row.data["status"] in ("active", "verified"):
                offers.append(KeyOffer("x d", "retire", partial(self._retire, row.id)))
            elif row.data["status"] != "candidate":
                restore = partial(self.call, schema.RESTORE_MEMORY, memory=row.id)
                offers.append(KeyOffer("r", "restore", restore))
        return offers

    async def _retire(self, name: str) -> None:
        await self.call(schema.RETIRE_MEMORY, memory=name)
        self.ui.flash(f"{name} retired; Everything has it")

    async def _search(self) -> None:
        words = await self.jobs.ask(InputDialog("Search this project", self._words, may_be_empty=True))
        if words is not None:
            self._words = words

    async def turn_to(self, tab: int) -> None:
        self._words = ""
        await super().turn_to(tab)
