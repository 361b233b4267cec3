"""The client for code that is not async."""

import time
from collections.abc import Iterator
from typing import Any, Self, Unpack

import grpc
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.client import requests, watching
from cardmesh.client.channel import CaFile, SupervisorChannel
from cardmesh.client.requests import Files, ResumeOptions, RunOptions
from cardmesh.client.streaming import TextStream
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.transport import rpc
from cardmesh.transport.errors import calling
from cardmesh.transport.storage import chunks_of
from cardmesh.v1.storage_pb2_grpc import StorageServiceStub


class Client:
    """Calls a supervisor. A failed call raises CardmeshError; a failed run is returned.

    A run continues the caller's current OpenTelemetry trace. Threads may share one client.
    `address` defaults to CARDMESH_ADDRESS, or else 127.0.0.1:7400. `api_key` defaults to
    CARDMESH_API_KEY. `ca`, the file of certificates to trust, defaults to CARDMESH_TLS_CA and
    turns TLS on. For these two, an empty string means none.
    """

    def __init__(
        self, address: str | None = None, api_key: str | None = None, ca: CaFile | None = None
    ) -> None:
        self._channel = SupervisorChannel(_open, address, api_key, ca)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for channel in self._channel.opened:
            channel.close()

    def call(self, request: Message) -> Any:
        """The response to any request of the SupervisorService but WatchRunRequest."""
        with requests.sending(request) as request:
            return self._channel.send(request, self._channel.metadata())

    def run(self, team: str, goal: str = "", **options: Unpack[RunOptions]) -> pb.Run:
        """Starts a run, and returns it when it has finished or needs a person."""
        request = requests.create_request(team, goal, options)
        request.files.extend(self.upload(options.get("files") or {}))
        return self._run_of(request)

    def stream(self, team: str, goal: str = "", **options: Unpack[RunOptions]) -> TextStream:
        """Starts a run. The stream gives its text as it is written, and then has its `run`."""
        return TextStream(self, self.run(team, goal, **options | {"wait": False}))

    def get(self, request_id: str, *, wait: bool = False) -> pb.Run:
        return self._run_of(pb.GetRunRequest(request_id=request_id, wait=wait))

    def resume(self, request_id: str, **options: Unpack[ResumeOptions]) -> pb.Run:
        """Settles one of a run's waits, and returns the run as `run` does."""
        return self._run_of(requests.resume_request(request_id, options))

    def cancel(self, request_id: str, reason: str = "") -> pb.Run:
        return self._run_of(pb.CancelRunRequest(request_id=request_id, reason=reason))

    def watch(self, request_id: str, after: int = 0) -> Iterator[pb.RunEvent]:
        """A run's events until it finishes, each once, also across a lost connection."""
        place = watching.Place(request_id, after)
        while True:
            call = self._channel.stub().WatchRun(place.request(), metadata=self._channel.metadata())
            try:
                with calling(self._channel.peer):
                    for response in call:
                        if place.is_new(response.event):
                            yield response.event
                return
            except CardmeshError as error:
                if not place.outlasts(error):
                    raise
            finally:
                call.cancel()
            yield from place.discards()
            time.sleep(watching.PAUSE_SECONDS)

    def upload(self, files: Files) -> list[pb.Artifact]:
        """Stores files, and returns them as a request names them."""
        uploaded = []
        for artifact, file in requests.read_files(files):
            parts = (pb.PutArtifactRequest(chunk=chunk) for chunk in chunks_of(file))
            with calling(self._channel.peer):
                stored = self._storage().PutArtifact(parts, metadata=self._channel.metadata())
            artifact.MergeFrom(stored.artifact)
            uploaded.append(artifact)
        return uploaded

    def download(self, artifact: pb.Artifact) -> bytes:
        request = pb.GetArtifactRequest(digest=artifact.digest)
        with calling(self._channel.peer):
            parts = self._storage().GetArtifact(request, metadata=self._channel.metadata())
            return b"".join(part.chunk for part in parts)

    def data(self, task: pb.Task) -> Any:
        """A task's output, whatever its size, or None if it has none."""
        result = requests.result_of(task)
        spilled = result.data_artifact
        text = self.download(spilled) if spilled.digest else result.data_json
        return payloads.loads(text) if text else None

    def _run_of(self, request: Message) -> pb.Run:
        run: pb.Run = self.call(request).run
        return run

    def _storage(self) -> Any:
        return StorageServiceStub(self._channel.current())


def _open(address: str, secured: grpc.ChannelCredentials | None) -> grpc.Channel:
    if secured is None:
        return grpc.insecure_channel(address, rpc.CHANNEL_OPTIONS)
    return grpc.secure_channel(address, secured, rpc.CHANNEL_OPTIONS)
