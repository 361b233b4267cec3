"""An MCP server on the official SDK. With a port it speaks streamable HTTP, and else stdio."""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("stockroom", log_level="ERROR")
READS = ToolAnnotations(read_only_hint=True)


class Stock(BaseModel):
    shelf: int
    count: int


def note(line):
    with Path("stockroom.log").open("a") as log:
        log.write(f"{line}\n")


@server.tool(annotations=READS)
async def count(shelf: int) -> Stock:
    """Counts the boxes on a shelf."""
    if shelf > 99:
        raise ToolError(f"there is no shelf {shelf}")
    return Stock(shelf=shelf, count=shelf * 6)


@server.tool()
async def order(boxes: int) -> str:
    """Orders more boxes."""
    note(f"ordered {boxes}")
    if boxes == 13:
        os._exit(1)
    return "ordered"


@server.tool(annotations=READS, structured_output=False)
async def photograph():
    """Takes two pictures."""
    return ["货架", Image(data=b"left", format="png"), Image(data=b"right", format="png")]


@server.tool(annotations=READS, structured_output=False)
async def process(ctx: Context):
    """Says which process this is, and what it was given."""
    headers = getattr(ctx.request_context.request, "headers", {})
    return {"pid": os.getpid(), "env": dict(os.environ), "key": headers.get("x-key")}


@server.tool(annotations=READS)
async def audit(ctx: Context) -> str:
    """Never ends."""
    try:
        await ctx.report_progress(1, 4, "auditing")
        await asyncio.Future()
    finally:
        note("audit stopped")


@server.tool()
async def burn() -> str:
    """No mesh file allows this."""
    note("burnt")
    return "burnt"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
