"""Who is calling, and what they may do.

The gate checks each call's key against RIGHTS before its handler runs. The handler then asks
`caller()` whose data to touch.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError, Retry
from cardmesh.transport import rpc
from cardmesh.transport.auth import Handler
from cardmesh.transport.storage import TOKEN_HEADER

from ..store.keys import PREFIX, Key, Keys, hash_of

RUN, READ, APPROVE, ADMIN = ALL_RIGHTS = ("run", "read", "approve", "admin")
TASK = "task"
"""Not a key's right: the call carries a task's storage token, which its handler checks."""

# Any one of an RPC's rights admits a call. An RPC that is not listed admits nobody.
RIGHTS: dict[str, tuple[str, ...]] = {
    "SupervisorService/CreateRun": (RUN,),
    "SupervisorService/RetryRun": (RUN,),
    "SupervisorService/ReplayRun": (RUN,),
    "SupervisorService/CancelRun": (RUN,),
    "SupervisorService/PreviewPlan": (RUN,),
    "SupervisorService/CreateFeedback": (RUN,),
    "SupervisorService/ResumeRun": (RUN, APPROVE),  # The kind of the wait decides which.
    "SupervisorService/GetRun": (READ,),
    "SupervisorService/WatchRun": (READ,),
    "SupervisorService/ListRuns": (READ,),
    "SupervisorService/ListTasks": (READ,),
    "SupervisorService/PreviewInputs": (READ,),
    "SupervisorService/ListModelCalls": (READ,),
    "SupervisorService/ListFeedback": (READ,),
    "SupervisorService/GetUsage": (READ,),
    "SupervisorService/ListTeams": (RUN, READ),
    "SupervisorService/GetCaller": ALL_RIGHTS,
    "SupervisorService/DeleteRun": (ADMIN,),
    "SupervisorService/DeleteConversation": (ADMIN,),
    "SupervisorService/DeleteFeedback": (ADMIN,),
    "StorageService/PutArtifact": (RUN, TASK),
    "StorageService/GetArtifact": (READ, TASK),
    "StorageService/GetState": (TASK,),
    "StorageService/PutState": (TASK,),
    "StorageService/ReadLog": (TASK,),
    "StorageService/AppendLog": (TASK,),
    "StorageService/RecordModelCalls": (TASK,),
}

_FRESH_SECONDS = 2
_REREAD_SECONDS = 0.2


@dataclass(frozen=True)
class Caller:
    """With no key, this is anyone who can reach a supervisor that requires none."""

    tenant: str = "default"
    teams: tuple[str, ...] = ()
    """Empty allows every team."""
    rights: tuple[str, ...] = ALL_RIGHTS
    key: str = ""
    """The key's name and id, for the record."""
    user: str = ""
    """Set if the credential is one person's, which an API key is not."""

    def may_use(self, team: str) -> bool:
        return not self.teams or team in self.teams

    def among(self, teams: Iterable[str]) -> list[str]:
        return [team for team in teams if self.may_use(team)]

    def need(self, *any_of: str) -> None:
        if not set(any_of) & set(self.rights):
            wanted = " or ".join(right for right in any_of if right in ALL_RIGHTS)
            raise denied(f"this needs the right {wanted}, which the key {self.key} lacks")

    def signed(self, claimed: str) -> str:
        """Who decided: the name that the caller gives, and the key that vouches for it."""
        if not self.key:
            return claimed
        return f"{claimed} with the key {self.key}" if claimed else f"the key {self.key}"


_caller: ContextVar[Caller] = ContextVar("caller")


def caller() -> Caller:
    """Whose call is being handled."""
    return _caller.get()


def denied(message: str) -> CardmeshError:
    return CardmeshError(message, reason="PERMISSION_DENIED")


class KeyGate:
    def __init__(self, mesh: MeshFile, keys: Keys) -> None:
        self._mesh = mesh
        self._keys = keys
        self._required = False
        self._known: dict[str, Key] = {}
        self._read_at = float("-inf")
        self._reading = asyncio.Lock()

    @property
    def how_to_close(self) -> str:
        # An edit to the mesh file can close a running supervisor, but never open one.
        self._required |= self._mesh.settings.supervisor.require_keys
        return "" if self._required else "set supervisor.require_keys in the mesh file"

    async def guard(self, method: str, call: rpc.Call, handle: Handler) -> Any:
        rights = RIGHTS.get(method.removeprefix("/cardmesh.v1."))
        if rights is None:
            raise denied(f"no right allows {method}")
        metadata = rpc.metadata_of(call)
        if TASK in rights and (TOKEN_HEADER in metadata or rights == (TASK,)):
            return await handle()
        scheme, _, secret = metadata.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if self.how_to_close and not secret.startswith(PREFIX):
            _caller.set(Caller())
            return await handle()
        _caller.set(await self._identify(secret))
        caller().need(*rights)
        return await self._while_valid(secret, handle)

    async def _while_valid(self, secret: str, handle: Handler) -> Any:
        """A call that watches or waits ends when its key is revoked."""
        handling = asyncio.ensure_future(handle())
        try:
            while True:
                await asyncio.wait([handling], timeout=_FRESH_SECONDS)
                if handling.done():
                    return handling.result()
                with suppress(Retry):  # It was admitted, so it outlasts a database restart.
                    await self._identify(secret)
        finally:
            handling.cancel()

    async def _identify(self, secret: str) -> Caller:
        if not secret:
            raise CardmeshError(
                "this supervisor requires an API key; make one with `cardmesh keys create`, and"
                " set CARDMESH_API_KEY or send `authorization: Bearer KEY`",
                reason="UNAUTHENTICATED",
            )
        hashed, now = hash_of(secret), time.monotonic()
        await self._read_since(now - _FRESH_SECONDS)
        if hashed not in self._known and secret.startswith(PREFIX) and self._read_at < now:
            # It may be brand new. Waiting lets any number of wrong keys share a few reads.
            await asyncio.sleep(self._read_at + _REREAD_SECONDS - now)
            await self._read_since(now)
        key = self._known.get(hashed)
        if key is None or key.revoked_at is not None:
            message = "the API key is wrong or has been revoked; check CARDMESH_API_KEY"
            raise CardmeshError(message, reason="UNAUTHENTICATED")
        return Caller(key.tenant, key.teams, key.rights, f"{key.name} ({key.key_id})")

    async def _read_since(self, moment: float) -> None:
        if self._read_at < moment:
            async with self._reading:
                if self._read_at < moment:
                    started = time.monotonic()
                    self._known, self._read_at = await self._keys.by_hash(), started
