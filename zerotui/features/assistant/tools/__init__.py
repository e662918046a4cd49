"""These are the model's tools: for panes, files, commands, the web, plugins and MCP servers."""
