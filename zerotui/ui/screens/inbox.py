"""The inbox shows who needs the person and what each asks, with keys to answer from there."""

import time
from functools import partial
from typing import ClassVar, NamedTuple

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from zerotui.agents import schema
from zerotui.config.keymap import in_latin
from zerotui.protocol.wire import InboxItem, host_of
from zerotui.runtime.features import installed_features
from zerotui.text import strings
from zerotui.text.pane_names import with_workspace
from zerotui.text.strings import count, duration, one_line, shorten
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import INBOX_KINDS, inbox_look
from zerotui.ui.screens.hand_over import offer_hand_over
from zerotui.ui.widgets.dialogs import Confirm, Dialog

_WIDTH = 96  # as in app.tcss
_NAME_CELLS = 30
_MAX_ROWS = 8
_READING_SECONDS = 0.6  # a key that comes this soon after the question changed was meant for the old one


class InboxKey(NamedTuple):
    """An inbox key is a feature's further way to deal with one of its items."""

    key: str
    label: str
    job: Job
    is_answer: bool = False  # like y and n, it then counts only once the question has been read


def _is_question(item: InboxItem) -> bool:
    """Return whether it takes a yes or a no, as every item of a feature's does."""
    return "offers" in item or item["kind"] in ("blocked", "request") or item["kind"] not in INBOX_KINDS


def _who(item: InboxItem) -> str:
    return one_line(with_workspace(item["name"], item.get("workspace"), host_of(item["id"])))


