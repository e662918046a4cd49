"""These are the verbs of the multiplexer, by subject."""
