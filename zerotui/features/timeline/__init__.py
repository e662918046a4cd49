"""This feature lists the record of the agents' turns."""
