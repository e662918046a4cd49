"""A layout shares a tab's area among its panes, as an immutable binary tree of splits.

Side-by-side panes have a one-column divider. When a tab is split, each pane has a title row
above it, which also divides it from the pane above.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from zerotui.protocol.wire import Box, Direction, DividerState, Placement

MIN_COLUMNS, MIN_LINES = 2, 1
MAX_COLUMNS, MAX_LINES = 1000, 500


@dataclass(frozen=True)
class Split:
    """A split divides an area between two nodes."""

    side_by_side: bool
    first: "Node"
    second: "Node"
    share: float = 0.5  # of the room, for the first


Node = Split | str  # a leaf is a pane's id
Size = tuple[int, int]
SavedNode = Any  # a node as JSON: a leaf, or a split's four fields. ``load`` fails on anything else


class Arrangement(NamedTuple):
    """An arrangement says where each pane and divider lies at one size."""

    placements: list[Placement]
    dividers: list[DividerState]


def panes(node: Node) -> list[str]:
    return [node] if isinstance(node, str) else panes(node.first) + panes(node.second)


def substitute(node: Node, replacements: dict[Node, Node]) -> Node:
    if isinstance(node, str) or node in replacements:
        return replacements.get(node, node)
    first, second = substitute(node.first, replacements), substitute(node.second, replacements)
    return replace(node, first=first, second=second)


def remove(node: Node, *gone: str) -> Node | None:
    if isinstance(node, str):
        return None if node in gone else node
    first, second = remove(node.first, *gone), remove(node.second, *gone)
    return replace(node, first=first, second=second) if first and second else first or second


def equalize(node: Node) -> Node:
    if isinstance(node, str):
        return node
    first, second = (_span(child, node.side_by_side) for child in (node.first, node.second))
    return Split(node.side_by_side, equalize(node.first), equalize(node.second), first / (first + second))


def fits(node: Node, size: Size) -> bool:
    return _min_length(node, True) <= size[0] and _min_length(node, False) <= size[1]


def arrange(node: Node, size: Size) -> Arrangement:
    """Place every pane. If the size is too small, the arrangement overflows it and viewers crop."""
    if isinstance(node, str):
        return Arrangement([Placement(pane=node, box=(0, 0, *size), header=False)], [])
    result = Arrangement([], [])
    for path, part, (x, y, width, height) in _walk(node, size):
        if isinstance(part, str):
            result.placements.append(Placement(pane=part, box=(x, y + 1, width, height - 1), header=True))
        else:
            at = _first_length(part, width if part.side_by_side else height)
            box = (x + at, y, 1, height) if part.side_by_side else (x, y + at, width, 1)
            result.dividers.append(DividerState(path=path, vertical=part.side_by_side, box=box))
    return result


def move_divider(node: Node, size: Size, path: str, position: int) -> Node:
    """Put the divider at a column or row of the tab, or as near as the panes allow."""
    for found, part, (x, y, width, height) in _walk(node, size):
        if found == path and isinstance(part, Split):
            length, start = (width, x) if part.side_by_side else (height, y)
            room = length - part.side_by_side
            wanted = replace(part, share=(position - start) / room)
            return substitute(node, {part: replace(part, share=_first_length(wanted, length) / room)})
    return node


def nudge(node: Node, size: Size, pane: str, direction: Direction, cells: int) -> Node:
    """Move the nearest divider around a pane that can move in this direction."""
    vertical = direction in ("left", "right")
    own_path = next(path for path, part, _ in _walk(node, size) if part == pane)
    dividers = arrange(node, size).dividers
    around = [each for each in dividers if each["vertical"] == vertical and own_path.startswith(each["path"])]
    if not around:
        return node
    divider = around[-1]
    position = divider["box"][0 if vertical else 1] + (cells if direction in ("right", "down") else -cells)
    return move_divider(node, size, divider["path"], position)


def neighbours(node: Node, size: Size, pane: str, direction: Direction) -> list[str]:
    """Return the panes that touch one side of a pane."""
    boxes = {placement["pane"]: placement["box"] for placement in arrange(node, size).placements}
    along, across = (0, 1) if direction in ("left", "right") else (1, 0)

    def touches(other: Box) -> bool:
        own = boxes[pane]
        before, after = (own, other) if direction in ("right", "down") else (other, own)
        start = max(own[across], other[across])
        overlap = start <= min(own[across] + own[across + 2], other[across] + other[across + 2])
        return overlap and before[along] + before[along + 2] + 1 == after[along]

    return [name for name, box in boxes.items() if touches(box)]


def dump(node: Node) -> SavedNode:
    if isinstance(node, str):
        return node
    return [node.side_by_side, dump(node.first), dump(node.second), node.share]


def load(data: SavedNode) -> Node:
    return data if isinstance(data, str) else Split(data[0], load(data[1]), load(data[2]), data[3])


def _span(node: Node, side_by_side: bool) -> int:
    """Return how many panes lie along one axis."""
    if isinstance(node, str):
        return 1
    first, second = _span(node.first, side_by_side), _span(node.second, side_by_side)
    return first + second if node.side_by_side == side_by_side else max(first, second)


def _min_length(node: Node, side_by_side: bool) -> int:
    count = _span(node, side_by_side)
    return count * (MIN_COLUMNS + 1) - 1 if side_by_side else count * (MIN_LINES + 1)


def _first_length(split: Split, length: int) -> int:
    room = length - split.side_by_side
    most = room - _min_length(split.second, split.side_by_side)
    return max(min(int(room * split.share + 0.5), most), _min_length(split.first, split.side_by_side))


def _walk(root: Node, size: Size) -> Iterator[tuple[str, Node, Box]]:
    """Yield every node, parents first, with its path ("0" for first, "1" for second) and outer box."""
    outer = 0, 0, max(size[0], _min_length(root, True)), max(size[1], _min_length(root, False))
    pending = [("", root, outer)]
    while pending:
        path, node, (x, y, width, height) = entry = pending.pop()
        yield entry
        if isinstance(node, Split):
            at = _first_length(node, width if node.side_by_side else height)
            if node.side_by_side:
                first, second = (x, y, at, height), (x + at + 1, y, width - at - 1, height)
            else:
                first, second = (x, y, width, at), (x, y + at, width, height - at)
            pending += [(path + "1", node.second, second), (path + "0", node.first, first)]
