"""These are the settings of worktrees."""

from pydantic import Field

from zerotui.config.settings import Section


class WorktreeSettings(Section, frozen=True, title="General"):
    """This setting says where worktrees go."""

    position = 11
    worktree_folder: str = Field(
        default="../{repo}.worktrees", description="Where new worktrees go, from the repository's folder."
    )
