"""The styled view shows Markdown as it streams, diffs in colour, and a status line."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.markdown import Markdown, TableElement
from rich.padding import Padding
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from zerotui.features.assistant.chat.plain_view import PlainView
from zerotui.features.assistant.schema import TurnEvent
from zerotui.text.strings import without_controls

# The terminal's own sixteen colours, so that it suits any theme.
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})
_STYLES = {"note": "dim", "error": "red", "notice": "yellow", "heading": "bold", "reply": ""}
_DIFF_STYLES = (("--- ", "bold"), ("+++ ", "bold"), ("@@", "cyan"), ("+", "green"), ("-", "red"))
_parse = MarkdownIt().enable("table").parse


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Render the table so that a long path folds, and is not cut."""
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar = {**Markdown.elements, "table_open": _Table}

    def __init__(self, text: str) -> None:
        """Have a link show its address. What looks like HTML stays, since it is often a placeholder."""
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        parser = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
        self.parsed = parser.parse(text)
        for token in (each for block in self.parsed for each in (block, *(block.children or ()))):
            token.content = without_controls(token.content)  # an entity can spell one


def _settled(text: str) -> int:
    """Return the length of the blocks that more text can no longer change."""
    whole_lines = text[: text.rfind("\n") + 1]
    starts = [token.map[0] for token in _parse(whole_lines) if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in text.split("\n")[: starts[-1]]) if len(starts) > 1 else 0


def _diff(text: str) -> Text:
    styled = (
        Text(line, next((style for start, style in _DIFF_STYLES if line.startswith(start)), ""))
        for line in text.split("\n")
    )
    return Text("\n").join(styled)


def _hanging(line: str, width: int) -> str:
    """Wrap the last column of a table under itself."""
    start = line.rfind("  ") + 2
    if not (2 < start < width // 2 and len(line) > width):
        return line
    return textwrap.fill(line[start:], width, initial_indent=line[:start], subsequent_indent=" " * start)


_INDENTED: dict[str, Callable[[str], RenderableType]] = {
    "diff": _diff,
    "design": _Markdown,
    "output": lambda text: Text(text, "dim"),
}


class StyledView(PlainView):
    """This view shows a conversation on a terminal, in colour."""

    def __init__(self, read: Callable[[], str]) -> None:
        super().__init__()
        self._read = read
        self._console = Console(theme=_THEME, highlight=False, markup=False, emoji=False)
        self._spinner = Spinner("dots", style="cyan")
        self._tail = ""  # of the draft, not yet printed for good
        self._live: Live | None = None

    def read(self) -> str:
        self._console.print()
        return self._read()

    def prompt(self, text: str) -> None:
        self._console.print(Text(text, "yellow"), end="")

    def tell(self, text: str, kind: str = "note") -> None:
        if kind == "reply" and text.startswith("--- "):
            shown = _diff(without_controls(text))
        else:
            lines = (_hanging(line, self._console.width) for line in text.split("\n"))
            shown = Text(without_controls("\n".join(lines)))
        self._console.print(shown, style=_STYLES[kind])

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._activity("Working")
        try:
            with super().waiting():
                yield
        finally:
            self._rest()

    def _rest(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def _under_way(self) -> RenderableType:
        """Render the unfinished block. One taller than the screen shows its end, until it is whole."""
        if not self._tail:
            return self._spinner
        lines = self._console.render_lines(_Markdown(self._tail), pad=False)
        return Group(SegmentLines(lines[-max(self._console.height - 3, 1) :], new_lines=True), self._spinner)

    def _activity(self, text: str) -> None:
        self._spinner.update(text=Text(f"{text}  (Ctrl+C cancels)", "dim", no_wrap=True, overflow="ellipsis"))
        if self._live is None:
            self._live = Live(
                console=self._console, get_renderable=self._under_way, transient=True, refresh_per_second=10
            )
            self._live.start(refresh=True)

    def _print(self, renderable: RenderableType) -> None:
        if self._live:
            self._live.refresh()  # or it would draw its last frame again below
        self._console.print(renderable)

    def _extend(self, text: str) -> None:
        self._tail += text
        if "\n" in text and (length := _settled(self._tail)):
            blocks, self._tail = self._tail[:length], self._tail[length:]
            self._print(Group(_Markdown(blocks), ""))

    def _end_reply(self) -> None:
        blocks = self._tail
        self._tail = ""
        self._print(_Markdown(blocks))

    def _report(self, event: TurnEvent) -> None:
        kind, text = event["event"], event["text"]
        if kind == "ask":
            self._rest()
            risk = f"  ({event['risk']} risk)"
            self._print(Text.assemble(("Allow it to ", "yellow"), (text, "bold"), (risk, "dim")))
            if event["warning"]:
                self._print(Text(f"! {event['warning']}", "bold red"))
        elif kind == "step":
            self._print(Text.assemble(("✓ ", "green") if event["ok"] else ("✗ ", "red"), (text, "dim")))
        elif kind in _INDENTED:
            self._print(Padding(_INDENTED[kind](text), (0, 0, 0, 2), expand=False))
        else:
            self._print(Text(text, "dim"))
