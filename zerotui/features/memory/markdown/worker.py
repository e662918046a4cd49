"""This worker cuts Markdown files into sections."""

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from zerotui.errors import ZerotuiError
from zerotui.features.memory.markdown.operations import READ_MARKDOWN, MarkdownFile, MarkdownReadRequest
from zerotui.platform.user_files import decode, parse_yaml, read_bytes, walk
from zerotui.runtime import worker_main
from zerotui.text.redaction import redact
from zerotui.text.strings import is_unicode, printable

MAX_FILE, MAX_FILES, MAX_SECTIONS = 1 << 20, 5000, 300
_PART = 1500  # characters
_WALK_SECONDS = 20
_front_matter = re.compile(r"---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL).match
_parse = MarkdownIt().disable("inline").parse


def _parts(body: str) -> Iterator[str]:
    """Cut a long section between paragraphs, or else between lines or words."""
    while len(body) > _PART:
        cuts = (at for mark in ("\n\n", "\n", " ") if (at := body.rfind(mark, _PART // 2, _PART)) > 0)
        cut = next(cuts, _PART)
        yield body[:cut]
        body = body[cut:].strip()
    yield from filter(None, [body])


def sections(text: str) -> Iterator[tuple[str, str]]:
    lines = text.split("\n")
    title, start = "", 0
    for token, following in pairwise(_parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield from ((title, part) for part in _parts("\n".join(lines[start : token.map[0]]).strip()))
            title, start = following.content, token.map[1]
    yield from ((title, part) for part in _parts("\n".join(lines[start:]).strip()))


def _split(path: Path, data: bytes, marker: str | None) -> list[tuple[str, str]]:
    """Return a file's parts.

    With a marker, it is a note of basic-memory's, which stays in one piece unless it is one of ours.
    """
    text = re.sub("\r\n?", "\n", decode(data, path))
    fields = {}
    if found := _front_matter(text):
        with suppress(ZerotuiError):
            fields = parse_yaml(found[1] or "", path)
        text = text[found.end() :]
    text = redact(text)  # before a cut can split a key
    if marker is None:
        return list(sections(text)) or [("", "")]
    if marker in fields:
        return []
    tags = fields.get("tags") or []
    if isinstance(tags, list):
        tags = ", ".join(str(tag) for tag in tags if isinstance(tag, str | int))
    title = fields.get("title") if isinstance(fields.get("title"), str) else path.stem
    return [(str(title), f"{text[:_PART].strip()}\n{tags if isinstance(tags, str) else ''}")]


def _read_file(root: str, name: str, known: str | None, marker: str | None) -> MarkdownFile:
    path = Path(root, name)
    if not is_unicode(name):
        raise ZerotuiError(f"The name {printable(name)} is not UTF-8. Rename it.")
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise ZerotuiError(f"{printable(name)} leads outside the folder.")
    data = read_bytes(path, MAX_FILE)
    digest = hashlib.sha256(data).hexdigest()[:16]
    return {"name": name, "digest": digest, "parts": None if digest == known else _split(path, data, marker)}


def read_folder(request: MarkdownReadRequest) -> Generator[MarkdownFile, None, list[str]]:
    """Yield each file, with no parts if it is as it was. Return what was left out, and why."""
    root = request["root"]
    problems = []
    names = walk(root, _WALK_SECONDS) if request["names"] is None else request["names"]
    found = sorted({name for name in names if name.lower().endswith((".md", ".markdown"))})
    found = [name for name in found if os.path.lexists(os.path.join(root, name))]
    for name in found[:MAX_FILES]:
        try:
            file = _read_file(root, name, request["known"].get(name), request["marker"])
        except ZerotuiError as error:
            problems.append(str(error))
            continue
        if file["parts"] and len(file["parts"]) > MAX_SECTIONS:
            problems.append(f"Only the first {MAX_SECTIONS} sections of {printable(name)} are indexed.")
            del file["parts"][MAX_SECTIONS:]
        yield file
    if len(found) > MAX_FILES:
        problems.append(f"Only the first {MAX_FILES:,} files are indexed.")
    return problems


if __name__ == "__main__":
    worker_main.serve(READ_MARKDOWN.streamed_by(read_folder))
