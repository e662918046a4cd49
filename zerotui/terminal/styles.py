"""Each style in use in one terminal is named by a single code point."""

from zerotui.protocol.cell_style import Style, apply_sgr
from zerotui.terminal.cells import NEEDS_CONTEXT, to_cells
from zerotui.terminal.rows import PLAIN

_MAX_TRANSITIONS = 20_000
_MAX_SPANS, _MAX_LENGTH = 1024, 400

Span = tuple[str, str, str]  # cells, their styles, and the style that follows


class StyleTable:
    """A style table gives out the ids of styles, and caches what SGR sequences do to them."""

    def __init__(self) -> None:
        self.styles: dict[str, Style] = {}
        self.keys: dict[str, str] = {}
        self.erasers: dict[str, str] = {}  # erasing keeps a style's background and nothing else
        self.transitions: dict[str, str] = {}  # a style's id followed by SGR parameters -> the next id
        self.spans: dict[str, Span] = {}  # by a style's id followed by text
        self._ids: dict[Style, str] = {}
        self._free: list[str] = []
        self.intern(Style())

    def __len__(self) -> int:
        return len(self.styles)

    def intern(self, style: Style) -> str:
        style_id = self._ids.get(style)
        if style_id is None:
            style_id = self._ids[style] = self._free.pop() if self._free else chr(len(self.styles))
            self.styles[style_id] = style
            self.keys[style_id] = style.key
            self.erasers[style_id] = self.intern(Style(bg=style.bg))
        return style_id

    def after(self, style_id: str, parameters: str) -> str:
        """Return the style that an SGR sequence leads to. Each transition is computed once."""
        following = self.transitions.get(style_id + parameters)
        if following is None:
            if len(self.transitions) >= _MAX_TRANSITIONS:
                self.transitions.clear()
            following = self.intern(apply_sgr(self.styles[style_id], parameters))
            self.transitions[style_id + parameters] = following
        return following

    def keep_only(self, used: set[str]) -> None:
        """Free every other id for reuse."""
        self.spans.clear()
        self.transitions.clear()
        for style_id in self.styles.keys() - used - {self.erasers[kept] for kept in used} - {PLAIN}:
            del self._ids[self.styles.pop(style_id)], self.keys[style_id], self.erasers[style_id]
            self._free.append(style_id)


def span_of(text: str, style: str, table: StyleTable) -> Span | None:
    """Return the text's span, or None if a character's place depends on the cell before it.

    Every ESC must start an SGR sequence. Spans are cached, since redraws repeat them.
    """
    key = style + text
    if not text.isascii() and NEEDS_CONTEXT in (text := to_cells(text)):
        return None
    pieces = iter(text.split("\x1b["))
    cells, transitions = next(pieces), table.transitions
    styles = style * len(cells)
    for piece in pieces:
        parameters, _, piece = piece.partition("m")
        style = transitions.get(style + parameters) or table.after(style, parameters)
        if piece:
            cells += piece
            styles += style * len(piece)
    span = cells, styles, style
    if len(key) <= _MAX_LENGTH:
        if len(table.spans) >= _MAX_SPANS:
            table.spans.clear()
        table.spans[key] = span
    return span
