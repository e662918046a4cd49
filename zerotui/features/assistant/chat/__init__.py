"""`assistant chat` has a prompt in the calling process, and verbs that reach its conversation."""
