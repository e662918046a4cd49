"""This package reads Markdown for the knowledge index, and writes to a basic-memory folder."""
