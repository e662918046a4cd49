"""These screens open over the panes, and features build theirs from the same parts."""
