"""This feature gives each agent a git worktree, and warns where two change one file."""
