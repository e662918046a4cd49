"""Text with SGR sequences becomes cells and styles here. It is cached, since redraws repeat it."""

from zerotui.terminal.cells import NEEDS_CONTEXT, to_cells
from zerotui.terminal.styles import Span, StyleTable

_MAX_SPANS, _MAX_LENGTH = 1024, 400


def span_of(text: str, style: str, table: StyleTable) -> Span | None:
    """Return the text's span, or None if a character's place depends on the cell before it.

    Every ESC must start an SGR sequence.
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
