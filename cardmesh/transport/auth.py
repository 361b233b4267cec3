"""Who may call a service."""

import os
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import grpc

from cardmesh.errors import CardmeshError
from cardmesh.transport import tls

Call = grpc.aio.ServicerContext[Any, Any]
Handler = Callable[[], Awaitable[Any]]


class Authorizer(Protocol):
    """What every call to a service passes through."""

    @property
    def how_to_close(self) -> str:
        """Empty if callers must prove who they are; otherwise what would make them."""

    async def guard(self, method: str, call: Call, handle: Handler) -> Any:
        """Returns what `handle` does, or raises if the caller may not call `method`."""


class SupervisorOnly:
    """For workers and the reporter: a client certificate that names the supervisor."""

    def __init__(self, *, has_tls: bool) -> None:
        self.how_to_close = "" if has_tls else f"set {tls.CERT}, {tls.KEY} and {tls.CA}"
        self._name = os.environ.get("CARDMESH_SUPERVISOR_NAME") or "supervisor"

    async def guard(self, method: str, call: Call, handle: Handler) -> Any:
        if not self.how_to_close and self._name.encode() not in (call.peer_identities() or ()):
            raise CardmeshError(
                f"only the supervisor may call this service, and the caller's certificate does"
                f" not name {self._name!r} (CARDMESH_SUPERVISOR_NAME)",
                reason="PERMISSION_DENIED",
            )
        return await handle()
