"""Listing, showing, saving and sending notes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import trio
from pydantic import Field

from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.git import Git
from zerotui.core.paths import Paths
from zerotui.core.text import count, printable, without_controls
from zerotui.core.verbs import PEOPLE, Arg, Opt, Risk, Target, verb
from zerotui.workbench.drawing import Drawings
from zerotui.workbench.notes import files
from zerotui.workbench.notes.following import Following
from zerotui.workbench.places import Folder, folder_for
from zerotui.workbench.recipients import find_recipient
from zerotui.workbench.repos.worktree_verbs import SECTION

File = Annotated[str, Arg("A Markdown or Pencil file.", "FILE")]
Width = Annotated[int, Opt("The columns that a drawing may take.", "N"), Field(ge=10, le=1000)]


def _path(caller: Caller, file: str) -> Path:
    files.check_name(file)
    return Path(caller.path(file))


@verb(
    "notes ls",
    Risk.READS,
    PEOPLE,
    section=SECTION,
    show=lambda found: "\n".join(map(printable, found)) or None,
)
async def ls(office: Office, caller: Caller, /, folder: Folder = None) -> list[str]:
    """List the Markdown and Pencil files, without those that git ignores."""
    root, names = folder_for(office, caller, folder), None
    with suppress(ZerotuiError):
        git = Git.around(root, caller.environment).at(root)
        names = await git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return await trio.to_thread.run_sync(files.among, root, names or None)


def _show(note: dict[str, Any]) -> str | None:
    lines = []
    for number, block in enumerate(note["blocks"], 1):
        body = block["drawing"] or [
            *block["text"].split("\n"),
            *[f"({block['problem']})"] * bool(block["problem"]),
        ]
        lines += [f"{'' if row else number:>4}  {line}".rstrip() for row, line in enumerate(body)]
    return "\n".join(map(printable, lines)) or None


@verb("notes show", Risk.READS, PEOPLE, section=SECTION, show=_show)
async def show(drawings: Drawings, caller: Caller, /, file: File, width: Width = 74) -> dict[str, Any]:
    """Print a note in numbered blocks, with its diagrams and frames drawn."""
    text, version = await trio.to_thread.run_sync(files.read, _path(caller, file))
    request = {"text": without_controls(text), "name": os.path.basename(file), "width": width}
    return {"version": version, "blocks": await drawings.draw(request)}


@verb("notes send", Risk.RUNS, PEOPLE, section=SECTION, show=lambda sent: sent["status"])
async def send(
    office: Office,
    drawings: Drawings,
    caller: Caller,
    /,
    file: File,
    block: Annotated[int, Arg("Its number in `notes show`.", "BLOCK")],
    target: Target,
    version: Annotated[str | None, Opt("Refuse if the note is no longer at this version.", "VERSION")] = None,
) -> dict[str, str]:
    """Send a block to a pane. An agent gets a message; any other program gets a paste, with no Enter."""
    note = await show.function(drawings, caller, file)
    if version not in (None, note["version"]):
        raise RefusedError("The note has changed, and nothing was sent. Look at it again.")
    if not 1 <= block <= len(note["blocks"]):
        raise ZerotuiError(
            f"{file} has {count(len(note['blocks']), 'block')}. `zerotui notes show` numbers them."
        )
    text, recipient = note["blocks"][block - 1]["text"], await find_recipient(office, caller, target)
    return await (recipient.tell(text) if recipient.is_agent else recipient.paste(text))


@verb("note-paste", Risk.RUNS, PEOPLE, section=None)
async def paste(
    office: Office, caller: Caller, /, target: Target, text: Annotated[str, Arg("A block.")]
) -> dict[str, str]:
    """Paste a block of another host's note, with no Enter."""
    return await (await find_recipient(office, caller, target)).paste(text)


@verb("note-source", Risk.READS, PEOPLE, section=None)
async def source(caller: Caller, /, file: File) -> dict[str, str | None]:
    """Fetch a note's `text` and `version`, to edit it. One that does not exist yet has no version."""
    path = _path(caller, file)
    text, version = (
        await trio.to_thread.run_sync(files.read, path) if await trio.Path(path).exists() else ("", None)
    )
    return {"text": text, "version": version}


@verb("note-save", Risk.WRITES, PEOPLE, section=None)
async def save(
    paths: Paths,
    caller: Caller,
    /,
    file: File,
    text: Annotated[str, Arg("All of it.")],
    version: Annotated[str | None, Arg("The version that was edited.")] = None,
) -> dict[str, Any]:
    """Save a note. If it has changed since that version, the text goes to a file `beside` it."""
    path = _path(caller, file)
    try:
        saved = await trio.to_thread.run_sync(files.save, path, text, version)
    except ZerotuiError as error:
        try:
            copy = await trio.to_thread.run_sync(files.rescue, paths.unsaved_notes, path.name, text)
        except ZerotuiError:
            raise error from None
        raise ZerotuiError(f"{error} A copy of your text is in {copy}.") from None
    return {
        "beside": None if saved == path else str(saved),
        "version": (await source.function(caller, str(saved)))["version"],
    }


@verb("notes-follow", Risk.READS, PEOPLE, section=None)
async def follow(
    following: Following,
    caller: Caller,
    /,
    paths: Annotated[list[str], Arg("Notes and folders."), Field(max_length=4)],
) -> None:
    """Have this UI sent `note-changed` when these change, and no longer for those named before."""
    following.aim(caller, [Path(caller.path(path)) for path in paths])
