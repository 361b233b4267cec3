"""Calls to an HTTP service, whose failures say whether the request may have arrived."""

import base64
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

import httpx

from cardmesh.adapters.remote import (
    SIZE_LIMIT,
    Interrupted,
    Unusable,
    cause_of,
    connect_seconds,
    origin,
    trace_headers,
    without_secrets,
)
from cardmesh.config import ConfigError
from cardmesh.config.adapters import OpenApiSettings
from cardmesh.errors import CardmeshError, Fail, Retry
from cardmesh.transport import rpc

_MAX_REDIRECTS = 5
_DOCUMENT_SECONDS = 30
_QUOTED_BYTES = 16_000
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
# Not 503, which a proxy also gives when it loses the service in the middle of a call.
_TRY_LATER = (408, 429)


@dataclass(frozen=True)
class Reply:
    response: httpx.Response
    """Closed, so its body is only in `content`."""
    content: bytes

    @property
    def media_type(self) -> str:
        return str(self.response.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        return self.content.decode(self.response.encoding or "utf-8", "replace").lstrip("\ufeff")


class OpenApiConnection:
    """Only the origin in `url` is sent credentials, and only it is called for a task."""

    def __init__(self, settings: OpenApiSettings) -> None:
        self.peer = f"the service ({origin(settings.url)})"
        url = httpx.URL(settings.url)
        self.url = url.copy_with(userinfo=b"", fragment=None)
        self.headers = {k.lower(): v.get_secret_value() for k, v in settings.headers.items()}
        if url.userinfo:
            pair = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            self.headers.setdefault("authorization", f"Basic {pair}")
        in_query = [form(v) for v in url.params.values() for form in (str, quote, quote_plus)]
        self._secrets = [*self.headers.values(), url.password, *in_query]
        # A server may close an idle connection just as a request goes out on it, which would look
        # like a lost reply.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._http = httpx.AsyncClient(limits=limits)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def document(self, url: str | None) -> bytes:
        """The OpenAPI document, which may be on another host."""
        usual = self.url.copy_with(path=f"{self.url.path.rstrip('/')}/openapi.json")
        timeout = httpx.Timeout(_DOCUMENT_SECONDS)
        try:
            request = httpx.Request("GET", url or usual)
            for _ in range(_MAX_REDIRECTS + 1):
                reply = await self._exchange(request, timeout)
                if not reply.response.next_request:
                    break
                request = httpx.Request("GET", reply.response.next_request.url)
        except httpx.InvalidURL:
            raise ConfigError("write `spec` like https://HOST/PATH, or as a file's path") from None
        if not reply.response.is_success:
            raise ConfigError(
                f"{origin(str(request.url))} answered HTTP {reply.response.status_code} for the"
                " OpenAPI document; check `spec` and `headers`"
            )
        return reply.content

    async def call(
        self, request: httpx.Request, seconds: float | None, *, side_effects: bool
    ) -> Reply:
        """The successful reply. Retry and Fail are raised only if the request had no effect."""
        # Reading has no limit of its own: the task's deadline ends a call.
        timeout = httpx.Timeout(None, connect=connect_seconds(seconds))
        reply = await self._exchange(request, timeout)
        if not reply.response.next_request:
            return self._successful(reply)
        try:
            return self._successful(await self._follow(request, reply, timeout))
        except (Fail, Retry) as error:
            if not side_effects:
                raise
            raise Unusable(f"after a redirect, {error}") from None

    async def _follow(self, request: httpx.Request, reply: Reply, timeout: httpx.Timeout) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            status, target = reply.response.status_code, reply.response.next_request
            assert target is not None
            if not self._is_own(target.url):
                raise Unusable(
                    f"{self.peer} redirects to {origin(str(target.url))}, which is not called;"
                    " if the service has moved, change its `url`"
                )
            if status == 303:
                request = httpx.Request("GET", target.url)
            elif status in (307, 308) or request.method in ("GET", "HEAD"):
                headers, content = request.headers, request.content
                request = httpx.Request(
                    request.method, target.url, headers=headers, content=content
                )
            else:  # It does not say whether the request was carried out, or is to be sent there.
                raise Unusable(f"{self.peer} redirected a {request.method} with HTTP {status}")
            reply = await self._exchange(request, timeout)
            if not reply.response.next_request:
                return reply
        raise Unusable(f"{self.peer} redirected more than {_MAX_REDIRECTS} times")

    def _is_own(self, url: httpx.URL) -> bool:
        return origin(str(url)) == origin(str(self.url))

    async def _exchange(self, request: httpx.Request, timeout: httpx.Timeout) -> Reply:
        # The client builds no request, so that no cookie from one user's task goes with another's.
        peer = f"the service ({origin(str(request.url))})"
        request.headers.setdefault("user-agent", "cardmesh")
        if self._is_own(request.url):
            request.headers.update(trace_headers() | self.headers)
        request.extensions["timeout"] = timeout.as_dict()
        content = bytearray()
        try:
            response = await self._http.send(request, stream=True)
            try:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > rpc.MAX_MESSAGE_BYTES:
                        raise Unusable(f"the reply of {peer} is over {SIZE_LIMIT}; ask for less")
            finally:
                await response.aclose()
        except httpx.HTTPError as error:
            cause = without_secrets(cause_of(error), self._secrets)
            if isinstance(error, _NEVER_LEFT):
                raise Retry(f"{peer} does not answer: {cause}", reason="UNAVAILABLE") from None
            if isinstance(error, httpx.LocalProtocolError):
                raise Fail(f"the request cannot be sent: {cause}", reason="INVALID_INPUT") from None
            raise Interrupted(f"{peer} went away during the call: {cause}") from None
        return Reply(response, bytes(content))

    def _successful(self, reply: Reply) -> Reply:
        if reply.response.is_success:
            return reply
        status = reply.response.status_code
        said = without_secrets(
            Reply(reply.response, reply.content[:_QUOTED_BYTES]).text, self._secrets
        )
        message = f"{self.peer} answered HTTP {status}: {' '.join(said.split())}".removesuffix(": ")
        if status in _TRY_LATER:
            raise Retry(message, reason="UNAVAILABLE")
        kind: type[CardmeshError] = (
            Unusable if status < 400 else Fail if status < 500 or status == 501 else Interrupted
        )
        raise kind(message, reason="TOOL_ERROR")
