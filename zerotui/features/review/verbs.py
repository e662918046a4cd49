"""These verbs show a checkout's changes, comment on them, and send the comments to an agent."""

import os
import re
from contextlib import suppress
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.verbs.messages import pane_argument
from zerotui.agents.workspace_agents import agents_in
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.review import comments as line_comments
from zerotui.features.review import schema
from zerotui.features.review.comments import ReviewComment, ReviewComments
from zerotui.features.review.diffs import compare
from zerotui.git.commands import Git, GitError
from zerotui.mux.folder_finder import FolderFinder, FolderOption
from zerotui.mux.service import Mux
from zerotui.platform.paths import is_within
from zerotui.remote.text_to_pane.service import Recipients
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text import strings
from zerotui.text.strings import count, listing, one_line, printable, table, without_controls

SECTION = "Workbench"

Base = Annotated[
    str | None,
    Opt("Show what has changed since it parted from this. A worktree's base, or else HEAD.", "REF"),
]
CommentText = Annotated[str, Arg("What to say, or - for standard input.", stdin=True)]
CommentId = Annotated[str, Arg("A comment's id, such as c3.", Ref("ID"))]


async def _updated_comments(
    comments: ReviewComments, git: Git, changes: list[schema.ChangedFile]
) -> list[ReviewComment]:
    found = await comments.of(git.folder)
    renamed = {each["old_path"]: each["path"] for each in changes}
    for comment in found:
        comment.path = renamed.get(comment.path, comment.path)
    await trio.to_thread.run_sync(line_comments.follow_edits, found)
    return found


def _file_row(file: schema.ChangedFile) -> tuple[str, str, str]:
    counts = "binary" if file["binary"] else f"+{file['added']} -{file['removed']}"
    names = " → ".join(printable(path) for path in (file["old_path"], file["path"]) if path)
    return file["status"], counts, names


def _show(review: schema.ReviewResult) -> str:
    if review["patch"]:
        return "\n".join(map(printable, review["patch"].replace("\r\n", "\n").rstrip("\n").split("\n")))
    files = [_file_row(file) for file in review["files"]]
    comments = [
        (each["id"], line_comments.place_of(each), f"(sent) {each['text']}" if each["sent"] else each["text"])
        for each in review["comments"]
    ]
    lines = [f"{count(len(files), 'file')} changed since {one_line(review['base'])}"]
    if files:
        lines.append(table(files))
    if comments:
        lines += ["", table(comments)]
    return "\n".join(lines)


@verb(schema.REVIEW, Risk.READS, EVERYONE, section=SECTION, show=_show)
async def review(
    folders: FolderFinder,
    comments: ReviewComments,
    caller: Caller,
    /,
    base: Base = None,
    patch: Annotated[bool, Opt("Print the changes themselves.")] = False,
    folder: FolderOption = None,
) -> schema.ReviewResult:
    """List the changed files, untracked ones too, and the comments on them."""
    git = folders.git(caller, folder, is_asked=True)
    async with compare(git, base) as comparison:
        changes = await comparison.changes()
        return {
            "folder": git.folder,
            "base": comparison.base,
            "files": changes,
            "comments": [each.describe() for each in await _updated_comments(comments, git, changes)],
            "patch": await comparison.patch() if patch else None,
        }


@verb(schema.REVIEW_FILE, Risk.READS, EVERYONE, section=None)
async def review_file(
    folders: FolderFinder,
    caller: Caller,
    /,
    paths: Annotated[list[str], Arg("Its path in the checkout, and its old one."), Field(min_length=1)],
    base: Base = None,
    folder: FolderOption = None,
) -> str:
    """Fetch one file's changes as a unified diff."""
    async with compare(folders.git(caller, folder, is_asked=True), base) as comparison:
        return await comparison.patch(*paths)


def _checked_text(text: str) -> str:
    text = strings.replace_surrogates(without_controls(text)).strip()
    if not 0 < len(text) <= line_comments.MAX_TEXT:
        raise UsageError(f"A comment needs 1 to {line_comments.MAX_TEXT:,} characters.")
    return text


def _path_in(git: Git, caller: Caller, given: str) -> str:
    """Resolve a path from the caller's folder if it is there, or else from the top of the checkout."""
    near = os.path.normpath(os.path.join(caller.path("."), given))
    is_near = is_within(near, git.folder) and os.path.lexists(near)
    path = near if is_near else os.path.normpath(os.path.join(git.folder, given))
    if "\0" in path or not is_within(path, git.folder):
        raise UsageError(f"{given!r} is not in {git.folder}. `zerotui review` lists the files.")
    return os.path.relpath(path, git.folder)


async def _old_lines(git: Git, base: str | None, path: str) -> list[str]:
    async with compare(git, base) as comparison:
        old = next((each["old_path"] for each in await comparison.changes() if each["path"] == path), None)
        with suppress(GitError):
            blob = await git.output("cat-file", "blob", f"{comparison.start}:{old or path}")
            return line_comments.lines_in(blob)
    return []


