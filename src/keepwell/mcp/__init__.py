"""The MCP server: a few tools on one fixed scope, with no more rights than the `agent` role."""
