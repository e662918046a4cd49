"""`assistant chat` has a prompt in the calling process, and verbs in the server that hold its conversation."""
