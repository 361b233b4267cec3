"""The StorageService.

A task's call waits out an outage of the database or the object store, because failing it would
lose the task's work. Other callers are told at once.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from functools import partial

import grpc

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.transport import rpc
from cardmesh.transport.storage import CHUNK_BYTES, TOKEN_HEADER

from ..run import limits
from ..store.artifacts import Artifacts, StoredFiles
from ..store.database import through_outages
from ..store.logs import Logs, id_of
from ..store.prompts import Prompts
from ..store.runs import RunRow, RunStore
from ..store.state import WorkerState
from ..store.tokens import Grant
from .access import caller


class StorageService:
    def __init__(
        self,
        artifacts: Artifacts,
        state: WorkerState,
        logs: Logs,
        prompts: Prompts,
        runs: RunStore,
        secret: bytes,
    ) -> None:
        self._artifacts = artifacts
        self._state = state
        self._logs = logs
        self._prompts = prompts
        self._runs = runs
        self._secret = secret

    async def PutArtifact(
        self, requests: AsyncIterator[pb.PutArtifactRequest], call: rpc.Call
    ) -> pb.PutArtifactResponse:
        files = await self._files(call)
        # A file is stored under its digest, which is known only at its end.
        with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as spool:
            async for request in requests:
                size = spool.tell() + len(request.chunk)
                limits.at_most("bytes in the file", size, limits.MAX_FILE_BYTES)
                spool.write(request.chunk)
            await _check_not_cancelled(call)
            put = partial(files.put_file, spool)
            artifact = await (through_outages(put) if files.run_id else put())
        return pb.PutArtifactResponse(artifact=artifact)

    async def GetArtifact(self, request: pb.GetArtifactRequest, call: rpc.Call) -> None:
        files = await self._files(call)
        async for chunk in files.stream(request.digest, patient=bool(files.run_id)):
            await call.write(pb.GetArtifactResponse(chunk=chunk))

    async def GetState(self, request: pb.GetStateRequest, call: rpc.Call) -> pb.GetStateResponse:
        grant = await self._grant(call)
        limits.check_name("the state's key", request.key)
        return await self._state.get(grant.tenant, grant.user, grant.worker, request.key)

    async def PutState(self, request: pb.PutStateRequest, call: rpc.Call) -> pb.PutStateResponse:
        grant = await self._grant(call)
        limits.check_name("the state's key", request.key)
        limits.at_most(
            "bytes in the value", len(request.value_json.encode()), limits.MAX_STATE_BYTES
        )
        try:
            payloads.loads(request.value_json)
        except ValueError as error:
            raise limits.invalid(f"value_json: {error}") from None
        version = await self._state.put(grant.tenant, grant.user, grant.worker, request)
        return pb.PutStateResponse(version=version)

    async def ReadLog(self, request: pb.ReadLogRequest, call: rpc.Call) -> None:
        place, part, size = await self._log(request.log, call), pb.ReadLogResponse(), 0
        for entry in await through_outages(lambda: self._logs.read(*place)):
            if size > CHUNK_BYTES:
                await call.write(part)
                part, size = pb.ReadLogResponse(), 0
            part.entries.append(entry)
            size += len(entry)
        await call.write(part)

    async def AppendLog(self, request: pb.AppendLogRequest, call: rpc.Call) -> pb.AppendLogResponse:
        place = await self._log(request.log, call)
        await through_outages(lambda: self._logs.append(*place, request.position, request.entries))
        return pb.AppendLogResponse()

    async def RecordModelCalls(
        self, request: pb.RecordModelCallsRequest, call: rpc.Call
    ) -> pb.RecordModelCallsResponse:
        _, run = await self._granted(call)
        await self._prompts.add(run, request.calls)
        return pb.RecordModelCallsResponse()

    async def _log(self, name: pb.LogName, call: rpc.Call) -> tuple[str, str]:
        """The log's id, and its owner."""
        grant, run = await self._granted(call)
        scope, owner = (run.memory, run.memory) if name.of_conversation else ("", run.run_id)
        return id_of(grant.tenant, grant.user, scope, grant.worker, name.name), owner

    async def _files(self, call: rpc.Call) -> StoredFiles:
        if TOKEN_HEADER not in rpc.metadata_of(call):
            return self._artifacts.of(caller().tenant)
        grant = await self._grant(call)
        return self._artifacts.of(grant.tenant, grant.run_id)

    async def _grant(self, call: rpc.Call) -> Grant:
        return (await self._granted(call))[0]

    async def _granted(self, call: rpc.Call) -> tuple[Grant, RunRow]:
        grant = Grant.read(rpc.metadata_of(call).get(TOKEN_HEADER, ""), self._secret)
        if not (run := await through_outages(lambda: self._runs.unfinished(grant.run_id))):
            raise CardmeshError("the storage token's run has ended", reason="UNAUTHENTICATED")
        return grant, run


async def _check_not_cancelled(call: rpc.Call) -> None:
    """grpcio ends a cancelled stream as it does a whole one, and cancels the handler only later.

    Sending fails from the moment of the cancellation, so that tells the two apart.
    """
    try:
        await call.send_initial_metadata(())
    except grpc.aio.InternalError:
        raise asyncio.CancelledError from None
