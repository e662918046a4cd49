"""The coding agent's conversations: their projects, their storage, their turns and their commands."""
