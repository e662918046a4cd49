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
    needs=("review",),
    order=10,
    verbs=("verbs", "trash_verbs"),
    commands={"worktree": "Give an agent a git worktree and branch of its own."},
    settings=("settings:WorktreeSettings",),
    overview=("Their work", "worktree", "A branch for each agent"),
    actions=(_NEW, Action("worktrees", "Worktrees", ("G",), "ui:WorktreeList")),
    events={"overlap-found": "ui:announce_overlap"},
)
