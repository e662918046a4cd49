"""This feature lists, downloads, chooses and removes models."""
