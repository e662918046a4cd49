"""This worker draws graphs."""

from zerotui.core.working import serve
from zerotui.workbench.drawing_operations import DRAW_GRAPH
from zerotui.workbench.mermaid import draw_graph

if __name__ == "__main__":
    serve(DRAW_GRAPH.answered_by(draw_graph))
