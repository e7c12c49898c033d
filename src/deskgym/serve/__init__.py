"""Desktops for other programs: over HTTP, over MCP, and in Inspect AI."""
