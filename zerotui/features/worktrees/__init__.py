"""Worktrees give each agent a branch and a folder of its own."""
