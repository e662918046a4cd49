"""This is the result of drawing a graph."""

from typing import TypedDict


class GraphPicture(TypedDict):
    """A picture is a graph drawn with empty boxes, which its reader labels."""

    lines: list[str]
    labels: dict[str, list[int]]  # each key's row, column and width
