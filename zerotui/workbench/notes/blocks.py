"""Cutting a note into blocks, and drawing those that are pictures. Only the drawing worker loads this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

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
    markdown: str = ""  # the text, made to render rightly with nothing around it


def blocks_of(text: str, name: str, width: int) -> Iterator[Block]:
    if name.lower().endswith(".pen"):
        for drawing in pencil.draw(text, name, width):
            yield Block("frame", 1, "\n".join(drawing), drawing=drawing)
        return
    if front := _FRONT_MATTER.match(text):
        yield Block("code", 1, front[0].rstrip("\n"), "yaml")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = text.split("\n")
    found: dict[str, Any] = {}
    tokens, ordinal = MarkdownIt().enable("table").disable("inline").parse(text, found), 0
    links = {name: f"[{name}]: <{link['href']}>" for name, link in found.get("references", {}).items()}
    for token in (each for each in tokens if each.map):
        start, end = token.map or (0, 0)
        code, language = token.content.removesuffix("\n"), "".join(token.info.lower().split()[:1])
        source = "\n".join(lines[start:end]).rstrip() if token.level <= 1 else ""
        if token.type == "fence" and language == "mermaid":
            drawing, problem = mermaid.draw(code, width)
            yield Block("diagram", start + 1, code, language, drawing, problem)
        elif token.type == "list_item_open" and token.level == 1:
            # Each item is a block, since a list is so often one of things to do.
            shown = (
                re.sub(r"^( *)[0-9]+", rf"\g<1>{ordinal}", source)
                if len(token.info) == len(str(ordinal))
                else source
            )
            yield Block("item", start + 1, source, markdown=_with_links(shown, links))
            ordinal += 1
        elif token.level:
            continue
        elif token.type.endswith("list_open"):
            ordinal = int(token.attrs.get("start", 1))
        elif token.type in ("fence", "code_block", "html_block"):
            yield Block("code", start + 1, code, "html" if token.type == "html_block" else language)
        else:
            yield Block("text", start + 1, source, markdown=_with_links(source, links))


def _with_links(markdown: str, links: dict[str, str]) -> str:
    names = (name.upper() for name in re.findall(r"\[([^][]+)\]", markdown))
    return "\n\n".join([markdown, *(links[name] for name in dict.fromkeys(names) if name in links)])
