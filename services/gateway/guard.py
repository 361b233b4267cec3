"""Keeping other sites from driving the gateway through a user's browser.

A page elsewhere has three ways in. It can point its own name at this address, which the Host check
stops. It can send a request, which the Origin check stops, and in a browser that sends no Origin,
the content types do, as no form can send them. It can frame the console, which the policy stops.
"""

from collections.abc import Callable, Collection

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cardmesh.errors import CardmeshError

from .errors import response_for

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Checks every request against `hosts()`, and puts the policy's headers on every response."""

    def __init__(self, app: ASGIApp, hosts: Callable[[], Collection[str]]) -> None:
        self._app = app
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(("/v1/", "/mcp", "/a2a/"))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                cache = "no-store" if is_api else "no-cache"
                MutableHeaders(scope=message).update({**_HEADERS, "cache-control": cache})
            await send(message)

        try:
            # A probe calls a pod by its address, and learns nothing.
            if scope["path"] != "/healthz":
                self._check(Headers(scope=scope), is_api)
        except CardmeshError as error:
            await response_for(error)(scope, receive, send_guarded)
        else:
            await self._app(scope, receive, send_guarded)

    def _check(self, headers: Headers, is_api: bool) -> None:
        host = headers.get("host", "").lower()
        if _name(host) not in {_name(each) for each in (*_LOOPBACK, *self._hosts())}:
            message = f"this gateway does not answer to {_name(host)!r}; add it to gateway.hosts"
            raise CardmeshError(message, reason="UNKNOWN_HOST")
        origin = headers.get("origin")
        foreign = origin is not None and origin.lower().partition("://")[2] != host
        # A link from another site may open the console, but not reach the API.
        if foreign or (is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            message = "pages of other sites may not call this gateway; call it from your backend"
            raise CardmeshError(message, reason="FOREIGN_ORIGIN")


def require_content_type(request: Request, wanted: str) -> None:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != wanted:
        raise CardmeshError(f"send the header Content-Type: {wanted}", reason="WRONG_CONTENT_TYPE")


def _name(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).lower()
