"""These verbs add, list and remove worktrees."""

import shlex
from contextlib import suppress
from typing import Annotated

import trio

from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.launch.launcher import SHELL, Launcher
from zerotui.agents.workspace_agents import installed_agents, usual_agent
from zerotui.errors import UsageError
from zerotui.features.review.comments import ReviewComments, instruction
from zerotui.features.worktrees import lifecycle, schema
from zerotui.features.worktrees.running_processes import running_in
from zerotui.features.worktrees.settings import WorktreeSettings
from zerotui.git.checkouts import OverlapFinder, checkouts_of, read_changes
from zerotui.git.commands import Git
from zerotui.mux import program_launch
from zerotui.mux.folder_finder import FolderFinder, FolderOption
from zerotui.mux.pane_tree import DEFAULT_SIZE
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform.paths import is_within
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import StoreError
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import listing, one_line, table

SECTION = "Workbench"


@verb(schema.ADD_WORKTREE, Risk.RUNS, EVERYONE, section=SECTION, show=lambda added: added["folder"])
async def add(
    mux: Mux,
    viewers: Viewers,
    folders: FolderFinder,
    monitors: PaneMonitors,
    router: MessageRouter,
    launcher: Launcher,
    permissions: Permissions,
    caller: Caller,
    progress: Progress,
    /,
    branch: Annotated[str, Arg("A new branch, or one that exists.", "BRANCH")],
    command: Annotated[list[str] | None, Arg("A command to run there, after `--`.", "COMMAND")] = None,
    agent: Annotated[
        str | None,
        Opt("The CLI to start, or shell. The agent last used by default.", "KIND", complete="clis"),
    ] = None,
    prompt: Annotated[str | None, Opt("A first message for the agent.", "TEXT")] = None,
    start: Annotated[
        str | None, Opt("Where a new branch starts. HEAD by default.", "REF", flag="--from")
    ] = None,
    path: Annotated[str | None, Opt("Its folder, if not in `worktree_folder`.", Ref("DIR"))] = None,
    folder: FolderOption = None,
    focus: Annotated[bool, Opt("Show it in the UI.")] = False,
) -> schema.AddedWorktree:
    """Make a worktree and branch, open it as a workspace, start an agent there, and print its folder."""
    caller = caller.as_parent()
    git = folders.git(caller, folder, is_asked=True)
    await launcher.reload()
    kind = agent or (None if command else usual_agent(mux, monitors, launcher, caller, git.folder))
    program = launcher.choose(caller.environment, kind, command or [])
    program_launch.resolve(program.argv, git.folder, {**caller.environment, **program.environment})
    if prompt and not program.agent:
        raise UsageError("--prompt needs an agent. Name one with --agent; `zerotui clis` lists them.")
    action = f"make the worktree {branch} and start: {shlex.join(program.argv)}"
    await permissions.require_grant(caller, action)
    viewer = viewers.acting_for(caller) if focus and not caller.agent else None
    with trio.CancelScope(shield=True):  # half a worktree is of no use to anyone
        parent = mux.config.of(WorktreeSettings).worktree_folder
        made = await lifecycle.add(git, branch, start, parent, path and caller.path(path))
        workspace = await lifecycle.open_workspace(mux, git, made)
        size = viewer.size if viewer else DEFAULT_SIZE
        pane = await mux.open(
            program, made.folder, caller.environment, place=made.folder, size=size, maker=caller.agent
        )
    if git.is_guarded:
        progress.tell("The repository's own hooks and filters did not run, since it is not trusted.")
    if viewer:
        viewers.focus(caller, workspace, pane)
    if prompt:
        await router.send(caller, await monitors.find(pane.id, caller), prompt, SendOptions())
    return {"branch": branch, "folder": made.folder, "workspace": workspace.name, "pane": pane.id}


@verb(schema.LIST_WORKTREE_AGENTS, Risk.READS, PEOPLE, section=None)
async def agents(
    mux: Mux, folders: FolderFinder, monitors: PaneMonitors, launcher: Launcher, caller: Caller, /
) -> list[str]:
    """List what could be started in a new worktree here, the likeliest first."""
    git = Git.around(folders.find(caller), caller.environment)
    await launcher.reload()
    return [*installed_agents(mux, monitors, launcher, caller, git.folder), SHELL]


