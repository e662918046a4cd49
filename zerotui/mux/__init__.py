"""Workspaces, tabs, splits, panes and the UIs that view them."""
