"""A task graph runs tasks on agents in the order of their dependencies."""
