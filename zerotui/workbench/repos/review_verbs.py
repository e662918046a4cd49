"""Reviewing a checkout's changes, and sending the comments to an agent."""

import os
import re
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import trio
from pydantic import Field

from zerotui.agents.watch import Watch
from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError, ZerotuiError
from zerotui.core.git import Git, GitError
from zerotui.core.paths import is_within
from zerotui.core.text import count, listing, one_line, printable, table, whole, without_controls
from zerotui.core.trust import git_for
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, verb
from zerotui.workbench.places import Folder, agents_in, folder_for
from zerotui.workbench.recipients import find_recipient
from zerotui.workbench.repos import comments as remarks
from zerotui.workbench.repos.comments import Comment, Comments
from zerotui.workbench.repos.diffs import Change, compare
from zerotui.workbench.repos.worktree_verbs import SECTION

Base = Annotated[
    str | None,
    Opt("Show what has changed since it parted from this. A worktree's base, or else HEAD.", "REF"),
]
CommentText = Annotated[str, Arg("What to say, or - for standard input.", stdin=True)]
CommentId = Annotated[str, Arg("A comment's id, such as c3.", "ID")]


def _git(office: Office, caller: Caller, folder: str | None) -> Git:
    return git_for(office.config, caller, folder_for(office, caller, folder), is_asked=True)


def _describe(comment: Comment) -> dict[str, Any]:
    hidden = ("number", "folder", "around")
    return {"id": comment.id} | {name: value for name, value in asdict(comment).items() if name not in hidden}


async def _current(comments: Comments, git: Git, changes: list[Change]) -> list[Comment]:
    found, renamed = await comments.of(git.folder), {each.old_path: each.path for each in changes}
    for comment in found:
        comment.path = renamed.get(comment.path, comment.path)
    await trio.to_thread.run_sync(remarks.follow_edits, found)
    return found


def _show(review: dict[str, Any]) -> str:
    if review["patch"]:
        return "\n".join(map(printable, review["patch"].replace("\r\n", "\n").rstrip("\n").split("\n")))
    files = [
        (
            file["status"],
            "binary" if file["binary"] else f"+{file['added']} -{file['removed']}",
            " → ".join(printable(path) for path in (file["old_path"], file["path"]) if path),
        )
        for file in review["files"]
    ]
    notes = [
        (
            each["id"],
            remarks.place_of(
                each["path"], each["line"], on_removed=each["on_removed"], outdated=each["outdated"]
            ),
            "(sent) " * each["sent"] + each["text"],
        )
        for each in review["comments"]
    ]
    heading = f"{count(len(files), 'file')} changed since {one_line(review['base'])}"
    return "\n".join([heading, *[table(files)] * bool(files), *["", table(notes)] * bool(notes)])


@verb("review", Risk.READS, EVERYONE, section=SECTION, show=_show)
async def review(
    office: Office,
    comments: Comments,
    caller: Caller,
    /,
    base: Base = None,
    patch: Annotated[bool, Opt("Print the changes themselves.")] = False,
    folder: Folder = None,
) -> dict[str, Any]:
    """List the changed files, untracked ones too, and the comments on them."""
    git = _git(office, caller, folder)
    async with compare(git, base) as comparison:
        changes = await comparison.changes()
        return {
            "folder": git.folder,
            "base": comparison.base,
            "files": [vars(change) for change in changes],
            "comments": [_describe(comment) for comment in await _current(comments, git, changes)],
            "patch": await comparison.patch() if patch else None,
        }


@verb("review-file", Risk.READS, EVERYONE, section=None)
async def review_file(
    office: Office,
    caller: Caller,
    /,
    paths: Annotated[list[str], Arg("Its path in the checkout, and its old one."), Field(min_length=1)],
    base: Base = None,
    folder: Folder = None,
) -> str:
    """Fetch one file's changes as a unified diff."""
    async with compare(_git(office, caller, folder), base) as comparison:
        return await comparison.patch(*paths)


def _checked(text: str) -> str:
    text = whole(without_controls(text)).strip()
    if not 0 < len(text) <= remarks.MAX_TEXT:
        raise UsageError(f"A comment needs 1 to {remarks.MAX_TEXT:,} characters.")
    return text


def _path_in(git: Git, caller: Caller, given: str) -> str:
    """From the caller's folder if it is there, or else from the top of the checkout."""
    near = os.path.normpath(os.path.join(caller.path("."), given))
    is_near = is_within(near, git.folder) and os.path.lexists(near)
    path = near if is_near else os.path.normpath(os.path.join(git.folder, given))
    if "\0" in path or not is_within(path, git.folder):
        raise UsageError(f"{given!r} is not in {git.folder}. `zerotui review` lists the files.")
    return os.path.relpath(path, git.folder)


