"""A run's events as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from fastapi import Request, Response

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, as_dict
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads

from .connections import HEARTBEAT, event_stream, with_pauses
from .errors import body_of, invalid
from .upstream import Upstream


async def follow(
    upstream: Upstream, watch: pb.WatchRunRequest, request: Request, closing: asyncio.Future[None]
) -> Response:
    """The stream ends with the run, or when `closing` is done."""
    if last := request.headers.get("last-event-id"):
        if not (last.isdecimal() and len(last) < 10):
            raise invalid("Last-Event-ID must be the number of an event")
        watch.after_event = int(last)
    # A waiting run may send nothing for days, so a refusal must be found before the stream begins.
    asked = pb.GetRunRequest(request_id=watch.request_id, outline=True)
    run = (await upstream.call(asked, request)).run
    if run.state in FINAL_RUN_STATES and watch.after_event >= run.last_event:
        return Response(status_code=204)  # This alone stops an EventSource from reconnecting.
    return event_stream(_frames(upstream.watch(watch, request), closing))


async def _frames(
    responses: AsyncGenerator[pb.WatchRunResponse], closing: asyncio.Future[None]
) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    try:
        async with aclosing(with_pauses(responses, closing)) as paced:
            async for response in paced:
                yield _frame(response.event) if response else HEARTBEAT
    except CardmeshError as error:
        yield f"event: error\ndata: {payloads.dumps(body_of(error))}\n\n"


def _frame(event: pb.RunEvent) -> str:
    # Progress has no number, and an id would make a client resume from the start.
    number = f"id: {event.number}\n" if event.number else ""
    kind = event.WhichOneof("kind") or "message"
    return f"{number}event: {kind}\ndata: {payloads.dumps(as_dict(event))}\n\n"
