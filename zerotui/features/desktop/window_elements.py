"""These functions read a window's accessible elements."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import xa11y

from zerotui.features.desktop.schema import ElementRow
from zerotui.features.desktop.window_data import rect_of
from zerotui.text.strings import without_controls

MAX_ELEMENTS = 20_000
_SECONDS = 15
_MAX_DEPTH = 100
_MAX_VALUE = 2000
_CONTROLS = ("menu_bar", "menu", "toolbar", "scroll_bar", "slider", "separator", "progress_bar")
_AREAS = ("text_area", "text_field", "table", "list", "tree", "web_area")
# AT-SPI's roles for what flows within a line of a web page.
_INLINE = ("static", "link", "mark", "subscript", "superscript", "content deletion", "content insertion")


@dataclass(eq=False)
class ElementWalk:
    """A walk visits elements depth first, within bounds, since each is a round trip to its program."""

    top: Any
    depth: int = _MAX_DEPTH
    with_controls: bool = True
    stops_at: Callable[[Any], bool] = lambda element: False
    is_cut: bool = False  # whether it has run into a bound

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        deadline = time.monotonic() + _SECONDS
        waiting = [(0, self.top)]
        for _ in range(MAX_ELEMENTS):
            if not waiting or time.monotonic() > deadline:
                break
            level, element = waiting.pop()
            if self.with_controls or element.role not in _CONTROLS:
                yield level, element
                with suppress(xa11y.PlatformError):  # it has just gone
                    if level < self.depth and not self.stops_at(element):
                        waiting += [(level + 1, child) for child in reversed(element.children())]
        self.is_cut = bool(waiting)


def tree(top: Any, depth: int, search: str) -> tuple[list[ElementRow], bool]:
    """Return the elements that match, and whether the list was cut short."""
    walk = ElementWalk(top, depth)
    found = []
    for level, element in walk:
        role, name, value = element.role, element.name or "", element.value or ""
        if search.casefold() in f"{role}\n{name}\n{value}".casefold():
            bounds = rect.described() if (rect := rect_of(element)) else None
            value = "" if value == name else value[:_MAX_VALUE]
            indent = 0 if search else level
            found.append(ElementRow(depth=indent, role=role, name=name, value=value, rect=bounds))
    return found, walk.is_cut


def _text_of(element: Any) -> str:
    own = element.value or ("" if element.role in ("text_area", "text_field") else element.name) or ""
    return without_controls(own.replace("\ufffc", "")).removesuffix("\n")  # that stands for a child


def _rows(cells: list[tuple[int, Any]]) -> list[str]:
    """Join a table's cells into rows.

    Cells that are out of sight have no place, so those in sight tell how many make a row.
    """
    levels = [*(level for level, _ in cells[1:]), 0]
    leaves = [cell for (level, cell), following in zip(cells, levels, strict=True) if following <= level]
    width = max(Counter(rect.y for cell in leaves if (rect := rect_of(cell))).values(), default=1)
    rows = (leaves[at : at + width] for at in range(0, len(leaves), width))
    return ["\t".join(map(_text_of, row)).strip("\t") for row in rows]


def _page(found: list[tuple[int, Any]]) -> list[str]:
    """Return a web page's lines.

    It has an element for each change of style, and its blocks may repeat what those hold.
    """
    spelt_out: set[int] = set()
    ancestors: dict[int, int] = {}
    for index, (level, element) in enumerate(found):
        ancestors[level] = index
        if element.raw.get("atspi_role") == "static":
            spelt_out |= {each for above, each in ancestors.items() if above < level}
    blocks = [""]
    line_level, row_level = 0, _MAX_DEPTH
    roles: dict[int, str] = {}  # the latest at each level
    for index, (level, element) in enumerate(found):
        role = element.role
        is_inline = element.raw.get("atspi_role") in _INLINE
        follows_link = role == "link" == roles.get(level) and level >= line_level  # as in a menu
        if level > row_level:
            if level == row_level + 1 and blocks[-1]:
                blocks[-1] += "\t"
        elif not is_inline or level < line_level or follows_link:
            blocks.append("")
            line_level = level if is_inline else level + 1
            row_level = level if role == "table_row" else _MAX_DEPTH
        roles[level] = role
        if index not in spelt_out and role != "web_area":
            blocks[-1] += _text_of(element) or ("\n" if element.value == "\n" else "")
    return [line for block in blocks if block.strip() for line in block.strip("\n").split("\n")]


def _widgets(found: list[tuple[int, Any]]) -> list[str]:
    lines: list[str] = []
    parent = 0, ""
    for is_table, run in itertools.groupby(found, lambda each: each[1].role == "table_cell"):
        if is_table:
            lines += _rows(list(run))
            continue
        for level, element in run:
            # A button may repeat its label.
            if (own := _text_of(element)).strip() and not (level > parent[0] and own == parent[1]):
                lines += own.split("\n")
                parent = level, own
    return lines


def text(top: Any) -> tuple[list[str], bool]:
    """Return an element's lines, without menus and toolbars, and whether they were cut short.

    A table's row is one line.
    """
    page_level: int | None = None

    def is_in_page(found: tuple[int, Any]) -> bool:
        nonlocal page_level
        if page_level is None or found[0] <= page_level:
            page_level = found[0] if found[1].role == "web_area" else None
        return page_level is not None

    walk = ElementWalk(top, with_controls=False)
    lines: list[str] = []
    for is_page, run in itertools.groupby(walk, is_in_page):
        lines += (_page if is_page else _widgets)([each for each in run if each[1] is not top])
    return lines, walk.is_cut


def main_area(top: Any) -> Any:
    """Return the largest element that holds text or rows, or else the window."""

    def area(element: Any) -> int:
        return rect.width * rect.height if (rect := rect_of(element)) else 0

    def fits(element: Any) -> bool:
        return element.role in _AREAS and element.visible and area(element) > area(top) / 4

    walk = ElementWalk(top, with_controls=False, stops_at=fits)
    return max((each for _, each in walk if fits(each)), key=area, default=top)
