"""Who is calling, and what they may do.

The gate checks each call's key or token against RIGHTS before its handler runs. The handler then
asks `caller()` whose data to touch.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cardmesh.config import MeshFile
from cardmesh.config.settings import OidcSettings
from cardmesh.errors import CardmeshError, Retry
from cardmesh.transport import rpc
from cardmesh.transport.auth import Handler
from cardmesh.transport.storage import TOKEN_HEADER

from ..store.keys import PREFIX, Key, Keys, hash_of

if TYPE_CHECKING:
    from .people import People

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

# Everyone with a token may run and read what is their own. Any role lets them read the tenant's.
_ROLE_FOR = {APPROVE: "approver", ADMIN: "admin"}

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
    """The key's name and id, or the token's user, for the record."""
    user: str = ""
    """Set if the credential is one person's, which an API key is not."""
    confined_to: str = ""
    """The only user whose runs and feedback the caller may see. Empty allows every user."""

    def may_see(self, user: str) -> bool:
        return self.confined_to in ("", user)

    def acting_for(self, named: str) -> str:
        """The user in whose name something is done. A person can act only in their own."""
        if self.user and named not in ("", self.user):
            raise denied(f"you are signed in as {self.user}, and cannot act for {named[:128]!r}")
        return self.user or named

    def need_to_own(self, user: str) -> None:
        if self.user and user != self.user:
            raise denied(f"you are signed in as {self.user}, and this run is not yours")

    def looking_at(self, named: str) -> str:
        """The user to list things of, given the one that a request names."""
        if named and not self.may_see(named):
            raise denied(f"seeing another user's data needs a role, which {self.user} lacks")
        return named or self.confined_to

    def may_use(self, team: str) -> bool:
        return not self.teams or team in self.teams

    def among(self, teams: Iterable[str]) -> list[str]:
        return [team for team in teams if self.may_use(team)]

    def need(self, *any_of: str) -> None:
        if not set(any_of) & set(self.rights):
            if self.user:
                raise denied(f"this needs the role {_ROLE_FOR[any_of[0]]}, which {self.user} lacks")
            wanted = " or ".join(right for right in any_of if right in ALL_RIGHTS)
            raise denied(f"this needs the right {wanted}, which the key {self.key} lacks")

    def signed(self, claimed: str) -> str:
        """Who decided: the name that the caller gives, and the key that vouches for it."""
        if self.user:
            is_plain = claimed in ("", self.user)
            return self.user if is_plain else f"{claimed} with the token of {self.user}"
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
        self._people: People | None = None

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
        """A call that watches or waits ends when its key is revoked, or its token expires."""
        handling = asyncio.ensure_future(handle())
        try:
            while True:
                await asyncio.wait([handling], timeout=_FRESH_SECONDS)
                if handling.done():
                    return handling.result()
                with suppress(Retry):  # It was admitted, so it outlasts an outage.
                    await self._identify(secret)
        finally:
            handling.cancel()

    async def _identify(self, secret: str) -> Caller:
        if (oidc := self._mesh.settings.supervisor.oidc) and not secret.startswith(PREFIX):
            return await self._person(secret, oidc)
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

    async def _person(self, token: str, oidc: OidcSettings) -> Caller:
        if not token:
            raise CardmeshError(
                f"this supervisor requires a token from {oidc.issuer} or an API key; set"
                " CARDMESH_API_KEY to it, or send `authorization: Bearer TOKEN`",
                reason="UNAUTHENTICATED",
            )
        if self._people is None or self._people.settings != oidc:
            from .people import People  # Late, because cryptography is slow to import.

            self._people = People(oidc)
        tenant, user, roles = await self._people.identify(token)
        rights = (RUN, READ, *(right for right, role in _ROLE_FOR.items() if role in roles))
        return Caller(tenant, (), rights, key=user, user=user, confined_to="" if roles else user)

    async def _read_since(self, moment: float) -> None:
        if self._read_at < moment:
            async with self._reading:
                if self._read_at < moment:
                    started = time.monotonic()
                    self._known, self._read_at = await self._keys.by_hash(), started
