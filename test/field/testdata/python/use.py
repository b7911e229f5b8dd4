"""Uses specimens with the official client, and prints a line of what it got from each. It takes the targets as use.mjs does."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client


def transport(first, *rest):
    if not first.startswith("http://"):
        return stdio_client(StdioServerParameters(command=first, args=list(rest)))
    return sse_client(first) if first.endswith("/sse") else streamable_http_client(first)


async def roots(_):
    return types.ListRootsResult(roots=[types.Root(uri="file:///work")])


async def sample(*_):
    return types.CreateMessageResult(role="assistant", model="m", content=types.TextContent(type="text", text="Short."))


async def elicit(*_):
    return types.ElicitResult(action="decline")


async def progress(*_):
    pass


async def use(target):
    async with transport(*target) as (read, write, *_):
        async with ClientSession(read, write, list_roots_callback=roots, sampling_callback=sample, elicitation_callback=elicit) as session:
            await session.initialize()
            # The client lists the tools only after this call, to validate its result.
            got = [await session.call_tool("measure", {"text": "two words"}), await session.list_prompts(), await session.send_ping()]
            got.append(await session.read_resource((await session.list_resources()).resources[0].uri))
            got.append(await session.call_tool("count", {}, progress_callback=progress))
            got += await asyncio.gather(*(session.call_tool(name, {}) for name in ["summarize", "ask_name", "list_roots"]))
    print(*(result.model_dump_json() for result in got))


for target in json.loads(sys.argv[1]):
    asyncio.run(use(target))
