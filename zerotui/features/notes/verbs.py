"""These verbs list, show, save and send notes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import trio
from pydantic import Field

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.notes import files, schema
from zerotui.features.notes.operations import SPLIT_NOTE, NoteRequest
from zerotui.features.notes.service import NoteService
from zerotui.git.commands import Git
from zerotui.mux.folder_finder import FolderFinder, FolderOption
from zerotui.platform.paths import Paths
from zerotui.remote.text_to_pane.schema import SentText
from zerotui.remote.text_to_pane.service import Recipients
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Ref, Risk, Target, verb
from zerotui.text.strings import count, printable, without_controls

SECTION = "Workbench"

File = Annotated[str, Arg("A Markdown or Pencil file.", Ref("FILE"))]
Width = Annotated[int, Opt("The columns that a drawing may take.", "N"), Field(ge=10, le=1000)]


def _path(caller: Caller, file: str) -> Path:
    if not files.is_note(file):
        name = os.path.basename(file)
        raise UsageError(f"{name!r} is not a note. Its name must end in .md, .markdown or .pen.")
    return Path(caller.path(file))


def _show_list(names: list[str]) -> str | None:
    return "\n".join(map(printable, names)) or None


@verb(schema.LIST_NOTES, Risk.READS, PEOPLE, section=SECTION, show=_show_list)
async def ls(folders: FolderFinder, caller: Caller, /, folder: FolderOption = None) -> list[str]:
    """List the Markdown and Pencil files, without those that git ignores."""
    root = folders.find(caller, folder)
    names = None
    with suppress(ZerotuiError):
        git = Git.around(root, caller.environment).at(root)
        names = await git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return await trio.to_thread.run_sync(files.list_notes, root, names or None)


def _show(note: schema.ShownNote) -> str | None:
    lines = []
    for number, block in enumerate(note["blocks"], 1):
        body = block["drawing"] or block["text"].split("\n")
        if block["problem"]:
            body.append(f"({block['problem']})")
        lines += [f"{'' if row else number:>4}  {line}".rstrip() for row, line in enumerate(body)]
    return "\n".join(map(printable, lines)) or None


@verb(schema.SHOW_NOTE, Risk.READS, PEOPLE, section=SECTION, show=_show)
async def show(notes: NoteService, caller: Caller, /, file: File, width: Width = 74) -> schema.ShownNote:
    """Print a note in numbered blocks, with its diagrams and frames drawn."""
    text, version = await trio.to_thread.run_sync(files.read, _path(caller, file))
    request = NoteRequest(text=without_controls(text), name=os.path.basename(file), width=width)
    return {"version": version, "blocks": await notes.drawings.draw(SPLIT_NOTE, request)}


@verb(schema.SEND_BLOCK, Risk.RUNS, PEOPLE, section=SECTION, show=lambda sent: sent["status"], runs="here")
async def send(
    recipients: Recipients,
    notes: NoteService,
    caller: Caller,
    /,
    file: File,
    block: Annotated[int, Arg("Its number in `notes show`.", "BLOCK")],
    target: Target,
    version: Annotated[str | None, Opt("Refuse if the note is no longer at this version.", "VERSION")] = None,
) -> SentText:
    """Send a block to a pane. An agent gets a message; any other program gets a paste, with no Enter."""
    note = await show.function(notes, caller, file)
    if version not in (None, note["version"]):
        raise RefusedError("The note has changed, and nothing was sent. Look at it again.")
    blocks = note["blocks"]
    if not 1 <= block <= len(blocks):
        raise ZerotuiError(f"{file} has {count(len(blocks), 'block')}. `zerotui notes show` numbers them.")
    text = blocks[block - 1]["text"]
    recipient = await recipients.find(caller, target)
    return await (recipient.tell(text) if recipient.is_agent else recipient.paste(text))


@verb("note-paste", Risk.RUNS, PEOPLE, section=None)
async def paste(
    recipients: Recipients, caller: Caller, /, target: Target, text: Annotated[str, Arg("A block.")]
) -> SentText:
    """Paste a block of another host's note, with no Enter."""
    recipient = await recipients.find(caller, target)
    return await recipient.paste(text)


@verb(schema.NOTE_SOURCE, Risk.READS, PEOPLE, section=None, result="verbatim")
async def source(caller: Caller, /, file: File) -> schema.NoteSource:
    """Fetch a note's `text` and `version`, to edit it. One that does not exist yet has no version."""
    path = _path(caller, file)
    if not await trio.Path(path).exists():
        return {"text": "", "version": None}
    text, version = await trio.to_thread.run_sync(files.read, path)
    return {"text": text, "version": version}


@verb(schema.SAVE_NOTE, Risk.WRITES, PEOPLE, section=None)
async def save(
    paths: Paths,
    caller: Caller,
    /,
    file: File,
    text: Annotated[str, Arg("All of it.")],
    version: Annotated[str | None, Arg("The version that was edited.")] = None,
) -> schema.SavedNote:
    """Save a note. If it has changed since that version, the text goes to a file `beside` it."""
    path = _path(caller, file)
    saved = await trio.to_thread.run_sync(files.save_or_rescue, path, text, version, paths.unsaved_notes)
    written = await source.function(caller, str(saved))
    return {"beside": None if saved == path else str(saved), "version": written["version"]}


@verb(schema.FOLLOW_NOTES, Risk.READS, PEOPLE, section=None)
async def follow(
    notes: NoteService,
    caller: Caller,
    /,
    paths: Annotated[list[str], Arg("Notes and folders."), Field(max_length=4)],
) -> None:
    """Have this UI sent `note-changed` when these change, and no longer for those named before."""
    notes.follow(caller, [Path(caller.path(path)) for path in paths])
