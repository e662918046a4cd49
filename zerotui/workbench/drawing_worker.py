"""The other end of ``drawing.py``."""

from collections.abc import Generator
from typing import Any

from zerotui.core.working import serve
from zerotui.workbench import mermaid
from zerotui.workbench.notes.blocks import blocks_of


def _handle(request: dict[str, Any]) -> Generator[None, None, object]:
    if "graph" in request:
        return mermaid.draw_graph(request["graph"])
    blocks = []
    for block in blocks_of(request["text"], request["name"], request["width"]):
        blocks.append(vars(block))
        yield None
    return blocks


if __name__ == "__main__":
    serve(_handle)
