"""This module declares the worktrees feature."""

from zerotui.runtime.features import Action, Feature

_NEW = Action(
    "new-worktree",
    "New worktree and agent",
    ("g",),
    "ui:new_worktree",
    hint="new worktree",
    welcome=(1, "one in a worktree"),
)
FEATURE = Feature(
    order=10,
    actions=(_NEW, Action("worktrees", "Worktrees", ("G",), "ui:WorktreeList")),
    events={"overlap-found": "ui:announce_overlap"},
)
