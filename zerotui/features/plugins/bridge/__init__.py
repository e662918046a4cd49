"""This package is the server's end of ``window.zero``."""