@verb(schema.ADD_COMMENT, Risk.WRITES, PEOPLE, section=SECTION, show=lambda comment: comment["id"])
async def comment(
    folders: FolderFinder,
    comments: ReviewComments,
    caller: Caller,
    /,
    place: Annotated[str, Arg("FILE:LINE, or FILE for the whole of it.", "PLACE")],
    text: CommentText,
    removed: Annotated[bool, Opt("LINE is a removed line's number in the old version.")] = False,
    base: Base = None,
    folder: FolderOption = None,
    code: Annotated[
        str | None, Opt("The line as you saw it, in case the file has changed since.", "TEXT")
    ] = None,
) -> schema.CommentRow:
    """Comment on a line, and print the comment's id."""
    git = folders.git(caller, folder, is_asked=True)
    text = _checked_text(text)
    found = re.fullmatch(r"(.+):([0-9]{1,9})", place, re.DOTALL)
    path = _path_in(git, caller, found[1] if found else place)
    line = int(found[2]) if found else 0
    lines = await trio.to_thread.run_sync(line_comments.read_lines, os.path.join(git.folder, path))
    if code is None:
        is_gone = not await trio.to_thread.run_sync(os.path.lexists, os.path.join(git.folder, path))
        removed = removed or is_gone
        if removed:
            lines = await _old_lines(git, base, path)
        if is_gone and not lines:
            raise ZerotuiError(f"There is no file {path!r}. `zerotui review` lists the files.")
        if line > len(lines):
            raise ZerotuiError(
                f"{one_line(path)} has {count(len(lines), 'line')}, so there is no line {line}."
            )
        code = lines[line - 1] if line else ""
    made = ReviewComment(
        folder=git.folder,
        path=path,
        line=line,
        code=line_comments.as_quoted(code),
        text=text,
        around=line_comments.surroundings(lines, line),
        on_removed=removed and line > 0,
    )
    await comments.add(made)
    return made.describe()


@verb(schema.EDIT_COMMENT, Risk.WRITES, PEOPLE, section=SECTION)
async def edit(comments: ReviewComments, /, name: CommentId, text: CommentText) -> schema.CommentRow:
    """Reword a comment. One that was sent counts as new."""
    found = await comments.find(name)
    found.text = _checked_text(text)
    found.sent = False
    await comments.save(found)
    return found.describe()


@verb(schema.REMOVE_COMMENTS, Risk.WRITES, PEOPLE, section=SECTION)
async def remove(
    comments: ReviewComments, /, ids: Annotated[list[str], Arg("Comments' ids.", Ref("ID"))]
) -> None:
    """Delete comments."""
    for found in [await comments.find(name) for name in ids]:
        await comments.remove(found)


def _only_agent(monitors: list[PaneMonitor]) -> PaneMonitor:
    if len(monitors) == 1:
        return monitors[0]
    if monitors:
        names = listing([f"{each.pane.name} ({each.pane.id})" for each in monitors], 12)
        raise UsageError(f"Several agents work here. Name one: {names}.")
    raise ZerotuiError("No agent is open in this workspace. Start one, or name one that is elsewhere.")


def _show_sent(sent: schema.SentComments) -> str:
    what = f"{count(sent['comments'], 'comment')} {sent['status']}"
    reason = sent.get("reason")
    return f"{what} for {sent['name']}: {reason}" if reason else f"{what} to {sent['name']}"


@verb(schema.SEND_COMMENTS, Risk.RUNS, PEOPLE, section=SECTION, show=_show_sent, runs="here")
async def send(
    mux: Mux,
    folders: FolderFinder,
    pane_monitors: PaneMonitors,
    recipients: Recipients,
    comments: ReviewComments,
    caller: Caller,
    /,
    target: Annotated[
        str | None, pane_argument("An agent's pane. The workspace's only one by default.")
    ] = None,
    folder: FolderOption = None,
) -> schema.SentComments:
    """Give an agent the new comments as one instruction, with file and line."""
    place = folders.find(caller, folder)
    git = folders.git(caller, folder, is_asked=True)
    async with compare(git, None) as comparison:
        everything = await _updated_comments(comments, git, await comparison.changes())
    target = target or _only_agent(agents_in(mux, pane_monitors, place)).pane.id
    recipient = await recipients.find(caller, target)
    if not recipient.is_agent:
        raise RefusedError(f"{recipient.name!r} holds no agent, and might run the comments. Name an agent.")
    new = [each for each in everything if not each.sent]
    if not new:
        raise ZerotuiError("There is no new comment. Make one with `zerotui review comment FILE:LINE TEXT`.")
    earlier = [each for each in everything if each.sent]
    for each in new:
        each.sent = True  # at once, or a second call could send it too
    with trio.CancelScope(shield=True):
        try:
            sent = await recipient.tell(line_comments.instruction(new))
        except ZerotuiError:
            for each in new:
                each.sent = False
            raise
        for each in new:
            await comments.save(each)
        for each in earlier:
            await comments.remove(each)
    return {**sent, "comments": len(new)}
