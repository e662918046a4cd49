"""This worker draws graphs."""

from zerotui.diagrams.mermaid import draw_graph
from zerotui.diagrams.operations import DRAW_GRAPH
from zerotui.runtime.worker_main import serve

if __name__ == "__main__":
    serve(DRAW_GRAPH.answered_by(draw_graph))
