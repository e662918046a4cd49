"""This is an MCP server for the assistant to use. With a port, it serves HTTP on loopback."""

import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("kitchen")


@server.tool()
def weigh(grams: int, times: int = 2) -> str:
    """Scale a weight."""
    return f"{grams * times} g for {os.environ.get('COOK')} in {os.getpid()}"


@server.tool()
def burn() -> str:
    raise ValueError("smoke")


@server.tool()
def leave() -> str:
    os._exit(1)


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
