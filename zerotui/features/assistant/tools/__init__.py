"""These are the model's tools: for panes, files, commands, the web, Python tools and MCP servers."""