def _fitted(who: str, cells: int) -> str:
    """Cut out a name's middle, since worktrees' names often differ only at their ends."""
    if Content(who).cell_length <= cells:
        return who
    start = shorten(who, cells // 3)
    return start + strings.shorten_start(who, cells - Content(start).cell_length + 1)[1:]


def _detail(item: InboxItem | None) -> Content:
    if item is None:
        return Content.styled("Nobody needs you. Agents that ask or finish appear here.", "$muted")
    lines = strings.without_controls(item["question"]).expandtabs(4).split("\n")
    return Content("\n".join(map(strings.printable, lines)))


class InboxDialog(Dialog[str]):
    """The inbox dialog follows the server's state while it is open. Its answer is the pane to go to."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,i,ㅂ,ㅑ", "cancel"),
        Binding("j,ㅓ", "step(1)"),
        Binding("k,ㅏ", "step(-1)"),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("y,ㅛ", "say(True)"),
        Binding("n,ㅜ", "say(False)"),
        Binding("d,ㅇ", "dismiss_item"),
        Binding("D", "dismiss_messages"),
        *(Binding(str(number), f"choose({number})") for number in range(1, 10)),
    ]

    def __init__(self, ui: UiContext) -> None:
        super().__init__("Inbox")
        self._ui = ui
        self._items = ui.scene.state["inbox"]
        self._changed_at = 0.0
        self._rows: list[Content] = []
        self._shown: object = None  # what the detail holds
        self._list = OptionList(markup=False)
        self._detail = Static(id="detail")
        self._scroller = VerticalScroll(self._detail, can_focus=False)
        self._options = Static(id="options")
        self._footnote = Static(classes="footnote", markup=False)

    def compose_body(self) -> ComposeResult:
        yield from (self._list, self._scroller, self._options, self._footnote)

    def on_mount(self) -> None:
        self.app.clear_notifications()
        self.follow_state()
        self.watch(self._scroller, "scroll_y", self._show_keys)
        self.watch(self._scroller, "virtual_size", self._show_keys)
        self.set_interval(1, self.follow_state)

    @property
    def _current(self) -> InboxItem | None:
        index = self._list.highlighted
        return self._items[index] if index is not None and index < len(self._items) else None

    @property
    def _list_height(self) -> int:
        return min(len(self._items), _MAX_ROWS, max(self.app.size.height // 4, 2))

    @on(events.Resize)
    def follow_state(self) -> None:
        items = self._ui.scene.state["inbox"]
        before = self._current
        index = self._list.highlighted or 0
        was_empty = not self._items
        self._items = items
        ids = [item["id"] for item in items]
        widest = max((Content(_who(item)).cell_length for item in items), default=0)
        name_cells = min(widest, _NAME_CELLS, self.app.size.width // 3)
        if (rows := [self._row(item, name_cells) for item in items]) != self._rows:
            self._rows = rows
            self._list.set_options(map(Option, rows))
        self._list.styles.height = self._list_height
        if items:
            row = ids.index(before["id"]) if before and before["id"] in ids else min(index, len(ids) - 1)
            self._list.highlighted = row
        after = self._current
        if was_empty or (before and after and any(before[key] != after[key] for key in ("id", "question"))):
            self._changed_at = time.monotonic()
        self._show_detail()

    def _row(self, item: InboxItem, name_cells: int) -> Content:
        glyph, style = inbox_look(item["kind"])
        name = Content.styled(_fitted(_who(item), name_cells), "bold").truncate(name_cells, pad=True)
        when = f"{duration(time.time() - item['since']):>4}"
        if item["approves_at"]:
            when = f"approves in {duration(item['approves_at'] - time.time())}"
        lead = Content.assemble(" ", (glyph, style), " ", name, " ", (f"{item['kind']:<7} ", style))
        room = max(min(self.app.size.width, _WIDTH) - 5 - lead.cell_length - len(when), 0)
        summary = Content(shorten(one_line(item["summary"]), room)).truncate(room, pad=True)
        return Content.assemble(lead, summary, " ", (when, "$warning" if item["approves_at"] else "$muted"))

    @on(OptionList.OptionHighlighted)
    def _show_detail(self) -> None:
        item = self._current
        labels = item["options"] if item else []
        # A long request scrolls, and its options stay in sight.
        width = max(min(self.app.size.width, _WIDTH) - 4, 1)
        options = [
            Content.assemble((f"{number} ", "bold $primary"), one_line(label))
            for number, label in enumerate(labels, 1)
        ]
        taken = self._list_height + sum(each.cell_length // width + 1 for each in options)
        self._scroller.styles.max_height = max(self.app.size.height - taken - 6, 3)
        if (shown := item and (item["id"], item["question"], labels)) != self._shown or item is None:
            self._shown = shown
            self._detail.update(_detail(item))
            self._options.update(Content("\n").join(options))
            self._options.display = bool(options)
            self._scroller.scroll_home(animate=False, immediate=True)
        self._show_keys()

    def _lost_with_current(self) -> list[str]:
        """Return the undelivered messages that were for the same pane as the chosen one."""
        item = self._current
        if item is None or item["kind"] != "undelivered":
            return []
        who = _who(item)
        return [each["id"] for each in self._items if each["kind"] == "undelivered" and _who(each) == who]

    def _show_keys(self) -> None:
        if (item := self._current) is None:
            self._footnote.update("esc closes")
            return
        below = round(self._scroller.max_scroll_y - self._scroller.scroll_y)
        lost = self._lost_with_current()
        can_dismiss = item["kind"] in INBOX_KINDS and item["kind"] != "blocked"
        offers = [
            ("enter go", item["pane"]),
            ("y yes · n no", _is_question(item) and "offers" not in item),
            ("y continue", "approve" in item.get("offers", ())),
            ("n give up", "deny" in item.get("offers", ())),
            *((f"{added.key} {added.label}", True) for added in self._added_keys()),
            (f"1-{min(len(item['options']), 9)} choose", len(item["options"]) > 1),
            ("d cancel countdown", item["approves_at"]),
            ("d dismiss", can_dismiss and not item["approves_at"]),
            (f"D all {len(lost)}", len(lost) > 1),
            ("esc close", True),
        ]
        keys = " · ".join(words for words, applies in offers if applies)
        more = (f"↓ {count(below, 'more line')}: pgdn · ", "bold $warning") if below > 0 else ""
        self._footnote.update(Content.assemble(more, keys))

    def on_option_list_option_selected(self) -> None:
        if (item := self._current) and item["pane"]:
            self.finish(item["pane"])

    def action_step(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_page(self, direction: int) -> None:
        rows = direction * max(self._scroller.size.height - 1, 1)
        self._scroller.scroll_relative(y=rows, animate=False, immediate=True)  # or quick presses count as one

    def _asking(self) -> InboxItem | None:
        item = self._current
        has_been_read = time.monotonic() > self._changed_at + _READING_SECONDS
        return item if item and _is_question(item) and has_been_read else None

    def action_say(self, is_yes: bool) -> None:
        if item := self._asking():
            verb = schema.APPROVE if is_yes else schema.DENY
            self._ui.start_call(verb, item=item["id"], expect=item["question"])

    def action_choose(self, number: int) -> None:
        if (item := self._asking()) and number <= len(item["options"]):
            self._ui.start_call(schema.ANSWER, target=item["id"], option=number, expect=item["question"])

    def _limit_keys(self, item: InboxItem) -> list[InboxKey]:
        ui = self._ui
        keys = {
            "continue": InboxKey("c", "try now", partial(ui.call, schema.CONTINUE, target=item["id"]), True),
            "handover": InboxKey("h", "hand over", partial(self._hand_over, item)),
        }
        return [keys[offer] for offer in item.get("offers", ()) if offer in keys]

    async def _hand_over(self, item: InboxItem) -> None:
        if await offer_hand_over(self._ui, item["id"], item["name"]):
            self.finish(None)

    def _added_keys(self) -> list[InboxKey]:
        keys = self._limit_keys(self._current) if self._current else []
        for feature in installed_features():
            if (item := self._current) and (handler := feature.inbox_keys.get(item["kind"])):
                keys += self._ui.handler(feature.locate(handler))(item)
        return keys

    def on_key(self, event: events.Key) -> None:
        for added in self._added_keys():
            if added.key == in_latin(event.key) and (self._asking() or not added.is_answer):
                self._ui.jobs.run(added.job, holds_input=not added.is_answer)

    def action_dismiss_messages(self) -> None:
        if messages := self._lost_with_current():
            self._ui.jobs.run(partial(self._dismiss_all, messages))

    async def _dismiss_all(self, messages: list[str]) -> None:
        question = f"Dismiss {count(len(messages), 'undelivered message')}? Their texts are deleted."
        if await self._ui.jobs.ask(Confirm("Dismiss them all?", question, "Dismiss")):
            for message in messages:
                await self._ui.call(schema.DISMISS, item=message)

    def action_dismiss_item(self) -> None:
        if item := self._current:
            self._ui.start_call(schema.DISMISS, item=item["id"])
