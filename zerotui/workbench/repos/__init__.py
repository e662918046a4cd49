"""Git repositories: worktrees, the files that they share, and reviewing changes."""
