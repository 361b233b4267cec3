"""A mesh that requires keys, with a team that keeps secrets and one that some keys may not use."""

import asyncio
import logging
from contextlib import AsyncExitStack
from typing import Annotated

import pytest
from pydantic import BaseModel

from cardmesh import Ask, AsyncClient, Context, Fail, Mark, Worker
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.services.supervisor.api.access import ALL_RIGHTS
from cardmesh.services.supervisor.store import Database
from cardmesh.services.supervisor.store.keys import Keys
from cardmesh.worker.server import serve
from tests.mesh import Mesh

Private = Annotated[str, Mark(sensitive=True)]


class Note(BaseModel):
    text: str = "hello"


class Query(BaseModel):
    patient: Private


class Chart(BaseModel):
    ward: str
    diagnosis: Private


desk, clinic = Worker("desk"), Worker("clinic")


@desk.skill
def echo(note: Note) -> dict[str, str]:
    """Repeats a text."""
    return {"text": note.text}


@desk.skill
def colour(ctx: Context) -> dict[str, str]:
    """Asks for a colour."""
    if not ctx.answers:
        raise Ask("Which colour?")
    return {"colour": ctx.answers[0][1]}


@clinic.skill
def look_up(query: Query, ctx: Context) -> Chart:
    """Finds a patient's chart."""
    patient = query.patient
    ctx.progress(f"Looking for {patient}")
    logging.getLogger("clinic").warning("Looking for %s", patient)
    if patient == "Nemo Outis":
        raise Fail(f"there is no chart for {patient}")
    return Chart(ward="east", diagnosis="porphyria")


class Keyed:
    def __init__(self, mesh, keys, stack):
        self.mesh, self.keys, self._stack = mesh, keys, stack

    async def client(self, tenant, teams=(), rights=ALL_RIGHTS):
        key, secret = await self.keys.create("ops", tenant, teams, rights)
        client = await self.holding(secret)
        client.key_id, client.secret = key.key_id, secret
        return client

    async def holding(self, secret):
        return await self._stack.enter_async_context(
            AsyncClient(self.mesh.supervisor.address, api_key=secret)
        )


@pytest.fixture(scope="package")
def closed_mesh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closed")
    settings = {"supervisor": {"require_keys": True}, "database": f"sqlite:///{folder}/mesh.db"}
    env = {
        "CARDMESH_SPANS": str(folder / "spans"),
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true",
    }
    with Mesh(folder, env, **settings) as running:
        yield running


@pytest.fixture
async def keyed(closed_mesh):
    async with AsyncExitStack() as stack:
        workers = {}
        for worker in (desk, clinic):
            served = serve(worker, "127.0.0.1:0", MeshFile(closed_mesh.file))
            workers[worker.name] = {"address": await stack.enter_async_context(served)}
        closed_mesh.configure(workers, {name: {"workers": [name]} for name in workers})
        database = Database(closed_mesh.settings["database"])
        stack.enter_context(database.open(exclusive=False))
        keyed = Keyed(closed_mesh, Keys(database), stack)
        probe = await keyed.client("probe")
        while not await _has_skills(probe, workers):
            await asyncio.sleep(0.05)
        yield keyed


async def _has_skills(client, workers):
    teams = (await client.call(pb.ListTeamsRequest())).teams
    return {worker.name for team in teams for worker in team.workers} == set(workers)
