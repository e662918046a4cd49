"""This package holds what zerotui knows of Codex."""
