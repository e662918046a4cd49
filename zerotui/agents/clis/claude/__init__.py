"""This package holds what zerotui knows of Claude Code."""
