"""This package decides what runs in each pane, what state it is in, and what it asks."""
