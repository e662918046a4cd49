"""`assistant eval`: how a model routes asks to panes, and how the coding agent does on small tasks."""
