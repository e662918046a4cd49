"""This package finds the memories and notes that bear on a task, and words them for a prompt."""
