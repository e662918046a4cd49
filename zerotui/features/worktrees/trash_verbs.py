"""These verbs list, restore and delete what removed worktrees have left in the trash."""

import time
from typing import Annotated

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.worktrees import trash
from zerotui.features.worktrees.schema import RestoredFiles, TrashRow
from zerotui.features.worktrees.verbs import SECTION
from zerotui.git.checkouts import checkouts_of
from zerotui.mux.folder_finder import FolderFinder, FolderOption
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import listing, printable, suggestion, table

_ENTRY = Arg("A name from `worktree trash`.", Ref("NAME"), complete="worktree trash")


def _find(entries: list[trash.TrashEntry], name: str) -> trash.TrashEntry:
    if found := next((each for each in entries if each.name == name), None):
        return found
    hint = suggestion(name, [each.name for each in entries]) or "See `zerotui worktree trash`."
    raise ZerotuiError(f"Nothing in the trash is called {name!r}. {hint}")


def _show_list(found: list[TrashRow]) -> str:
    rows = [
        (each["name"], time.strftime("%Y-%m-%d %H:%M", time.localtime(each["removed"])), each["contents"])
        for each in found
    ]
    return table([("NAME", "REMOVED", "KEPT"), *rows]) if rows else "The trash is empty."


@verb("worktree trash", Risk.READS, PEOPLE, section=SECTION, show=_show_list)
async def ls(folders: FolderFinder, caller: Caller, /, folder: FolderOption = None) -> list[TrashRow]:
    """List what was kept of a repository's removed worktrees."""
    git = folders.git(caller, folder, is_asked=False)
    return [entry.describe() for entry in await trash.entries(git)]


def _show_restored(done: RestoredFiles) -> str:
    return printable(f"Restored to {done['folder']}: {listing(done['restored']) or 'no file'}.")


def _shortfall(done: RestoredFiles) -> ZerotuiError | None:
    if not done["left"]:
        return None
    names = printable(listing(done["left"]))
    return RefusedError(f"These stay in the trash, since their places are taken: {names}. Use another --to.")


@verb("worktree restore", Risk.WRITES, PEOPLE, section=SECTION, show=_show_restored, shortfall=_shortfall)
async def restore(
    folders: FolderFinder,
    caller: Caller,
    /,
    name: Annotated[str, _ENTRY],
    to: Annotated[str | None, Opt("Where they go, if not to the worktree, added again.", Ref("DIR"))] = None,
    folder: FolderOption = None,
) -> RestoredFiles:
    """Move a removed worktree's files out of the trash. No file is overwritten."""
    git = folders.git(caller, folder, is_asked=True)
    entry = _find(await trash.entries(git), name)
    target = caller.path(to) if to else entry.worktree
    if not (to or any(each.folder == target and each.is_there for each in await checkouts_of(git))):
        raise ZerotuiError(
            f"There is no worktree at {printable(target)}. Add it again, or name a folder with --to."
        )
    restored = await trash.restore(entry, target)
    if entry.is_empty:
        await trash.delete(git, entry)
    return {"folder": target, "restored": restored, "left": entry.paths_left}


@verb("worktree purge", Risk.WRITES, PEOPLE, section=SECTION)
async def purge(
    folders: FolderFinder, caller: Caller, /, names: Annotated[list[str], _ENTRY], folder: FolderOption = None
) -> None:
    """Delete what the trash has kept of these worktrees, for good."""
    git = folders.git(caller, folder, is_asked=True)
    entries = await trash.entries(git)
    for entry in [_find(entries, name) for name in dict.fromkeys(names)]:
        await trash.delete(git, entry)
