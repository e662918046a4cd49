"""The inbox: who needs the person, what each asks, and keys to answer without going there."""

import time
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from zerotui.core.text import duration, one_line, shorten, without_controls
from zerotui.core.wire import InboxItem
from zerotui.ui.dialogs import Dialog
from zerotui.ui.labels import LOOKS

_WIDTH = 96  # as in app.tcss
_NAME_CELLS = 16
_MAX_ROWS = 8
_QUESTIONS = ("blocked", "request", "memory")
_READING_SECONDS = 0.6  # a key that comes this soon after the question changed was meant for the old one

Answer = Callable[[str, dict[str, object]], None]


class InboxDialog(Dialog[str]):
    """It follows the server's state while it is open. Its answer is the pane to go to."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,i,ㅂ,ㅑ", "cancel"),
        Binding("j,ㅓ", "step(1)"),
        Binding("k,ㅏ", "step(-1)"),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("y,ㅛ", "say('approve')"),
        Binding("n,ㅜ", "say('deny')"),
        Binding("d,ㅇ", "dismiss_item"),
        Binding("e,ㄷ", "edit"),
        Binding("b,ㅠ", "keep_both"),
        *(Binding(str(number), f"choose({number})") for number in range(1, 10)),
    ]

    def __init__(self, items: list[InboxItem], answer: Answer, edit: Callable[[str], None]) -> None:
        super().__init__("Inbox")
        self._items = items
        self._call = answer
        self._edit = edit
        self._changed_at = 0.0
        self._list = OptionList(markup=False)
        self._detail = Static(id="detail")
        self._scroller = VerticalScroll(self._detail, can_focus=False)
        self._footnote = Static(classes="footnote", markup=False)

    def compose_body(self) -> ComposeResult:
        yield self._list
        yield self._scroller
        yield self._footnote

    def on_mount(self) -> None:
        self.show(self._items)
        self.set_interval(1, lambda: self.show(self._items))

    def on_resize(self) -> None:
        self.show(self._items)

    @property
    def _current(self) -> InboxItem | None:
        index = self._list.highlighted
        return self._items[index] if index is not None and index < len(self._items) else None

    def show(self, items: list[InboxItem]) -> None:
        before, index, was_empty = self._current, self._list.highlighted or 0, not self._items
        self._items, ids = items, [item["id"] for item in items]
        self._list.set_options([Option(self._row(item)) for item in items])
        self._list.styles.height = min(len(items), _MAX_ROWS, max(self.app.size.height // 4, 2))
        if items:
            self._list.highlighted = (
                ids.index(before["id"]) if before and before["id"] in ids else min(index, len(ids) - 1)
            )
        after = self._current
        if was_empty or (before and after and any(before[key] != after[key] for key in ("id", "question"))):
            self._changed_at = time.monotonic()
        self._show_detail()

    def _row(self, item: InboxItem) -> Content:
        glyph, style = LOOKS[item["kind"]]
        name_cells = max(Content(shorten(each["name"], _NAME_CELLS)).cell_length for each in self._items)
        name = Content.styled(shorten(item["name"], _NAME_CELLS), "bold").truncate(name_cells, pad=True)
        when = f"{duration(time.time() - item['since']):>4}"
        if item["approves_at"]:
            when = f"approves in {duration(item['approves_at'] - time.time())}"
        lead = Content.assemble(" ", (glyph, style), " ", name, " ", (f"{item['kind']:<7} ", style))
        room = max(min(self.app.size.width, _WIDTH) - 5 - lead.cell_length - len(when), 0)
        summary = Content(shorten(one_line(item["summary"]), room)).truncate(room, pad=True)
        return Content.assemble(lead, summary, " ", (when, "$warning" if item["approves_at"] else "$muted"))

    def _show_detail(self) -> None:
        item = self._current
        self._scroller.styles.max_height = max(self.app.size.height - min(len(self._items), _MAX_ROWS) - 6, 3)
        if item is None:
            self._detail.update(
                Content.styled("Nobody needs you. Agents that ask or finish appear here.", "$muted")
            )
            self._footnote.update("esc closes")
            return
        options = (
            Content.assemble("\n", (f"{number} ", "bold $primary"), one_line(label))
            for number, label in enumerate(item["options"], 1)
        )
        self._detail.update(Content.assemble(without_controls(item["question"]).expandtabs(4), *options))
        keys = [
            "enter go" * bool(item["pane"]),
            "y yes · n no" * (item["kind"] in _QUESTIONS),
            "e edit" * (item.get("review", "label") != "label"),
            "b keep both" * (item.get("review") == "conflict"),
            f"1-{min(len(item['options']), 9)} choose" * (len(item["options"]) > 1),
            "d cancel countdown"
            if item["approves_at"]
            else "d dismiss" * (item["kind"] not in ("blocked", "memory")),
            "esc close",
        ]
        self._footnote.update(" · ".join(filter(None, keys)))

    def on_option_list_option_highlighted(self) -> None:
        self._show_detail()

    def on_option_list_option_selected(self) -> None:
        if (item := self._current) and item["pane"]:
            self.finish(item["pane"])

    def action_step(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_page(self, direction: int) -> None:
        self._scroller.scroll_relative(y=direction * max(self._scroller.size.height - 1, 1), animate=False)

    def _asking(self) -> InboxItem | None:
        item = self._current
        has_been_read = time.monotonic() > self._changed_at + _READING_SECONDS
        return item if item and item["kind"] in _QUESTIONS and has_been_read else None

    def action_say(self, verb: str) -> None:
        if item := self._asking():
            self._call(verb, {"item": item["id"], "expect": item["question"]})

    def action_choose(self, number: int) -> None:
        if (item := self._asking()) and number <= len(item["options"]):
            self._call("answer", {"target": item["id"], "option": number, "expect": item["question"]})

    def action_edit(self) -> None:
        if (item := self._current) and item.get("review", "label") != "label":
            self._edit(item["id"])

    def action_keep_both(self) -> None:
        if (item := self._asking()) and item.get("review") == "conflict":
            self._call(
                "memory review approve", {"review": item["id"], "keep_both": True, "expect": item["question"]}
            )

    def action_dismiss_item(self) -> None:
        if item := self._current:
            self._call("dismiss", {"item": item["id"]})
