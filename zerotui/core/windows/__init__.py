"""What stands on Windows for sockets, sessions, file modes and ``exec``."""
