"""This package links the server to other hosts, through the user's own ssh."""
