"""Workers and supervisors that are down, restarted or replaced while there is work to do."""

import asyncio
import threading
import time
from contextlib import AsyncExitStack
from functools import partial

import dbos._core
import grpc
import pytest

from cardmesh import AsyncClient, Client
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.services.supervisor.server import serve as serve_supervisor
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub
from cardmesh.worker.server import serve
from tests.desk import Desk, Note, start
from tests.mesh import Mesh, free_address, state, until


@pytest.fixture
async def site(mesh):
    """A client, and what serves a desk at the team's one address."""
    address = free_address()

    def deploy(desk, **team):
        mesh.configure({"desk": {"address": address}}, {"team": {"retries": 0, **team}})
        return serve(desk.worker, address, MeshFile(mesh.file))

    async with AsyncClient(mesh.supervisor.address) as client:
        yield client, deploy


async def test_a_worker_is_described_afresh_once_the_mesh_file_has_changed(site):
    (client, deploy), old, new = site, Desk(), Desk()

    @new.worker.skill()
    async def stamp(note: Note) -> Note:
        return note

    async with deploy(old):
        await start(client, "old-desk", "quick", wait=True)
    async with deploy(new, max_parallel=3):
        assert state(await start(client, "new-desk", "stamp", wait=True)) == "succeeded"


async def test_a_task_waits_visibly_for_a_worker_that_is_down(site):
    (client, deploy), desk = site, Desk()
    desk.open.set()
    async with deploy(desk):
        await start(client, "before", "quick", wait=True)
    await start(client, "while-down", "post")
    async for event in client.watch("while-down"):
        if event.task_changed.HasField("worker_wait_deadline"):
            break
    [waiting] = (await client.get("while-down")).tasks
    assert (waiting.state, waiting.attempts) == (pb.TASK_STATE_RETRYING, 0)
    assert "the worker desk is unreachable" in waiting.result.error.message
    async with deploy(desk):
        run = await client.get("while-down", wait=True)
    assert (state(run), run.tasks[0].attempts, desk.count("while-down", "post")) == (
        "succeeded",
        1,
        1,
    )


async def test_a_draining_worker_finishes_what_it_has(site, monkeypatch):
    monkeypatch.delenv("CARDMESH_DRAIN_SECONDS")
    (client, deploy), desk = site, Desk()
    async with AsyncExitStack() as deployed:
        await deployed.enter_async_context(deploy(desk))
        await start(client, "drained", "post")
        await until(lambda: desk.calls)
        stopping = asyncio.create_task(deployed.aclose())
        assert not (await asyncio.wait([stopping], timeout=1.5))[0]
        desk.open.set()
        await stopping
    run = await client.get("drained", wait=True)
    assert (state(run), run.tasks[0].attempts) == ("succeeded", 1)


async def test_a_redeployed_worker_costs_no_retry_and_each_attempt_names_its_version(site):
    (client, deploy), old, new = site, Desk(version="1.4"), Desk(version="1.5")
    new.open.set()
    async with deploy(old):
        await start(client, "redeployed", "slow")
        await until(lambda: old.calls)
    async with deploy(new):
        run = await client.get("redeployed", wait=True)
    assert (state(run), run.tasks[0].worker_versions) == ("succeeded", {1: "1.4", 2: "1.5"})


async def test_a_redeployed_supervisor_costs_no_retry_and_is_no_crash(own_mesh):
    desk, supervisor = Desk(), own_mesh.supervisor
    async with own_mesh.team(desk.worker, retries=0) as client:
        supervisor.env = supervisor.env | {"CARDMESH_DRAIN_SECONDS": "0.2"}
        await supervisor.crash_and_restart()
        call = asyncio.create_task(start(client, "long", "slow", wait=True))
        await until(lambda: desk.calls)
        supervisor.process.terminate()
        assert await asyncio.to_thread(supervisor.process.wait) == 0
        desk.open.set()
        await supervisor.crash_and_restart()
        assert state(await call) == "succeeded"
        assert not [event async for event in client.watch("long") if event.HasField("recovered")]


