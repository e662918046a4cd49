"""A plan is a set of changes to files that is previewed, applied and undone as one."""
