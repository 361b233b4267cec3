"""A client's channel to a supervisor: its address, its key and whom it trusts."""

import asyncio
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message

from cardmesh import telemetry
from cardmesh.client.requests import method_for
from cardmesh.client.retries import PATIENCE_SECONDS, Retries
from cardmesh.errors import CardmeshError
from cardmesh.transport import tls
from cardmesh.transport.errors import calling
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub

CaFile = str | os.PathLike[str]
Metadata = tuple[tuple[str, str], ...]


class SupervisorChannel(tls.Renewing[tls.ChannelT]):
    """An argument that is None comes from the environment. An empty key or `ca` means none."""

    def __init__(
        self,
        open_with: Callable[[str, grpc.ChannelCredentials | None], tls.ChannelT],
        address: str | None,
        api_key: str | None,
        ca: CaFile | None,
        patience_seconds: float = PATIENCE_SECONDS,
    ) -> None:
        address = address or os.environ.get("CARDMESH_ADDRESS", "").strip() or "127.0.0.1:7400"
        key = (os.environ.get("CARDMESH_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):
            message = "the API key holds characters that no key has; check CARDMESH_API_KEY"
            raise CardmeshError(message, reason="UNAUTHENTICATED")
        path = os.environ.get(tls.CA, "") if ca is None else os.fspath(ca)
        super().__init__(tls.Certificates(path) if path else None, partial(open_with, address))
        self.peer = f"the supervisor at {address}"
        self.retries = Retries(patience_seconds)
        self.authorization = (("authorization", f"Bearer {key}"),) if key else ()

    def stub(self) -> Any:
        channel: Any = self.current()
        return SupervisorServiceStub(channel)

    def send(self, request: Message, metadata: Metadata) -> Any:
        """Makes a call on a blocking channel. One that is safe to repeat outlasts a restart."""
        for tries in itertools.count(1):
            try:
                with self._calling(request) as method:
                    return method(request, metadata=metadata)
            except CardmeshError as error:
                time.sleep(self.retries.pause_after(error, request, tries))

    async def send_async(self, request: Message, metadata: Metadata) -> Any:
        for tries in itertools.count(1):
            try:
                with self._calling(request) as method:
                    return await method(request, metadata=metadata)
            except CardmeshError as error:
                await asyncio.sleep(self.retries.pause_after(error, request, tries))

    @contextmanager
    def _calling(self, request: Message) -> Iterator[Any]:
        with calling(self.peer):
            yield getattr(self.stub(), method_for(request))
        self.retries.answered()

    def metadata(self) -> Metadata:
        return (*telemetry.outgoing_metadata(), *self.authorization)
