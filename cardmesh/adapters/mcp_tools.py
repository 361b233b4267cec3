"""An MCP server's tools as a worker's skills."""

import base64
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from mcp import MCPError, types

from cardmesh.adapters.mcp_connection import McpConnection
from cardmesh.adapters.publishing import publish
from cardmesh.adapters.remote import Interrupted, save_file
from cardmesh.config import ConfigError, suggest
from cardmesh.config.adapters import AdaptedSkill, McpSettings
from cardmesh.errors import Fail
from cardmesh.schema import payloads
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker

_REFUSALS = (types.INVALID_PARAMS, types.INVALID_REQUEST, types.METHOD_NOT_FOUND)


def mcp_worker(name: str, settings: McpSettings, env: Mapping[str, str], folder: Path) -> Worker:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[McpConnection]:
        async with aclosing(McpConnection(settings, env, folder)) as connection:
            tools = await connection.tools()
            for allowed, said in settings.tools.items():
                if allowed not in tools:
                    raise ConfigError(
                        f"workers.{name}.mcp.tools: {connection.peer} has no tool {allowed!r};"
                        f" {suggest(allowed, tools)}"
                    )
                _publish(worker, tools[allowed], said)
            yield connection

    worker = Worker(name, settings.description, lifespan=lifespan)
    return worker


def _publish(worker: Worker, tool: types.Tool, said: AdaptedSkill) -> None:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    side_effects = not read_only if said.side_effects is None else said.side_effects

    async def call(arguments: dict[str, Any], ctx: Context) -> Any:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            ctx.progress(message or tool.name, min(max(progress / total, 0), 1) if total else None)

        connection: McpConnection = ctx.resources
        try:
            result = await connection.call(
                tool.name, arguments, on_progress, repeatable=not side_effects
            )
        except MCPError as error:
            kind = Fail if error.code in _REFUSALS else Interrupted
            raise kind(f"{tool.name}: {error}", reason="TOOL_ERROR") from None
        return await _output(tool, result, ctx)

    publish(
        worker,
        call,
        tool.input_schema,
        tool.output_schema or {},
        said,
        name=tool.name,
        description=" ".join((tool.description or tool.title or tool.name).split()),
        side_effects=side_effects,
    )


async def _output(tool: types.Tool, result: types.CallToolResult, ctx: Context) -> Any:
    text = "\n".join(filter(None, map(_text_of, result.content)))
    if result.is_error:
        raise Fail(text or f"{tool.name} failed, and gave no reason", reason="TOOL_ERROR")
    for block in result.content:
        if isinstance(block, types.ImageContent | types.AudioContent):
            await save_file(ctx, tool.name, base64.b64decode(block.data), block.mime_type)
        elif isinstance(block, types.EmbeddedResource):
            file = block.resource
            if isinstance(file, types.BlobResourceContents):
                name = unquote(urlsplit(str(file.uri)).path) or tool.name
                await save_file(ctx, name, base64.b64decode(file.blob), file.mime_type or "")
    if result.structured_content is not None:
        return result.structured_content
    # Many tools answer with JSON as text. As data, its figures can be bound and cited.
    with suppress(ValueError):
        if isinstance(value := payloads.load_result(text), dict):
            return value
    return {"text": text}


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(name=name, uri=uri):
            return f"{name}: {uri}"
    return ""
