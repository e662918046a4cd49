"""The terminal emulator, input encoding and PTY back ends."""
