"""Other hosts, reached through the user's own ssh."""
