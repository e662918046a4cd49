"""These modules stand on Windows for sockets, process groups, file modes and ``exec``."""
