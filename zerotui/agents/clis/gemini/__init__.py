"""This package holds what zerotui knows of Gemini CLI."""
