"""The verbs of the multiplexer, by subject."""
