"""A client's channel to a supervisor: its address, its key and whom it trusts."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import grpc

from cardmesh import telemetry
from cardmesh.errors import CardmeshError
from cardmesh.transport import tls
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub

CaFile = str | os.PathLike[str]


class SupervisorChannel(tls.Renewing[tls.ChannelT]):
    """An argument that is None comes from the environment. An empty key or `ca` means none."""

    def __init__(
        self,
        open_with: Callable[[str, grpc.ChannelCredentials | None], tls.ChannelT],
        address: str | None,
        api_key: str | None,
        ca: CaFile | None,
    ) -> None:
        address = address or os.environ.get("CARDMESH_ADDRESS", "").strip() or "127.0.0.1:7400"
        key = (os.environ.get("CARDMESH_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):
            message = "the API key holds characters that no key has; check CARDMESH_API_KEY"
            raise CardmeshError(message, reason="UNAUTHENTICATED")
        path = os.environ.get(tls.CA, "") if ca is None else os.fspath(ca)
        super().__init__(tls.Certificates(path) if path else None, partial(open_with, address))
        self.peer = f"the supervisor at {address}"
        self.authorization = (("authorization", f"Bearer {key}"),) if key else ()

    def stub(self) -> Any:
        channel: Any = self.current()
        return SupervisorServiceStub(channel)

    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (*telemetry.outgoing_metadata(), *self.authorization)
