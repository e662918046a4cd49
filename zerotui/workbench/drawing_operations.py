"""This is what the server asks of the worker that draws graphs."""

from zerotui.core.operations import Operation
from zerotui.workbench.drawing_schema import GraphPicture

# The request gives each key's dependencies.
DRAW_GRAPH = Operation[dict[str, list[str]], None, GraphPicture | None]("draw graph")
