"""These verbs index a workspace's Markdown.

Only a person can, or an agent could write a file and have it recalled.
"""

from contextlib import suppress
from typing import Annotated

from zerotui.errors import ZerotuiError
from zerotui.features.memory.schema import IndexReport
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage import recalled_texts
from zerotui.features.memory.verbs.common import SECTION
from zerotui.git.commands import Git
from zerotui.mux.program_launch import check_folder
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Ref, Risk, verb
from zerotui.text.strings import count, listing, one_line

Folder = Annotated[str, Arg("The workspace. In a repository, all of that is taken.", Ref("DIR"))]


def show_indexed(result: IndexReport) -> str:
    """Word the result. It names the changed files, since an agent may have written one."""
    changed = f"New or changed: {listing(result['changed'], 40)}." if result["changed"] else ""
    counts = f"{count(result['files'], 'file')} indexed, and {result['removed']:,} removed."
    return "\n".join(filter(None, [*map(one_line, result["problems"]), changed, counts]))


async def index_in(
    memories: MemoryService, caller: Caller, folder: str, *, must_exist: bool = False
) -> IndexReport:
    memories.require_on()
    check_folder(folder)
    place = await memories.place(folder)
    if must_exist and not await memories.use(lambda db: recalled_texts.digests(db, "section", place.project)):
        raise ZerotuiError(f"{place.root} has no index yet. Run `zerotui knowledge init`.")
    names = None
    if place.is_repository:
        with suppress(ZerotuiError):
            git = Git(place.root, caller.environment)
            names = await git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return await memories.index("section", place.project, place.root, names, caller)


@verb("knowledge init", Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_indexed)
async def init(memories: MemoryService, caller: Caller, /, folder: Folder = ".") -> IndexReport:
    """Index the Markdown files that git does not ignore, so that their sections are recalled."""
    return await index_in(memories, caller, caller.path(folder))


@verb("knowledge update", Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_indexed)
async def update(memories: MemoryService, caller: Caller, /, folder: Folder = ".") -> IndexReport:
    """Index the files that have changed since, and drop those that are gone."""
    return await index_in(memories, caller, caller.path(folder), must_exist=True)


@verb("knowledge rm", Risk.WRITES, PEOPLE.strict, section=SECTION, show=show_indexed)
async def rm(memories: MemoryService, caller: Caller, /, folder: Folder = ".") -> IndexReport:
    """Drop the workspace's index. No file is touched."""
    place = await memories.place(caller.path(folder))
    indexed = await memories.index("section", place.project, place.root, [])
    await memories.purge()
    return indexed