async def test_sigterm_under_load_cancels_no_call_and_clients_do_not_notice(own_mesh):
    desk, supervisor = Desk(), own_mesh.supervisor
    plan = [pb.PlannedTask(task_id="a", assignee="desk", skill="quick")]
    async with (
        own_mesh.team(desk.worker) as client,
        grpc.aio.insecure_channel(supervisor.address) as bare,
    ):
        await start(client, "warm", "quick", wait=True)
        await bare.channel_ready()
        with Client(supervisor.address) as blocking:
            await asyncio.to_thread(blocking.get, "warm")
            hidden = [start(client, f"own-{n}", "quick", wait=True) for n in range(100)]
            hidden += [asyncio.to_thread(start, blocking, "sync", "quick", wait=True)]
            hidden = asyncio.gather(*hidden)
            request = pb.CreateRunRequest(team="team", plan=plan, skip_report=True, wait=True)
            raw = [SupervisorServiceStub(bare).CreateRun(request) for _ in range(200)]
            await asyncio.sleep(0.05)
            supervisor.process.terminate()
            codes = {await call.code() for call in raw}
            assert await asyncio.to_thread(supervisor.process.wait) == 0
            await supervisor.crash_and_restart()
            assert {state(run) for run in await hidden} == {"succeeded"}
    assert codes - {grpc.StatusCode.OK} == {grpc.StatusCode.UNAVAILABLE}
    assert all(desk.count(f"own-{n}", "quick") == 1 for n in range(100))
    assert "Traceback" not in supervisor.log.read_text()


@pytest.mark.parametrize("moment", ["deserialize_args", "serialize_value_as"])
async def test_a_supervisor_that_stops_as_a_workflow_starts_or_ends_logs_no_error(
    tmp_path, monkeypatch, moment
):
    """DBOS is held up in one of its own threads, just before a run's work or just after it."""
    real, reached, errors = getattr(dbos._core, moment), threading.Event(), []

    def slowly(*arguments):
        reached.set()
        time.sleep(0.5)
        return real(*arguments)

    monkeypatch.setenv("CARDMESH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(dbos._core.dbos_logger, "error", lambda *said, **_: errors.append(said))
    mesh, desk = Mesh(tmp_path), Desk()
    async with serve(desk.worker, "127.0.0.1:0", MeshFile(mesh.file)) as at:
        mesh.configure({"desk": {"address": at}}, {"team": {}})
        supervisor = partial(serve_supervisor, MeshFile(mesh.file), "127.0.0.1:0")
        async with supervisor() as address, AsyncClient(address) as client:
            monkeypatch.setattr(dbos._core, moment, slowly)
            await start(client, "run", "quick")
            await until(reached.is_set)
        await asyncio.sleep(0.7)
        async with supervisor() as address, AsyncClient(address) as client:
            assert state(await start(client, "run", "quick", wait=True)) == "succeeded"
    assert not errors
    assert desk.count("run", "quick") == 1


async def test_a_supervisor_that_stops_while_it_looks_for_dead_replicas_logs_no_error(
    tmp_path, monkeypatch, caplog
):
    real, reached, closed = dbos.DBOS.list_workflows, threading.Event(), threading.Event()
    destroy = dbos.DBOS.destroy

    def list_late(**filters):
        reached.set()
        closed.wait(30)
        return real(**filters)

    def destroy_slowly(**options):
        destroy(**options)
        closed.set()
        time.sleep(0.3)

    monkeypatch.setenv("CARDMESH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(dbos.DBOS, "list_workflows", list_late)
    monkeypatch.setattr(dbos.DBOS, "destroy", destroy_slowly)
    mesh = Mesh(tmp_path)
    mesh.configure({"desk": {"address": free_address()}}, {"team": {}})
    async with serve_supervisor(MeshFile(mesh.file), "127.0.0.1:0"):
        await until(reached.is_set)
    assert not [each for each in caplog.records if each.levelname == "ERROR"]
