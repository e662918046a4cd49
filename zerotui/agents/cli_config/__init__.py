"""This package adds zerotui's hooks and MCP server to an agent CLI's settings."""
