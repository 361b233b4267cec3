"""The web application: the API's routes, the other protocols, and the console's files."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from cardmesh import v1 as pb
from cardmesh.cards import as_dict
from cardmesh.config.settings import GatewaySettings
from cardmesh.errors import CardmeshError

from . import events, files, openapi, protocols
from .connections import while_connected
from .errors import response_for
from .guard import Guard
from .messages import read_request
from .routes import FILES, ROUTES, Route
from .upstream import Upstream

CONSOLE = Path(__file__).with_name("console")


def create_app(
    upstream: Upstream, settings: Callable[[], GatewaySettings], closing: asyncio.Future[None]
) -> ASGIApp:
    """`settings` is read for each request. Event streams end when `closing` is done."""

    async def relay(route: Route, request: Request) -> Response:
        message = await read_request(route, request)
        if isinstance(message, pb.WatchRunRequest):
            return await events.follow(upstream, message, request, closing)
        return JSONResponse(
            as_dict(await while_connected(request, upstream.call(message, request)))
        )

    # FastAPI's own document would need a second set of message classes, and its pages a CDN.
    # Its spans would start a trace for each of the console's polls, so the caller's is passed on.
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry={"tracing": False})
    for route in ROUTES:
        app.add_route(route.path, partial(relay, route), [route.verb])
    app.add_route(FILES, partial(files.upload, upstream), ["POST"])
    app.add_route(f"{FILES}/{{digest}}", partial(files.download, upstream))
    app.router.routes += protocols.routes(upstream, closing, lambda: settings().url)
    app.add_route("/openapi.json", lambda _: JSONResponse(openapi.document()))
    app.add_route("/healthz", lambda _: JSONResponse({"status": "ok"}))

    app.add_route("/", lambda _: FileResponse(CONSOLE / "index.html"))
    app.add_route("/console/settings", lambda _: JSONResponse({"trace_url": settings().trace_url}))
    app.mount("/console", StaticFiles(directory=CONSOLE))

    for kind in (CardmeshError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _failed)
    return Guard(partial(_routed_as_sent, app), lambda: settings().hosts)


async def _routed_as_sent(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """An id may hold a slash, so %2F must not be decoded until the path has been split."""
    await app({**scope, "path": scope["raw_path"].decode("latin-1")}, receive, send)


def _failed(request: Request, error: Exception) -> Response:
    match error:
        case CardmeshError():
            return response_for(error)
        case HTTPException():
            message = f"there is no {request.method} {request.scope['path']}; see /openapi.json"
            reason = "WRONG_METHOD" if error.status_code == 405 else "UNKNOWN_PATH"
            return response_for(CardmeshError(message, reason=reason))
        case ClientDisconnect():
            return response_for(CardmeshError("the caller hung up", reason="CANCELLED"))
    return response_for(CardmeshError("internal error; the gateway's log has the cause"))
