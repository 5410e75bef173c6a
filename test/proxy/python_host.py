"""Reads a file through the proxy, changes it, and prints whether each of two writes was an error."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

path, command, *args = sys.argv[1:]


async def main():
    server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.call_tool("read_text_file", {"path": path})
        Path(path).write_text("theirs")
        for _ in range(2):
            result = await session.call_tool("write_file", {"path": path, "content": "ours"})
            print(bool(result.isError), Path(path).read_text())
            await session.call_tool("read_text_file", {"path": path})


asyncio.run(main())
