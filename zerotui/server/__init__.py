"""The server owns all state, and serves verbs and UIs on its socket. It knows no feature by name."""
