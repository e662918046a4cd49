"""This package works out what to start in a pane, for a new agent or one that resumes."""
