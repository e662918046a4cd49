"""These dialogs take over the keyboard until they are answered."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from zerotui.protocol.events import Event, LiveEvent, UiEvent
from zerotui.text.strings import one_line, shorten
from zerotui.ui.widgets import fuzzy_match

T = TypeVar("T")

_MAX_ROWS = 16
_MAX_QUERY = 60


class Dialog(ModalScreen[None], Generic[T], inherit_bindings=False):
    """A dialog is a framed question. Its ``answer`` is None if the person backs out."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "cancel", priority=True)]
    host: str | None = None  # whose events it hears
    follows: tuple[type[UiEvent | LiveEvent], ...] = ()  # the kinds that it hears, besides `Joined`

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title
        self.answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as frame:
            frame.border_title = Content(self.heading)
            yield from self.compose_body()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def finish(self, answer: T | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)
            self.app.pop_screen()

    def hear(self, event: Event) -> bool:
        """Take in an event, and return whether it shows what that is about."""
        return False

    def follow_state(self) -> None:
        """Catch up with a new state from the server."""

    def action_cancel(self) -> None:
        self.finish(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.finish(None)


class Confirm(Dialog[bool]):
    """A confirmation asks for a yes, and takes Enter as a no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y,Y,ㅛ", "yes"), Binding("n,N,ㅜ,q,enter", "cancel")]
    AUTO_FOCUS = ""

    def __init__(self, title: str, question: str, yes: str = "Close", no: str = "Keep") -> None:
        super().__init__(title)
        self._labels = f"y  {yes}", f"n  {no}"
        self._question = question

    def compose_body(self) -> ComposeResult:
        yield Static(Content(self._question), classes="question")
        with Horizontal(classes="buttons"):
            yield Button(self._labels[0], id="yes", action="screen.yes", compact=True)
            yield Button(self._labels[1], action="screen.cancel", compact=True)

    def action_yes(self) -> None:
        self.finish(True)


def form_footnote(problem: str, *advice: str) -> Static:
    lines = (Content.styled(one_line(problem), "$error"), *map(Content, advice))
    return Static(Content("\n").join(filter(None, lines)), classes="footnote", markup=False)


class InputDialog(Dialog[str]):
    """An input dialog asks for one line of text."""

    AUTO_FOCUS = "Input"
    keys = "enter accepts · esc cancels"

    def __init__(
        self, title: str, value: str, hint: str = "", *, problem: str = "", may_be_empty: bool = False
    ) -> None:
        super().__init__(title)
        self._may_be_empty = may_be_empty
        self._input = Input(value, compact=True)
        self._input.cursor_blink = False
        self._input.select_on_focus = not problem
        self._footnote = form_footnote(problem, hint, self.keys)

    def compose_body(self) -> ComposeResult:
        yield self._input
        yield self._footnote

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.submit(event.value.strip())

    def submit(self, value: str) -> None:
        self.finish(value if value or self._may_be_empty else None)


@dataclass(frozen=True)
class Choice(Generic[T]):
    """A choice is one line of a picker, with the value that it stands for."""

    label: str
    detail: str
    value: T


class Picker(Dialog[T]):
    """A picker is a list that narrows, fuzzily, as the person types."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n,tab", "move('cursor_down')", priority=True),
        Binding("up,ctrl+p,shift+tab", "move('cursor_up')", priority=True),
        Binding("pagedown", "move('page_down')", priority=True),
        Binding("pageup", "move('page_up')", priority=True),
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[T]],
        *,
        start: int = 0,
        preview: Callable[[T], None] | None = None,
    ) -> None:
        super().__init__(title)
        self._choices = self._listed = choices
        self._start = start
        self._preview = preview
        self._input = Input(placeholder=" Type to filter", compact=True)
        self._input.cursor_blink = False
        self._list = OptionList(markup=False)
        self._list.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._input
        yield self._list

    def on_mount(self) -> None:
        self._fill("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._fill(event.value.strip()[:_MAX_QUERY])

    def _fill(self, query: str) -> None:
        found = [(match, each) for each in self._choices if (match := fuzzy_match.match(query, each.label))]
        found.sort(key=lambda entry: -entry[0].score)
        self._listed = [choice for _, choice in found]
        options = [Option(self._row(choice, match.offsets)) for match, choice in found]
        self._list.set_options(options or [Option(" Nothing matches. Esc closes this.", disabled=True)])
        self._list.styles.height = max(min(len(options), self.app.size.height - 8, _MAX_ROWS), 1)
        self._list.highlighted = (0 if query else self._start) if found else None

    def _row(self, choice: Choice[T], offsets: Sequence[int]) -> Content:
        width = min(self.app.size.width, 64) - 5
        label = Content(shorten(choice.label, width))
        for offset in offsets:
            label = label.stylize("bold $primary", offset, offset + 1)
        detail = Content.styled(shorten(choice.detail, width - label.cell_length - 2), "$muted")
        return Content.assemble(" ", label, " " * (width - label.cell_length - detail.cell_length), detail)

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def on_input_submitted(self) -> None:
        if self._list.highlighted is not None and self._listed:
            self.finish(self._listed[self._list.highlighted].value)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._preview and not self.answer.done() and event.option_index < len(self._listed):
            self._preview(self._listed[event.option_index].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.finish(self._listed[event.option_index].value)
