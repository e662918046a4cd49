"""These functions make, splice and crop the rows that a screen stores.

A row is an immutable tuple: its cells, their style ids, and whether the text continues on the
next row. Both strings have one code point per column and stop where the content stops, so
writing is string slicing and finding changes is tuple comparison.
"""

Row = tuple[str, str, bool]

WIDE_TAIL = "\0"  # the cell under the right half of a wide character
PLAIN = "\0"  # the id of the default style
EMPTY: Row = ("", "", False)


def blank_row(columns: int, style: str) -> Row:
    return EMPTY if style == PLAIN else (" " * columns, style * columns, False)


def splice(row: Row, start: int, end: int, cells: str, styles: str) -> Row:
    """Replace the columns from start to end. A wide character that is cut in two becomes spaces."""
    text, attrs, wrapped = row
    if len(text) <= start:
        return (text.ljust(start) + cells, attrs.ljust(start, PLAIN) + styles, wrapped)
    before, after = text[:start], text[end:]
    if text[start] == WIDE_TAIL:
        before = before[:-1] + " "
    if after[:1] == WIDE_TAIL:
        after = " " + after[1:]
    return (before + cells + after, attrs[:start] + styles + attrs[end:], wrapped)


def crop(row: Row, columns: int) -> Row:
    return row if len(row[0]) <= columns else splice(row, columns, len(row[0]), "", "")


def fitting(cells: str, start: int, room: int) -> int:
    """Return where to end a slice of at most ``room`` cells so that no wide character is split."""
    end = start + room
    if end >= len(cells):
        return len(cells)
    return end - 1 if cells[end] == WIDE_TAIL else end
