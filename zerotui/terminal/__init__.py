"""This package holds the terminal emulator, input encoding and the PTY back ends."""
