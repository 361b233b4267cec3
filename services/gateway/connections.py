"""Requests that last: noticing that the caller has gone, and keeping a quiet stream open."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable
from typing import Any, TypeVar

from fastapi import Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

T = TypeVar("T")

HEARTBEAT = ":\n\n"
"""A comment in an event stream. Proxies close a silent connection."""
_HEARTBEAT_SECONDS = 15


async def while_connected(request: Request, call: Awaitable[T]) -> T:
    """A call with `wait` may last long, and must end when its caller hangs up."""

    async def hung_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answer, gone = asyncio.ensure_future(call), asyncio.create_task(hung_up())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        gone.cancel()


async def with_pauses(
    source: AsyncGenerator[T], *until: asyncio.Future[None]
) -> AsyncGenerator[T | None]:
    """The items of `source`, and None when a heartbeat is due. It ends early if `until` is done."""
    coming = asyncio.ensure_future(anext(source, None))
    try:
        while not any(each.done() for each in until):
            either: list[asyncio.Future[Any]] = [coming, *until]
            await asyncio.wait(either, timeout=_HEARTBEAT_SECONDS, return_when="FIRST_COMPLETED")
            if not coming.done():
                yield None
            elif (item := coming.result()) is not None:
                coming = asyncio.ensure_future(anext(source, None))
                yield item
            else:
                return
    finally:
        coming.cancel()


def event_stream(frames: AsyncIterable[str]) -> StreamingResponse:
    headers = {"x-accel-buffering": "no"}
    return StreamingResponse(frames, media_type="text/event-stream", headers=headers)
