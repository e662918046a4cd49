"""The tools for files. A docstring is what the model reads, so each is short and plain."""

from functools import partial
from typing import Annotated

from pydantic import Field

from zerotui.assistant.consent import DeclinedError
from zerotui.assistant.sight import Part, digest_of
from zerotui.assistant.tools import changing, secrecy, secret_files
from zerotui.assistant.tools.bench import Bench
from zerotui.core.redaction import remember
from zerotui.core.text import printable, quoted, whole
from zerotui.core.verbs import EVERYONE, Arg, Risk, verb

File = Annotated[str, Arg("The file's path."), Field(min_length=1)]
Folder = Annotated[str, Arg("A folder. The whole workspace by default.")]


def contents(name: str, text: str) -> str:
    """With a tag of its own, since SVG has </text>, and an edit must quote a file exactly."""
    return quoted(printable(name), whole(text), "contents")


@verb("list_files", Risk.READS, EVERYONE, section=None)
async def list_files(bench: Bench, /, path: Folder = ".") -> str:
    """List what is in one folder."""
    return contents(path, await bench.look("listing", path=path))


@verb("find_files", Risk.READS, EVERYONE, section=None)
async def find_files(
    bench: Bench, /, pattern: Annotated[str, Arg("Such as *.py or src/**/test_*.")], path: Folder = "."
) -> str:
    """Find files by name."""
    return contents("find_files", await bench.look("find", pattern=pattern, path=path))


@verb("grep", Risk.READS, EVERYONE, section=None)
async def grep(
    bench: Bench,
    /,
    text: Annotated[str, Arg("What to look for."), Field(min_length=1)],
    path: Folder = ".",
    glob: Annotated[str, Arg("Only in files named like this.")] = "*",
    regex: Annotated[bool, Arg("Whether the text is a regular expression.")] = False,
) -> str:
    """Find the lines that hold a text."""
    return contents("grep", await bench.look("grep", text=text, path=path, glob=glob, regex=regex))


@verb("read_file", Risk.READS, EVERYONE, section=None)
async def read_file(
    bench: Bench,
    /,
    path: File,
    line: Annotated[int, Arg("The first line."), Field(ge=0)] = 1,
    lines: Annotated[int | None, Arg("How many."), Field(ge=1)] = None,
) -> str:
    """Read a text file."""
    read = partial(bench.look, "read", path=path, line=line or 1, lines=lines, room=bench.room)
    found, remark = await read(), ""
    if found["secrets"]:
        is_ordinary = found["secrets"] == "some"
        try:
            otherwise = "If you decline, it gets the file without them." * is_ordinary
            await secrecy.allow_reading(bench, found["path"], found["version"], otherwise)
        except DeclinedError:
            if not is_ordinary:
                raise
            found, remark = await read(hides=True), secrecy.HIDDEN
        else:
            remember(found["values"])
            remark = secret_files.REMARK
    result = "\n".join(filter(None, (contents(path, found["text"]), found["remark"], remark)))
    bench.conversation.note_version(found["path"], found["version"])
    if found["whole_lines"]:
        first, last, total = found["whole_lines"]
        bench.conversation.sight.add(
            Part(found["path"], found["version"], first, last, total, digest_of(result))
        )
    is_redacted = remark == secrecy.HIDDEN or bench.request.redact(result) != result
    bench.conversation.sight.note_read(found["path"], is_redacted=is_redacted)
    return result


@verb("write_file", Risk.WRITES, EVERYONE, section=None)
async def write_file(bench: Bench, /, path: File, content: Annotated[str, Arg("All of its text.")]) -> str:
    """Create a file, or replace all of one that you have read."""
    return await changing.change(bench, path, {"content": content})


@verb("edit_file", Risk.WRITES, EVERYONE, section=None)
async def edit_file(
    bench: Bench,
    /,
    path: File,
    old: Annotated[str, Arg("Exact text that occurs once."), Field(min_length=1)],
    new: Annotated[str, Arg("What takes its place.")],
) -> str:
    """Replace one piece of a file."""
    return await changing.change(bench, path, {"old": old, "new": new})
