"""API keys. Only a hash of each is kept; a key is random enough not to need a slow one."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from cardmesh.errors import CardmeshError

from .database import Database, now
from .tables import api_keys

PREFIX = "cmk_"


class Key(NamedTuple):
    key_id: str
    name: str
    tenant: str
    teams: tuple[str, ...]
    """Empty allows every team."""
    rights: tuple[str, ...]
    created_at: int
    revoked_at: int | None


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(
        self, name: str, tenant: str, teams: Iterable[str], rights: Iterable[str]
    ) -> tuple[Key, str]:
        """The key's record, and the secret, which cannot be had again."""
        key = Key(secrets.token_hex(6), name, tenant, tuple(teams), tuple(rights), now(), None)
        secret = f"{PREFIX}{key.key_id}_{secrets.token_hex(24)}"
        lists = {"teams": json.dumps(key.teams), "rights": json.dumps(key.rights)}
        insert = api_keys.insert().values(
            key._asdict() | lists | {"secret_sha256": hash_of(secret)}
        )
        await self._database.run(lambda connection: connection.execute(insert))
        return key, secret

    async def by_hash(self) -> dict[str, Key]:
        """Every key, revoked ones too, oldest first."""
        query = api_keys.select().order_by(api_keys.c.created_at)
        rows = await self._database.run(lambda connection: connection.execute(query).all())
        return {
            row.secret_sha256: Key(
                row.key_id,
                row.name,
                row.tenant,
                tuple(json.loads(row.teams)),
                tuple(json.loads(row.rights)),
                row.created_at,
                row.revoked_at,
            )
            for row in rows
        }

    async def revoke(self, key_id: str) -> None:
        """Doing so twice is harmless."""
        update = api_keys.update().filter_by(key_id=key_id)
        update = update.values(revoked_at=sa.func.coalesce(api_keys.c.revoked_at, now()))
        if not await self._database.run(lambda connection: connection.execute(update).rowcount):
            message = "there is no key with that id; see `cardmesh keys list`"
            raise CardmeshError(message, reason="UNKNOWN_KEY")
