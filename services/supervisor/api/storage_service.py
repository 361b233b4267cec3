"""The StorageService."""

from collections.abc import AsyncIterator

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.transport import rpc
from cardmesh.transport.storage import TOKEN_HEADER

from ..store import Store
from ..store.artifacts import Shelf
from ..store.tokens import Grant
from . import limits
from .access import caller


class StorageService:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def PutArtifact(
        self, requests: AsyncIterator[pb.PutArtifactRequest], call: rpc.Call
    ) -> pb.PutArtifactResponse:
        shelf = await self._shelf(call)
        parts, size = [], 0
        async for request in requests:
            size += len(request.chunk)
            limits.at_most("bytes in the file", size, limits.MAX_FILE_BYTES)
            parts.append(request.chunk)
        return pb.PutArtifactResponse(artifact=await shelf.put(b"".join(parts)))

    async def GetArtifact(self, request: pb.GetArtifactRequest, call: rpc.Call) -> None:
        async for chunk in (await self._shelf(call)).stream(request.digest):
            await call.write(pb.GetArtifactResponse(chunk=chunk))

    async def GetState(self, request: pb.GetStateRequest, call: rpc.Call) -> pb.GetStateResponse:
        grant = await self._grant(call)
        limits.check_name("the state's key", request.key)
        return await self._store.state.get(grant.tenant, grant.user, grant.worker, request.key)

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
        version = await self._store.state.put(grant.tenant, grant.user, grant.worker, request)
        return pb.PutStateResponse(version=version)

    async def _shelf(self, call: rpc.Call) -> Shelf:
        if TOKEN_HEADER not in rpc.metadata_of(call):
            return self._store.artifacts.of(caller().tenant)
        grant = await self._grant(call)
        return self._store.artifacts.of(grant.tenant, grant.run_id)

    async def _grant(self, call: rpc.Call) -> Grant:
        grant = Grant.read(rpc.metadata_of(call).get(TOKEN_HEADER, ""), self._store.database.secret)
        if not await self._store.runs.is_live(grant.run_id):
            raise CardmeshError("the storage token's run has ended", reason="UNAUTHENTICATED")
        return grant