def _show_list(found: list[schema.WorktreeRow]) -> str:
    rows = [
        (each["name"], "missing" if each["missing"] else each["changed"], each["unmerged"], each["folder"])
        for each in found
    ]
    warnings = [
        f"{each['name']} and {overlap['with']} have both changed {listing(overlap['files'], 10)}"
        for number, each in enumerate(found)
        for overlap in each["overlaps"]
        if overlap["with"] in [later["name"] for later in found[number + 1 :]]
    ]
    return "\n".join([table([("BRANCH", "CHANGED", "UNMERGED", "FOLDER"), *rows]), *map(one_line, warnings)])


@verb(schema.LIST_WORKTREES, Risk.READS, EVERYONE, section=SECTION, show=_show_list)
async def ls(
    mux: Mux, folders: FolderFinder, caller: Caller, /, folder: FolderOption = None
) -> list[schema.WorktreeRow]:
    """List a repository's worktrees, and the files that two of them have both changed."""
    # Not as asked for: completion calls this, and so does a screen that refreshes by itself.
    git = folders.git(caller, folder, is_asked=False)
    main, *others = await checkouts_of(git)
    checkouts = [each for each in (main, *others) if not each.is_bare]
    for checkout in checkouts:
        await read_changes(git, checkout)
    overlaps = await OverlapFinder().among(git, checkouts, main)
    return [
        {
            "name": each.label,
            "branch": each.branch or None,
            "folder": each.folder,
            "main": each.is_main,
            "missing": not each.is_there,
            "workspace": workspace.name if (workspace := mux.tree.workspace_at(each.folder)) else None,
            "changed": len(each.changed),
            "unmerged": await lifecycle.unmerged(git, each, main),
            "overlaps": [
                {"with": other.label, "files": overlap.files}
                for overlap in overlaps
                for other in overlap.pair
                if each in overlap.pair and other is not each
            ],
        }
        for each in checkouts
    ]


def _show_removed(gone: schema.RemovedWorktree) -> str:
    branch = gone["branch"]
    head = gone["head"][:12]
    said = f"Removed {gone['folder']}"
    if not branch:
        said += f", which was at {head}."
    elif gone["branch_deleted"]:
        said += f" and its branch. `git branch {shlex.quote(branch)} {head}` brings that back."
    else:
        said += f". The branch {branch} stays."
    return f"{said}\n{gone['trash']['text']}" if gone["trash"] else said


@verb(schema.REMOVE_WORKTREE, Risk.WRITES, PEOPLE, section=SECTION, show=_show_removed)
async def remove(
    mux: Mux,
    folders: FolderFinder,
    comments: ReviewComments,
    caller: Caller,
    /,
    name: Annotated[str, Arg("Its branch or folder.", Ref("WORKTREE"), complete="worktree ls")],
    keep_branch: Annotated[bool, Opt("Keep its branch, and so its commits.")] = False,
    force: Annotated[bool, Opt("End what runs there, and discard uncommitted and unmerged work.")] = False,
    folder: FolderOption = None,
) -> schema.RemovedWorktree:
    """Remove a worktree, its workspace and the branch made for it. Refused if work would be lost.

    Files that git ignores go to the trash.
    """
    git = folders.git(caller, folder, is_asked=True)
    checkouts = await checkouts_of(git)
    checkout = lifecycle.find(checkouts, name, caller.path(name))
    inside = [each for each in mux.tree.workspaces if is_within(each.folder, checkout.folder)]
    closing = {pane for workspace in inside for pane in workspace.pane_ids}
    busy = [] if force or checkout.is_main else await running_in(checkout.folder, mux.tree, closing, caller)
    its_comments = []
    with suppress(StoreError):
        its_comments = await comments.of(checkout.folder)
    unsent = [each for each in its_comments if not each.sent]
    to_keep = instruction(unsent) if unsent else ""
    with trio.CancelScope(shield=True):  # the caller may be running in it
        removed = await lifecycle.remove(
            git, checkout, checkouts, busy, keep_branch=keep_branch, force=force, comments=to_keep
        )
        with suppress(StoreError):
            for comment in its_comments:
                await comments.remove(comment)
        for workspace in inside:
            if workspace in mux.tree.workspaces:
                await mux.remove_workspace(workspace)
    return removed
