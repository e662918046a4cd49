"""This package holds the rows of a diff."""
