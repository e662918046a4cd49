"""The tools for a workspace: its files, commands, the web, plugins and MCP servers."""
