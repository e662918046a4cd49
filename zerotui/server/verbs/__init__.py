"""These verbs are about the server itself, its settings, and trust."""
