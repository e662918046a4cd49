"""`assistant eval` scores how a model routes asks, and how the coder does on small tasks."""
