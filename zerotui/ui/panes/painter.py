"""This module turns runs into what is drawn."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from rich.color import Color, ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.strip import Strip

from zerotui.config.themes import Theme, sgr_of
from zerotui.protocol import cell_style as sgr
from zerotui.protocol.cell_style import Style, style_from_key
from zerotui.protocol.text_runs import Run, cut, width_of

_CACHED_STYLES = 8192


class Painter:
    """A painter makes escape sequences for the terminal, or a strip for Textual, in one theme."""

    def __init__(self, theme: Theme, *, true_color: bool) -> None:
        self.theme = theme
        self._true_color = true_color
        self._escape = lru_cache(_CACHED_STYLES)(self._make_escape)
        self._rich = lru_cache(_CACHED_STYLES)(self._make_rich)

    def ansi(self, runs: Sequence[Run], x: int) -> str:
        """Draw at the cursor, which stands in column x."""
        parts: list[str] = []
        current, link = None, ""
        for text, key, cells, cluster in runs:
            if key != current:
                current = key
                escape, new_link = self._escape(key)
                parts.append(escape if new_link == link else f"{escape}\x1b]8;;{new_link}\x1b\\")
                link = new_link
            if cluster:
                # However wide the terminal draws it, its cells are cleared and the rest stays in place.
                parts.append(f"{' ' * cells}\x1b[{x + 1}G{text}\x1b[{x + cells + 1}G")
            else:
                parts.append(text)
            x += cells
        return "".join(parts) + ("\x1b]8;;\x1b\\" if link else "") + "\x1b[m"

    def difference(self, old: Sequence[Run], new: Sequence[Run], x: int, y: int) -> str:
        """Repaint only the part of a row that has changed. The row starts at column x of line y."""
        start, end = _shared_cells(old, new), width_of(new)
        if not any(run[3] for run in (*old, *new)):  # a cluster may have spilled to its right
            end -= _shared_cells(_mirrored(old), _mirrored(new))
        if start >= end:
            return ""
        return f"\x1b[{y + 1};{x + start + 1}H{self.ansi(cut(new, start, end), x + start)}"

    def strip(self, runs: Sequence[Run], x: int) -> Strip:
        segments = [Segment(run[0], self._rich(run[1])) for run in runs]
        return _RowStrip(segments, width_of(runs), self.ansi(runs, x))

    def _themed(self, key: str) -> Style:
        theme = self.theme
        style = style_from_key(key)
        fg = style.fg or sgr_of(theme.foreground)
        number = getattr(_rich_color(style.fg), "number", None)
        # A palette makes text readable on the theme's background. On another, the program chose the pair.
        if not style.bg and number is not None and number < len(theme.palette):
            fg = sgr_of(theme.palette[number])
        bg = style.bg or sgr_of(theme.background, background=True)
        return style._replace(fg=self._shown(fg, background=False), bg=self._shown(bg, background=True))

    def _shown(self, code: str, *, background: bool) -> str:
        color = _rich_color(code)
        if color and color.triplet and not self._true_color:
            return ";".join(color.downgrade(ColorSystem.EIGHT_BIT).get_ansi_codes(foreground=not background))
        return code

    def _make_escape(self, key: str) -> tuple[str, str]:
        style = self._themed(key)
        plain_underline = "4;" if style.underline > 1 else ""  # for terminals that know no other kind
        return f"\x1b[0;{plain_underline}{style.sgr}".rstrip(";") + "m", style.link

    def _make_rich(self, key: str) -> RichStyle:
        style = self._themed(key)
        return RichStyle(
            color=_rich_color(style.fg),
            bgcolor=_rich_color(style.bg),
            bold=bool(style.flags & sgr.BOLD),
            dim=bool(style.flags & sgr.DIM),
            italic=bool(style.flags & sgr.ITALIC),
            blink=bool(style.flags & sgr.BLINK),
            reverse=bool(style.flags & sgr.REVERSE),
            conceal=bool(style.flags & sgr.HIDDEN),
            strike=bool(style.flags & sgr.STRIKE),
            overline=bool(style.flags & sgr.OVERLINE),
            underline=bool(style.underline),
            link=style.link or None,
        )


class _RowStrip(Strip):
    """A row strip makes Textual write the bytes that direct painting would, unless an overlay cuts it."""

    def __init__(self, segments: list[Segment], cells: int, ansi: str) -> None:
        super().__init__(segments, cells)
        self._exact = ansi

    def render(self, console: Console) -> str:
        return self._exact


def _rich_color(code: str) -> Color | None:
    if not code:
        return None
    first, *rest = map(int, code.split(";"))
    if not rest:
        return Color.from_ansi(first % 10 + 8 * (first >= 90))
    return Color.from_ansi(rest[1]) if rest[0] == 5 else Color.from_rgb(*rest[1:])


def _mirrored(runs: Sequence[Run]) -> list[Run]:
    return [(text[::-1], key, cells, cluster) for text, key, cells, cluster in reversed(runs)]


def _shared_length(old: str, new: str) -> int:
    if old.startswith(new) or new.startswith(old):  # as with the blanks after what is typed
        return min(len(old), len(new))
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _shared_cells(old: Sequence[Run], new: Sequence[Run]) -> int:
    """Return how many cells at the start are the same."""
    shared = 0
    for before, after in zip(old, new, strict=False):
        if before != after:
            if before[1] == after[1] and not (before[3] or after[3]):
                shared += _shared_length(before[0], after[0]) * (after[2] // len(after[0]))
            break
        shared += after[2]
    return shared
