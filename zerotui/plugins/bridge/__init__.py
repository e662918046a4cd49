"""The server's end of ``window.zero``."""
