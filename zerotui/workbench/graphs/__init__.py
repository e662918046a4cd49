"""Task graphs: reading them, and handing their tasks to agents."""
