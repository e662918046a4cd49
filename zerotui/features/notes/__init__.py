"""Notes are a workspace's Markdown and Pencil files."""
