"""Cutting a note into blocks, and drawing those that are pictures. Only the drawing worker loads this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt

from zerotui.workbench import mermaid
from zerotui.workbench.notes import pencil

_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*?\n(?:---|\.\.\.)(?:\n|$)", re.DOTALL)


@dataclass(frozen=True)
class Block:
    kind: Literal["text", "item", "code", "diagram", "frame"]
    line: int  # where it starts in the file
    text: str  # what a pane is sent: Markdown, but for code only what is inside the fence
    language: str = ""
    drawing: list[str] = field(default_factory=list)
    problem: str = ""  # why a diagram is not drawn


def blocks_of(text: str, name: str, width: int) -> Iterator[Block]:
    if name.lower().endswith(".pen"):
        for drawing in pencil.draw(text, name, width):
            yield Block("frame", 1, "\n".join(drawing), drawing=drawing)
        return
    if front := _FRONT_MATTER.match(text):
        yield Block("code", 1, front[0].rstrip("\n"), "yaml")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = text.split("\n")
    for token in MarkdownIt().enable("table").disable("inline").parse(text):
        # Each item of a list is a block, since a list is so often one of things to do.
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map is None or not (is_item or (token.level == 0 and not token.type.endswith("list_open"))):
            continue
        start, end = token.map
        code, language = token.content.removesuffix("\n"), "".join(token.info.lower().split()[:1])
        if token.type == "fence" and language == "mermaid":
            drawing, problem = mermaid.draw(code, width)
            yield Block("diagram", start + 1, code, language, drawing, problem)
        elif token.type in ("fence", "code_block", "html_block"):
            yield Block("code", start + 1, code, "html" if token.type == "html_block" else language)
        else:
            yield Block("item" if is_item else "text", start + 1, "\n".join(lines[start:end]).rstrip())
