"""These tools read and change files. A docstring is what the model reads, so each is short."""

from typing import Annotated

from pydantic import Field

from zerotui.features.assistant.consent import DeclinedError
from zerotui.features.assistant.seen_lines import SeenPart, digest_of
from zerotui.features.assistant.tools import file_edit, operations, secret_files, secret_guard
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.text.redaction import remember
from zerotui.text.strings import printable, quoted, replace_surrogates

File = Annotated[str, Arg("The file's path."), Field(min_length=1)]
Folder = Annotated[str, Arg("A folder. The whole workspace by default.")]


def contents(name: str, text: str) -> str:
    """Quote a text with a tag of its own, since SVG has </text>, and an edit must quote a file exactly."""
    return quoted(printable(name), replace_surrogates(text), "contents")


@verb("list_files", Risk.READS, EVERYONE, section=None)
async def list_files(context: ToolContext, /, path: Folder = ".") -> str:
    """List what is in one folder."""
    return contents(path, await context.look(operations.LIST_FOLDER, path, None))


@verb("find_files", Risk.READS, EVERYONE, section=None)
async def find_files(
    context: ToolContext,
    /,
    pattern: Annotated[str, Arg("Such as *.py or src/**/test_*.")],
    path: Folder = ".",
) -> str:
    """Find files by name."""
    return contents("find_files", await context.look(operations.FIND, path, pattern))


@verb("grep", Risk.READS, EVERYONE, section=None)
async def grep(
    context: ToolContext,
    /,
    text: Annotated[str, Arg("What to look for."), Field(min_length=1)],
    path: Folder = ".",
    glob: Annotated[str, Arg("Only in files named like this.")] = "*",
    regex: Annotated[bool, Arg("Whether the text is a regular expression.")] = False,
) -> str:
    """Find the lines that hold a text."""
    options = operations.GrepOptions(text=text, glob=glob, regex=regex)
    return contents("grep", await context.look(operations.GREP, path, options))


@verb("read_file", Risk.READS, EVERYONE, section=None)
async def read_file(
    context: ToolContext,
    /,
    path: File,
    line: Annotated[int, Arg("The first line."), Field(ge=0)] = 1,
    lines: Annotated[int | None, Arg("How many."), Field(ge=1)] = None,
) -> str:
    """Read a text file."""
    options = operations.ReadOptions(line=line or 1, lines=lines, room=context.room)
    found = await context.look(operations.READ, path, options)
    remark = ""
    if found["secrets"]:
        is_ordinary = found["secrets"] == "some"
        try:
            otherwise = "If you decline, it gets the file without them." if is_ordinary else ""
            await secret_guard.allow_reading(context, found["path"], found["version"], otherwise)
        except DeclinedError:
            if not is_ordinary:
                raise
            options["hides"] = True
            found = await context.look(operations.READ, path, options)
            remark = secret_guard.HIDDEN
        else:
            remember(found["values"])
            remark = secret_files.REMARK
    result = "\n".join(filter(None, (contents(path, found["text"]), found["remark"], remark)))
    context.conversation.note_version(found["path"], found["version"])
    if found["whole_lines"]:
        first, last, total = found["whole_lines"]
        part = SeenPart(found["path"], found["version"], first, last, total, digest_of(result))
        context.conversation.seen.add(part)
    is_redacted = remark == secret_guard.HIDDEN or context.request.redact(result) != result
    context.conversation.seen.note_read(found["path"], is_redacted=is_redacted)
    return result


@verb("write_file", Risk.WRITES, EVERYONE, section=None)
async def write_file(
    context: ToolContext, /, path: File, content: Annotated[str, Arg("All of its text.")]
) -> str:
    """Create a file, or replace all of one that you have read."""
    return await file_edit.change(context, path, {"content": content})


@verb("edit_file", Risk.WRITES, EVERYONE, section=None)
async def edit_file(
    context: ToolContext,
    /,
    path: File,
    old: Annotated[str, Arg("Exact text that occurs once."), Field(min_length=1)],
    new: Annotated[str, Arg("What takes its place.")],
) -> str:
    """Replace one piece of a file."""
    return await file_edit.change(context, path, {"old": old, "new": new})
