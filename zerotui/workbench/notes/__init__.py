"""A workspace's Markdown and Pencil files."""
