"""This module draws one block of a note with Rich."""

import io
from functools import lru_cache

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme as RichTheme
from textual.strip import Strip

from zerotui.config.themes import Theme
from zerotui.features.notes.schema import NoteBlock
from zerotui.text.strings import one_line

MAX_LINES, _MAX_CHARACTERS = 1000, 60_000
_MAX_HIGHLIGHTED = 12_000


@lru_cache(maxsize=2)
def _console(theme: Theme) -> Console:
    styles = {f"h{level}": f"bold {theme.primary if level < 4 else ''}" for level in range(1, 8)}
    styles |= dict.fromkeys(("block_quote", "hr", "link_url", "table.border"), theme.muted)
    styles |= dict.fromkeys(("item.bullet", "item.number", "link"), theme.primary)
    styles |= {"code": theme.warning, "table.header": "bold", "list": "none"}
    rich_theme = RichTheme({f"markdown.{name}": style for name, style in styles.items()})
    return Console(file=io.StringIO(), theme=rich_theme, color_system="truecolor", legacy_windows=False)


def draw(block: NoteBlock, width: int, theme: Theme, *, is_message: bool) -> list[Strip]:
    if drawing := block["drawing"]:
        return [Strip([Segment(one_line(line, _MAX_CHARACTERS))]) for line in drawing[:MAX_LINES]]
    whole = block.get("markdown") or block["text"]
    text = "\n".join(whole[:_MAX_CHARACTERS].split("\n")[:MAX_LINES])
    parts = [Text(text, theme.muted) if is_message else _renderable(block, text, theme)]
    if block["problem"] or text != whole:
        parts.append(Text(block["problem"] or "The rest of this block is too long to show.", theme.muted))
    console = _console(theme)
    options = console.options.update_width(width)
    lines = [line for part in parts for line in console.render_lines(part, options, pad=False)]
    strips = [
        Strip(Segment(one_line(each.text, _MAX_CHARACTERS), each.style) for each in line) for line in lines
    ]
    filled = [number for number, strip in enumerate(strips) if strip.text.strip()]
    return strips[filled[0] : filled[-1] + 1] if filled else []


def _renderable(block: NoteBlock, text: str, theme: Theme) -> RenderableType:
    code_theme = "ansi_dark" if theme.dark else "ansi_light"
    if block["kind"] in ("code", "diagram"):
        language = block["language"] if len(text) <= _MAX_HIGHLIGHTED else ""
        return Syntax(text, language or "text", theme=code_theme, word_wrap=True, padding=(0, 0, 0, 2))
    return Markdown(text, code_theme=code_theme, hyperlinks=False)
