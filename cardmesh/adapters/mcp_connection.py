"""A connection to an MCP server, made again whenever it is found to be gone."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import (
    Client,
    ConnectionClosedError,
    MCPError,
    SessionNotFoundError,
    StdioServerParameters,
    stdio_client,
)
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult, Tool

from cardmesh.adapters.remote import Interrupted, cause_of, origin
from cardmesh.config.adapters import McpSettings
from cardmesh.errors import Retry
from cardmesh.transport import rpc

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 90
"""Long, because `npx` and `uvx` download a server the first time."""
_MAX_PAGES = 100
_GONE = (ConnectionClosedError, SessionNotFoundError)


class McpConnection:
    def __init__(self, settings: McpSettings, env: Mapping[str, str], folder: Path) -> None:
        where = origin(settings.url) if settings.url else settings.command[0]
        self.peer = f"the MCP server ({where})"
        self._settings = settings
        self._env = dict(env)
        self._folder = folder
        self._session: _Session | None = None
        self._holders: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        for holder in self._holders:
            holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def tools(self) -> dict[str, Tool]:
        _, client = await self._connected()
        found: dict[str, Tool] = {}
        cursor = None
        for _page in range(_MAX_PAGES):
            try:
                page = await client.list_tools(cursor=cursor)
            except MCPError as error:
                raise self._unreachable(error) from None
            found |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        return found

    async def call(
        self, tool: str, arguments: dict[str, Any], on_progress: ProgressFnT, *, repeatable: bool
    ) -> CallToolResult:
        """Raises Retry if nothing was sent, and Interrupted if the server was lost afterwards."""
        # A server that died while idle is found out only by asking it something. That must not be
        # a call that cannot be repeated, or a person would be asked about one that never arrived.
        for last in (False, True):
            session, client = await self._connected()
            sent = False
            try:
                if not repeatable:
                    await client.list_tools()
                sent = True
                return await client.call_tool(tool, arguments, progress_callback=on_progress)
            except _GONE as error:
                session.over.set()
                if sent and (last or not repeatable):
                    raise Interrupted(f"{self.peer} went away during {tool}: {error}") from None
                lost = error
            except MCPError as error:
                if sent:
                    raise
                raise self._unreachable(error) from None
        raise self._unreachable(lost)

    async def _connected(self) -> tuple["_Session", Client]:
        if self._session is None or self._session.over.is_set():
            self._session = _Session()
            holder = asyncio.create_task(self._hold(self._session))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
        session = self._session
        # Shielded, because other tasks wait for the same connection.
        made = await asyncio.shield(session.made)
        if isinstance(made, Exception):
            raise self._unreachable(made)
        return session, made

    async def _hold(self, session: "_Session") -> None:
        """The SDK's client must be entered and left by one task, so each has a task of its own."""
        try:
            async with asyncio.timeout(_CONNECT_SECONDS) as connecting:
                client = Client(self._transport(), cache=None, validate_tool_results=False)
                async with client:
                    connecting.reschedule(None)
                    session.made.set_result(client)
                    await session.over.wait()
        except Exception as error:
            if session.made.done():
                log.warning("Lost %s: %s", self.peer, cause_of(error))
            else:
                session.made.set_result(error)
        finally:
            session.over.set()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        settings = self._settings
        if settings.url is None:
            program, *arguments = settings.command
            server = StdioServerParameters(
                command=program, args=arguments, env=self._env, cwd=self._folder
            )
            async with stdio_client(server) as streams:
                yield streams
            return
        headers = {name: value.get_secret_value() for name, value in settings.headers.items()}
        async with (
            # Reading has no limit of its own: the task's deadline ends a call.
            httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None)) as http,
            streamable_http_client(
                settings.url,
                http_client=http,
                max_sse_event_size=rpc.MAX_MESSAGE_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def _unreachable(self, error: Exception) -> Retry:
        keys = "`url` and `headers`" if self._settings.url else "`command` and `env`"
        message = f"{self.peer} does not answer: {cause_of(error)}; check its {keys}"
        return Retry(message, reason="UNAVAILABLE")


class _Session:
    def __init__(self) -> None:
        self.made: asyncio.Future[Client | Exception] = asyncio.Future()
        self.over = asyncio.Event()
