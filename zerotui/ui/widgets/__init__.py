"""These are general widgets and dialogs, which know nothing of the server."""
