"""The client for async code. Its methods promise what those of Client do."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self, Unpack

from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.client import requests, watching
from cardmesh.client.channel import CaFile, SupervisorChannel
from cardmesh.client.requests import Files, ResumeOptions, RunOptions
from cardmesh.client.streaming import AsyncTextStream
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.transport import rpc
from cardmesh.transport.errors import calling
from cardmesh.transport.storage import RemoteStorage, unspill


class AsyncClient:
    """Calls a supervisor. A failed call raises CardmeshError; a failed run is returned."""

    def __init__(
        self, address: str | None = None, api_key: str | None = None, ca: CaFile | None = None
    ) -> None:
        self._channel = channel = SupervisorChannel(rpc.channel, address, api_key, ca)
        self._storage = RemoteStorage(channel.current, channel.authorization, channel.peer)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for channel in self._channel.opened:
            await channel.close()

    async def call(self, request: Message) -> Any:
        with requests.sending(request) as request:
            return await self._channel.send_async(request, self._channel.metadata())

    async def run(self, team: str, goal: str = "", **options: Unpack[RunOptions]) -> pb.Run:
        request = requests.create_request(team, goal, options)
        request.files.extend(await self.upload(options.get("files") or {}))
        return await self._run_of(request)

    def stream(self, team: str, goal: str = "", **options: Unpack[RunOptions]) -> AsyncTextStream:
        """The run starts when the first piece is asked for."""
        return AsyncTextStream(self, lambda: self.run(team, goal, **options | {"wait": False}))

    async def get(self, request_id: str, *, wait: bool = False) -> pb.Run:
        return await self._run_of(pb.GetRunRequest(request_id=request_id, wait=wait))

    async def resume(self, request_id: str, **options: Unpack[ResumeOptions]) -> pb.Run:
        return await self._run_of(requests.resume_request(request_id, options))

    async def cancel(self, request_id: str, reason: str = "") -> pb.Run:
        return await self._run_of(pb.CancelRunRequest(request_id=request_id, reason=reason))

    async def watch(self, request_id: str, after: int = 0) -> AsyncIterator[pb.RunEvent]:
        place = watching.Place(request_id, after)
        while True:
            call = self._channel.stub().WatchRun(place.request(), metadata=self._channel.metadata())
            try:
                with calling(self._channel.peer):
                    async for response in call:
                        if place.is_new(response.event):
                            yield response.event
                return
            except CardmeshError as error:
                if not place.outlasts(error):
                    raise
            finally:
                call.cancel()
            for discard in place.discards():
                yield discard
            await asyncio.sleep(watching.PAUSE_SECONDS)

    async def upload(self, files: Files) -> list[pb.Artifact]:
        uploaded, found = [], requests.read_files(files)
        while files and (each := await asyncio.to_thread(next, found, None)):
            artifact, file = each
            artifact.MergeFrom(await self._storage.put_file(file))
            uploaded.append(artifact)
        return uploaded

    async def download(self, artifact: pb.Artifact) -> bytes:
        return await self._storage.get(artifact.digest)

    async def data(self, task: pb.Task) -> Any:
        result = requests.result_of(task)
        text = await unspill(self._storage, result.data_json, result.data_artifact)
        return payloads.loads(text) if text else None

    async def _run_of(self, request: Message) -> pb.Run:
        run: pb.Run = (await self.call(request)).run
        return run