async def _old_lines(git: Git, base: str | None, path: str) -> list[str]:
    async with compare(git, base) as comparison:
        old = next((each.old_path for each in await comparison.changes() if each.path == path), None)
        with suppress(GitError):
            return remarks.lines_in(await git.output("cat-file", "blob", f"{comparison.start}:{old or path}"))
    return []


@verb("review comment", Risk.WRITES, PEOPLE, section=SECTION, show=lambda comment: comment["id"])
async def comment(
    office: Office,
    comments: Comments,
    caller: Caller,
    /,
    place: Annotated[str, Arg("FILE:LINE, or FILE for the whole of it.", "PLACE")],
    text: CommentText,
    removed: Annotated[bool, Opt("LINE is a removed line's number in the old version.")] = False,
    base: Base = None,
    folder: Folder = None,
    code: Annotated[
        str | None, Opt("The line as you saw it, in case the file has changed since.", "TEXT")
    ] = None,
) -> dict[str, Any]:
    """Comment on a line, and print the comment's id."""
    git, text = _git(office, caller, folder), _checked(text)
    found = re.fullmatch(r"(.+):([0-9]{1,9})", place, re.DOTALL)
    path, line = _path_in(git, caller, found[1] if found else place), int(found[2]) if found else 0
    lines = await trio.to_thread.run_sync(remarks.read_lines, os.path.join(git.folder, path))
    if code is None:
        is_gone = not await trio.to_thread.run_sync(os.path.lexists, os.path.join(git.folder, path))
        lines = await _old_lines(git, base, path) if (removed := removed or is_gone) else lines
        if is_gone and not lines:
            raise ZerotuiError(f"There is no file {path!r}. `zerotui review` lists the files.")
        if line > len(lines):
            raise ZerotuiError(
                f"{one_line(path)} has {count(len(lines), 'line')}, so there is no line {line}."
            )
        code = lines[line - 1] if line else ""
    made = Comment(
        folder=git.folder,
        path=path,
        line=line,
        code=remarks.as_quoted(code),
        text=text,
        around=remarks.surroundings(lines, line),
        on_removed=removed and line > 0,
    )
    await comments.add(made)
    return _describe(made)


@verb("review edit", Risk.WRITES, PEOPLE, section=SECTION)
async def edit(comments: Comments, /, name: CommentId, text: CommentText) -> dict[str, Any]:
    """Reword a comment. One that was sent counts as new."""
    found = await comments.find(name)
    found.text, found.sent = _checked(text), False
    await comments.save(found)
    return _describe(found)


@verb("review rm", Risk.WRITES, PEOPLE, section=SECTION)
async def remove(comments: Comments, /, ids: Annotated[list[str], Arg("Comments' ids.", "ID")]) -> None:
    """Delete comments."""
    for found in [await comments.find(name) for name in ids]:
        await comments.remove(found)


def _only_agent(office: Office, folder: str) -> Watch:
    watches = agents_in(office, folder)
    if len(watches) == 1:
        return watches[0]
    if watches:
        names = listing([f"{each.pane.name} ({each.pane.id})" for each in watches], 12)
        raise UsageError(f"Several agents work here. Name one: {names}.")
    raise ZerotuiError("No agent is open in this workspace. Start one, or name one that is elsewhere.")


def _show_sent(sent: dict[str, Any]) -> str:
    what = f"{count(sent['comments'], 'comment')} {sent['status']}"
    return f"{what} for {sent['name']}: {sent['reason']}" if sent["reason"] else f"{what} to {sent['name']}"


@verb("review send", Risk.RUNS, PEOPLE, section=SECTION, show=_show_sent)
async def send(
    office: Office,
    comments: Comments,
    caller: Caller,
    /,
    target: Annotated[
        str | None, Arg("An agent's pane. The workspace's only one by default.", "TARGET", complete="ls")
    ] = None,
    folder: Folder = None,
) -> dict[str, Any]:
    """Give an agent the new comments as one instruction, with file and line."""
    place = folder_for(office, caller, folder)
    git = git_for(office.config, caller, place, is_asked=True)
    async with compare(git, None) as comparison:
        everything = await _current(comments, git, await comparison.changes())
    recipient = await find_recipient(office, caller, target or _only_agent(office, place).pane.id)
    if not recipient.is_agent:
        raise RefusedError(f"{recipient.name!r} holds no agent, and might run the comments. Name an agent.")
    if not (new := [each for each in everything if not each.sent]):
        raise ZerotuiError("There is no new comment. Make one with `zerotui review comment FILE:LINE TEXT`.")
    earlier = [each for each in everything if each.sent]
    for each in new:
        each.sent = True  # at once, or a second call could send it too
    with trio.CancelScope(shield=True):
        try:
            outcome = {**await recipient.tell(remarks.instruction(new)), "comments": len(new)}
        except ZerotuiError:
            for each in new:
                each.sent = False
            raise
        for each in new:
            await comments.save(each)
        for each in earlier:
            await comments.remove(each)
    return outcome
