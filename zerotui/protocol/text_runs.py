"""A row crosses the socket as runs: pieces of text that share a style and a character width.

A viewer can place, cut and select runs without knowing any Unicode width table.
"""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from zerotui.protocol.cell_style import style_from_key

# Text, style key, cells covered, and whether the text is one indivisible cluster. Terminals
# disagree about the width of clusters, so a painter must place the cursor after each.
Run = tuple[str, str, int, bool]

_cells = itemgetter(2)


def blank(cells: int, style: str = "") -> Run:
    return (" " * cells, style, cells, False)


def width_of(runs: Iterable[Run]) -> int:
    return sum(map(_cells, runs))


def text_of(runs: Iterable[Run]) -> str:
    return "".join(run[0] for run in runs)


def cut(runs: Iterable[Run], start: int, end: int) -> list[Run]:
    """Return the cells from start to end. Half of a wide character becomes a space."""
    kept: list[Run] = []
    left = 0
    for run in runs:
        text, style, cells, cluster = run
        low, high = max(start - left, 0), min(end - left, cells)
        left += cells
        if high - low == cells:
            kept.append(run)
        elif low < high and cluster:
            kept.append(blank(high - low, style))
        elif low < high:
            size = cells // len(text)
            inner = text[-(-low // size) : high // size]
            pieces = (
                blank(low % size, style),
                (inner, style, len(inner) * size, False),
                blank(high % size, style),
            )
            kept += [piece for piece in pieces if piece[2]]
        if left >= end:
            break
    return kept


def fit(runs: Sequence[Run], width: int) -> list[Run]:
    """Crop or pad to exactly this many cells."""
    missing = width - width_of(runs)
    if missing < 0:
        return cut(runs, 0, width)
    return [*runs, blank(missing)] if missing else list(runs)


def cells_of(runs: Iterable[Run]) -> list[str]:
    """Return one string for each column. The right half of a wide character is empty."""
    columns: list[str] = []
    for text, _, cells, cluster in runs:
        characters = [text] if cluster else text
        for character in characters:
            columns += (character, "") if cells > len(characters) else (character,)
    return columns


def is_right_half(cells: Sequence[str], column: int) -> bool:
    """Tell whether a column of :func:`cells_of` belongs to the wide character before it."""
    return 0 <= column < len(cells) and not cells[column]


def ansi_of(runs: Iterable[Run]) -> str:
    """Write runs as text with escape sequences for styles and links, ending in the default style."""
    parts: list[str] = []
    sgr = link = ""
    for text, key, _, _ in (*runs, blank(0)):
        style = style_from_key(key)
        if style.sgr != sgr:
            parts.append(("\x1b[0m" if sgr else "") + (f"\x1b[{style.sgr}m" if style.sgr else ""))
        if style.link != link:
            parts.append(f"\x1b]8;;{style.link}\x1b\\")
        sgr, link = style.sgr, style.link
        parts.append(text)
    return "".join(parts)
