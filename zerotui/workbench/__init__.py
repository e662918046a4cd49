"""These features help a person to work with several agents at once."""
