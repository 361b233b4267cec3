"""A run's events as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, as_dict
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads

from .errors import body_of, invalid
from .upstream import Upstream

_HEARTBEAT_SECONDS = 15


async def follow(
    upstream: Upstream, watch: pb.WatchRunRequest, request: Request, closing: asyncio.Future[None]
) -> Response:
    """The stream ends with the run, or when `closing` is done."""
    if last := request.headers.get("last-event-id"):
        if not (last.isdecimal() and len(last) < 10):
            raise invalid("Last-Event-ID must be the number of an event")
        watch.after_event = int(last)
    # A waiting run may send nothing for days, so a refusal must be found before the stream begins.
    run = (await upstream.call(pb.GetRunRequest(request_id=watch.request_id), request)).run
    if run.state in FINAL_RUN_STATES and watch.after_event >= run.last_event:
        return Response(status_code=204)  # This alone stops an EventSource from reconnecting.
    return StreamingResponse(
        _frames(upstream.watch(watch, request), closing),
        media_type="text/event-stream",
        headers={"x-accel-buffering": "no"},
    )


async def _frames(
    responses: AsyncGenerator[pb.WatchRunResponse], closing: asyncio.Future[None]
) -> AsyncIterator[str]:
    coming = asyncio.ensure_future(anext(responses, None))
    try:
        yield "retry: 1000\n\n"
        while not closing.done():
            either: list[asyncio.Future[Any]] = [coming, closing]
            await asyncio.wait(either, timeout=_HEARTBEAT_SECONDS, return_when="FIRST_COMPLETED")
            if not coming.done():
                yield ":\n\n"  # Proxies close a silent connection.
            elif response := coming.result():
                coming = asyncio.ensure_future(anext(responses, None))
                yield _frame(response.event)
            else:
                return
    except CardmeshError as error:
        yield f"event: error\ndata: {payloads.dumps(body_of(error))}\n\n"
    finally:
        coming.cancel()


def _frame(event: pb.RunEvent) -> str:
    # Progress has no number, and an id would make a client resume from the start.
    number = f"id: {event.number}\n" if event.number else ""
    kind = event.WhichOneof("kind") or "message"
    return f"{number}event: {kind}\ndata: {payloads.dumps(as_dict(event))}\n\n"
