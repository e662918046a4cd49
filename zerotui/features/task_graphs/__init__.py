"""A task graph is read from a file, and its tasks are handed to agents."""
