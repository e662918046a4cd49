"""This is what the server asks of the worker that draws graphs."""

from zerotui.diagrams.schema import GraphPicture
from zerotui.runtime.worker_operations import Operation

# The request gives each key's dependencies.
DRAW_GRAPH = Operation[dict[str, list[str]], None, GraphPicture | None]("draw graph")
