"""`keys`: API keys. These commands use the database directly, so the first key needs no key."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from cardmesh.cli import options, terminal
from cardmesh.cli.exits import BadInput
from cardmesh.config import MeshFile, suggest

keys = Typer(help="API keys say which tenant is calling, and what it may do.")


class Right(StrEnum):
    RUN = "run"
    READ = "read"
    APPROVE = "approve"
    ADMIN = "admin"


@keys.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="Whose key it is, for the record.")],
    tenant: Annotated[str, Option(metavar="NAME", help="Whose runs it reaches.")] = "default",
    teams: Annotated[
        list[str] | None,
        Option("--team", metavar="NAME", help="A team that it may use. With none, every team."),
    ] = None,
    rights: Annotated[
        list[Right] | None, Option("--right", help="A right that it has. With none, run and read.")
    ] = None,
    file: options.MeshPath = None,
) -> None:
    """Make a key and print it. It is stored hashed, and cannot be shown again."""
    mesh = _mesh(file)
    for what, text in (("a key's name", name), ("a tenant", tenant)):
        if not re.fullmatch(r"\w[\w.@-]{0,62}", text):
            raise BadInput(f"{what} is 1 to 63 letters, digits and the marks _ . @ -")
    for team in teams or ():
        if team not in mesh.settings.teams:
            raise BadInput(f"there is no team {team!r}; {suggest(team, mesh.settings.teams)}")
    granted = [right.value for right in Right if right in (rights or (Right.RUN, Right.READ))]
    with _stored_keys(mesh) as stored:
        key, secret = asyncio.run(stored.create(name, tenant, sorted(set(teams or ())), granted))
    print(secret)
    terminal.note(f"Made key {key.key_id}. Callers give it as CARDMESH_API_KEY.")
    if not mesh.settings.supervisor.require_keys:
        terminal.warn(f"callers need no key until {mesh.path} sets supervisor.require_keys")


@keys.command("list")
def list_keys(file: options.MeshPath = None, as_json: options.Json = False) -> None:
    """List the keys, oldest first."""
    with _stored_keys(_mesh(file)) as stored:
        found = list(asyncio.run(stored.by_hash()).values())
    if as_json:
        terminal.print_json({"keys": [_as_json(key) for key in found]})
        return
    for key in found:
        scope = (
            f"tenant {key.tenant}  {','.join(key.teams) or 'every team'}  {','.join(key.rights)}"
        )
        revoked = "  revoked" if key.revoked_at else ""
        terminal.say(f"{key.key_id}  {key.name}  ", (scope, "dim"), (revoked, "red"))
    if not found:
        terminal.note("There are no keys; make one with `cardmesh keys create NAME`.")


@keys.command()
def revoke(
    key_id: Annotated[str, Argument(metavar="KEY_ID", help="As `cardmesh keys list` shows it.")],
    file: options.MeshPath = None,
) -> None:
    """Revoke a key. Every supervisor refuses it within seconds."""
    with _stored_keys(_mesh(file)) as stored:
        asyncio.run(stored.revoke(key_id))
    terminal.tell(f"Revoked key {key_id}")


def _mesh(file: Path | None) -> MeshFile:
    return MeshFile(file or Path("mesh.yaml"))


@contextmanager
def _stored_keys(mesh: MeshFile) -> Iterator[Any]:
    store = import_module("cardmesh.services.supervisor.store.keys")
    if mesh.database_url.startswith("sqlite:"):
        mesh.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    database = store.Database(mesh.database_url)
    with database.open(exclusive=False):
        yield store.Keys(database)


def _as_json(key: Any) -> dict[str, Any]:
    fields: dict[str, Any] = key._asdict()
    for column, name in (("created_at", "create_time"), ("revoked_at", "revoke_time")):
        moment = fields.pop(column)
        fields[name] = moment and datetime.fromtimestamp(moment // 10**6, UTC).isoformat()
    return fields
