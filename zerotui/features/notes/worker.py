"""This worker cuts a note into blocks, and draws those that are pictures."""

import re
from collections.abc import Generator, Iterator
from typing import Any

from markdown_it import MarkdownIt

from zerotui.diagrams import mermaid
from zerotui.features.notes import pencil_wireframes
from zerotui.features.notes.operations import SPLIT_NOTE, NoteRequest
from zerotui.features.notes.schema import BlockKind, NoteBlock
from zerotui.runtime.worker_main import serve

_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*?\n(?:---|\.\.\.)(?:\n|$)", re.DOTALL)


def _block(kind: BlockKind, line: int, text: str, language: str = "") -> NoteBlock:
    return NoteBlock(kind=kind, line=line, text=text, language=language, drawing=[], problem="", markdown="")


def blocks_of(text: str, name: str, width: int) -> Iterator[NoteBlock]:
    if name.lower().endswith(".pen"):
        for drawing in pencil_wireframes.draw(text, name, width):
            yield _block("frame", 1, "\n".join(drawing)) | {"drawing": drawing}
        return
    if front := _FRONT_MATTER.match(text):
        yield _block("code", 1, front[0].rstrip("\n"), "yaml")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = text.split("\n")
    found: dict[str, Any] = {}  # where the parser leaves the links' definitions
    tokens = MarkdownIt().enable("table").disable("inline").parse(text, found)
    ordinal = 0
    links = {name: f"[{name}]: <{link['href']}>" for name, link in found.get("references", {}).items()}
    for token in (each for each in tokens if each.map):
        start, end = token.map or (0, 0)
        code = token.content.removesuffix("\n")
        language = "".join(token.info.lower().split()[:1])
        source = "\n".join(lines[start:end]).rstrip() if token.level <= 1 else ""
        if token.type == "fence" and language == "mermaid":
            drawing, problem = mermaid.draw(code, width)
            yield _block("diagram", start + 1, code, language) | {"drawing": drawing, "problem": problem}
        elif token.type == "list_item_open" and token.level == 1:
            # Each item is a block, since a list is so often one of things to do.
            shown = source
            if len(token.info) == len(str(ordinal)):
                shown = re.sub(r"^( *)[0-9]+", rf"\g<1>{ordinal}", source)
            yield _block("item", start + 1, source) | {"markdown": _with_links(shown, links)}
            ordinal += 1
        elif token.level:
            continue
        elif token.type.endswith("list_open"):
            ordinal = int(token.attrs.get("start", 1))
        elif token.type in ("fence", "code_block", "html_block"):
            yield _block("code", start + 1, code, "html" if token.type == "html_block" else language)
        else:
            yield _block("text", start + 1, source) | {"markdown": _with_links(source, links)}


def _with_links(markdown: str, links: dict[str, str]) -> str:
    names = (name.upper() for name in re.findall(r"\[([^][]+)\]", markdown))
    return "\n\n".join([markdown, *(links[name] for name in dict.fromkeys(names) if name in links)])


def _split(request: NoteRequest) -> Generator[None, None, list[NoteBlock]]:
    blocks = []
    for block in blocks_of(**request):
        blocks.append(block)
        yield None  # so that it can be cancelled here
    return blocks


if __name__ == "__main__":
    serve(SPLIT_NOTE.streamed_by(_split))
