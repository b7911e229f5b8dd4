"""A small server on the Python SDK or on FastMCP: server.py (mcp|fastmcp) [PORT]."""

import sys

library, *port = sys.argv[1:]
if library == "mcp":
    from mcp.server.fastmcp import FastMCP

    server = FastMCP("python-sample", host="127.0.0.1", port=int(port[0]) if port else 0)
else:
    from fastmcp import FastMCP

    server = FastMCP("fastmcp-sample")


@server.tool(annotations={"readOnlyHint": True})
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.resource("note://welcome")
def welcome() -> str:
    return "Welcome."


@server.prompt()
def greet(name: str) -> str:
    return f"Hello, {name}."


if library == "mcp":  # FastMCP has no completion
    from mcp.types import Completion

    @server.completion()
    async def complete(ref, argument, context):
        return Completion(values=["Ada"]) if argument.name == "name" else None


if not port:
    server.run()
elif library == "mcp":
    server.run("streamable-http")
else:
    server.run("http", host="127.0.0.1", port=int(port[0]))
