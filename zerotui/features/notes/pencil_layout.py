"""This module works out where each shape of a Pencil frame stands, in its pixels."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from rich.cells import cell_len

from zerotui.text.strings import one_line

PencilNode = dict[str, Any]  # as a file has it, so any value may be missing or of any type
_Pair = tuple[float, float]

_TYPES = ("frame", "rectangle", "ellipse", "text", "icon_font")
_SIDES = ("width", "height")
_PAGE = (1920.0, 1080.0)
_FONT = 14.0
_ICON = 24.0
_CHARACTER, _LINE = 0.55, 1.3  # of the font's size
_LARGEST = 1e6
_MAX_LINES = 50


@dataclass(frozen=True)
class PencilBox:
    """A box is one shape or text in its place on a page."""

    x: float
    y: float
    width: float
    height: float
    name: str = ""
    is_round: bool = False
    lines: list[str] = field(default_factory=list)  # of a text or an icon


def _children(node: PencilNode) -> list[PencilNode]:
    found = node.get("children")
    nodes = [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
    return [each for each in nodes if each.get("type") in _TYPES and each.get("enabled") is not False]


def _fills(node: PencilNode, axis: int) -> bool:
    return str(node.get(_SIDES[axis])).startswith("fill_container")


class PencilLayout:
    """A layout turns one Pencil document into pages of boxes."""

    def __init__(self, document: PencilNode) -> None:
        variables = document.get("variables")
        self._document = document
        self._variables = variables if isinstance(variables, dict) else {}
        self._sizes: dict[tuple[int, int], float] = {}

    def pages(self) -> list[list[PencilBox]]:
        """Return each page's boxes, its own first. A later box lies on top."""
        pages = []
        for frame in (each for each in _children(self._document) if each["type"] == "frame"):
            # A page with no size of its own fits what it lays out.
            fits = self._axis(frame) is not None
            width, height = (
                self._number(frame.get(side))
                or (fits and side in frame and self._size(frame, axis))
                or _PAGE[axis]
                for axis, side in enumerate(_SIDES)
            )
            size = max(width, 1), max(height, 1)
            page = PencilBox(0, 0, *size, str(frame.get("name") or ""))
            pages.append([page, *self._inside(frame, (0, 0), size)])
        return pages

    def _value(self, value: Any) -> Any:
        """Resolve a ``$name``, which is a variable. Of one with a value for each theme, the first counts."""
        if isinstance(value, str) and value.startswith("$") and value[1:] in self._variables:
            value = self._variables[value[1:]]
            value = value.get("value") if isinstance(value, dict) else value
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return value[0].get("value")
        return value

    def _number(self, value: Any) -> float:
        value = self._value(value)
        return float(value) if type(value) in (int, float) and abs(value) < _LARGEST else 0

    def _axis(self, node: PencilNode) -> int | None:
        """Return the axis along which its children follow each other, or None if each has a position."""
        if "layout" in node:
            return {"horizontal": 0, "vertical": 1}.get(str(node["layout"]))
        children = _children(node)
        return 0 if children and not any("x" in each or "y" in each for each in children) else None

    def _padding(self, node: PencilNode) -> tuple[_Pair, _Pair]:
        """Return left and right, then top and bottom. It is written as in CSS."""
        given = node.get("padding")
        values = [self._number(each) for each in (given if isinstance(given, list) and given else [given])]
        top, right, bottom, left = (values * 4)[:4] if len(values) != 3 else (*values, values[1])
        return (left, right), (top, bottom)

    def _lines(self, node: PencilNode, width: float = 0) -> list[str]:
        if node["type"] == "icon_font":
            return ["◆"]
        content = self._value(node.get("content"))
        if isinstance(content, list):  # runs in several styles
            content = "".join(str(each.get("content", "")) for each in content if isinstance(each, dict))
        lines = [one_line(line) for line in str("" if content is None else content).split("\n")]
        if room := int(width / (self._font(node) * _CHARACTER) + 0.5):
            lines = [part for line in lines for part in textwrap.wrap(line, max(room, 8))]
        return [line for line in lines if line.strip()][:_MAX_LINES]

    def _font(self, node: PencilNode) -> float:
        return max(self._number(node.get("fontSize")), 0) or _FONT

    def _size(self, node: PencilNode, axis: int) -> float:
        """Return the size that it states, or else that its content needs."""
        if (key := (id(node), axis)) not in self._sizes:
            given = node.get(_SIDES[axis])
            hint = re.fullmatch(r"\w+\(([0-9]{1,6})(?:\.[0-9]*)?\)", str(given))
            size = self._number(given) or self._content_size(node, axis) or (float(hint[1]) if hint else 0)
            self._sizes[key] = max(size, 0)
        return self._sizes[key]

    def _content_size(self, node: PencilNode, axis: int) -> float:
        if node["type"] == "icon_font":
            return _ICON
        if node["type"] == "text":
            lines = self._lines(node, self._number(node.get("width")))
            cells = len(lines) * _LINE if axis else max(map(cell_len, lines), default=0) * _CHARACTER
            return cells * self._font(node)
        children = _children(node)
        along = self._axis(node)
        sizes = [self._size(each, axis) for each in children]
        if along is None:
            return max((self._number(e.get("xy"[axis])) + self._size(e, axis) for e in children), default=0)
        gaps = self._number(node.get("gap")) * max(len(sizes) - 1, 0)
        content = sum(sizes) + gaps if along == axis else max(sizes, default=0)
        return sum(self._padding(node)[axis]) + content

    def _inside(self, node: PencilNode, origin: _Pair, size: _Pair) -> Iterator[PencilBox]:
        children = _children(node)
        spans = zip(*(self._spans(node, children, axis, size[axis]) for axis in (0, 1)), strict=True)
        for child, ((x, width), (y, height)) in zip(children, spans, strict=True):
            x, y = x + origin[0], y + origin[1]
            kind = child["type"]
            if kind in ("text", "icon_font"):
                if lines := self._lines(child, width if "width" in child else 0):
                    yield PencilBox(x, y, width, height, lines=lines)
                continue
            # A frame with no paint only arranges things.
            if kind != "frame" or child.get("fill") or child.get("stroke") or not _children(child):
                is_round = kind == "ellipse" or bool(child.get("cornerRadius"))
                yield PencilBox(x, y, width, height, is_round=is_round)
            yield from self._inside(child, (x, y), (width, height))

    def _spans(self, node: PencilNode, children: list[PencilNode], axis: int, size: float) -> list[_Pair]:
        """Return each child's start and length along one axis."""

        def length(child: PencilNode, available: float) -> float:
            return max(available, 0) if _fills(child, axis) else self._size(child, axis)

        along = self._axis(node)
        if along is None:
            starts = [self._number(each.get("xy"[axis])) for each in children]
            return [(at, length(each, size - at)) for each, at in zip(children, starts, strict=True)]
        before, after = self._padding(node)[axis]
        room = max(size - before - after, 0)
        if along != axis:
            lengths = [length(each, room) for each in children]
            share = {"center": 0.5, "end": 1}.get(str(node.get("alignItems")), 0)
            return [(before + (room - each) * share, each) for each in lengths]
        gap = self._number(node.get("gap"))
        filling = sum(_fills(each, axis) for each in children)
        fixed = sum(self._size(each, axis) for each in children if not _fills(each, axis))
        spare = max(room - gap * (len(children) - 1) - fixed, 0)
        lengths = [length(each, spare / max(filling, 1)) for each in children]
        spare = 0 if filling else spare
        manner = str(node.get("justifyContent")).replace("-", "_")
        at = before + spare * {"center": 0.5, "end": 1}.get(manner, 0)
        if manner == "space_between" and len(children) > 1:
            gap += spare / (len(children) - 1)
        elif manner == "space_around" and children:
            at += spare / len(children) / 2
            gap += spare / len(children)
        starts = list(accumulate((each + gap for each in lengths), initial=at))
        return list(zip(starts, lengths, strict=False))  # the last start is past the end
