"""This feature shows and edits a workspace's Markdown and Pencil files."""
