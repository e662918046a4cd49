"""These are the results and calls of the worktree verbs."""

from typing import NotRequired, TypedDict

from zerotui.protocol.calls import Call


class AddedWorktree(TypedDict):
    """An added worktree has a workspace and a first pane."""

    branch: str
    folder: str
    workspace: str
    pane: str


OverlapRow = TypedDict("OverlapRow", {"with": str, "files": list[str]})


class WorktreeRow(TypedDict):
    """A row describes one worktree, or the repository's main checkout."""

    name: str
    branch: str | None
    folder: str
    main: bool
    missing: bool
    workspace: str | None
    changed: int  # files
    unmerged: int  # commits
    overlaps: list[OverlapRow]


class TrashRow(TypedDict):
    """A row describes what the trash keeps of one worktree."""

    name: str
    folder: str
    contents: str
    worktree: str
    removed: float
    paths: list[str]
    commits: list[str]
    text: NotRequired[str]  # just after the removal, what to tell the person


class RemovedWorktree(TypedDict):
    """A removed worktree may leave its branch, and an entry in the trash."""

    folder: str
    branch: str | None
    head: str
    branch_deleted: bool
    trash: TrashRow | None


class RestoredFiles(TypedDict):
    """These paths were moved from the trash to a folder, or were left since their places are taken."""

    folder: str
    restored: list[str]
    left: list[str]


ADD_WORKTREE = Call[AddedWorktree]("worktree add")
LIST_WORKTREE_AGENTS = Call[list[str]]("worktree-agents")
LIST_WORKTREES = Call[list[WorktreeRow]]("worktree ls")
REMOVE_WORKTREE = Call[RemovedWorktree]("worktree rm")
