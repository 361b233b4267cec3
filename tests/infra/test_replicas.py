"""Two supervisors on one PostgreSQL."""

import asyncio
import signal
from contextlib import asynccontextmanager
from datetime import datetime

import psycopg
import pytest

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from tests.desk import Desk, Note, start
from tests.mesh import Mesh, state, until
from tests.supervisor.engine.test_streaming import PLAN, teller

_LEASES = "SELECT lease_id FROM cardmesh_leases WHERE lease_id <> 'queue'"
_OWNER = "SELECT owner FROM cardmesh_runs WHERE request_id = %s"


@pytest.fixture(scope="module")
def pair(postgres, tmp_path_factory):
    env = {"CARDMESH_DRAIN_SECONDS": "1"}
    mesh = Mesh(tmp_path_factory.mktemp("replicas"), env, database=postgres.new_database())
    mesh.services.remove(mesh.reporter)
    mesh.other = mesh.service("supervisor")
    with mesh:
        yield mesh


@pytest.fixture
def desk():
    return Desk()


@asynccontextmanager
async def clients(pair, desk, **settings):
    """A client for each supervisor."""
    pair.settings["supervisor"] = settings
    if pair.supervisor.process.poll() is not None:
        await pair.supervisor.crash_and_restart()
    async with pair.team(desk.worker) as here, AsyncClient(pair.other.address) as there:
        yield here, there


def query(pair, statement, *values):
    with psycopg.connect(pair.settings["database"]) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


async def start_here(pair, client, desk, request_id, *skills):
    """Starts a run that the first replica drives. Either replica may take a run from the queue."""
    pair.other.process.send_signal(signal.SIGSTOP)
    try:
        await start(client, request_id, *skills)
        await until(lambda: desk.count(request_id, skills[0]))
    finally:
        pair.other.process.send_signal(signal.SIGCONT)


async def takeovers(client, request_id):
    return sum([event.HasField("recovered") async for event in client.watch(request_id)])


async def test_any_replica_can_resume_cancel_and_read_a_run(pair, desk):
    async with clients(pair, desk) as (here, there):
        await start(here, "resumed", "keep", approve_plan=True)
        run = await there.resume("resumed", approve=True)
        assert await there.download(run.tasks[0].result.artifacts[0]) == b"hello"

        await start(here, "cancelled", "slow")
        await until(lambda: desk.calls)
        assert state(await there.cancel("cancelled")) == "cancelled"
        assert (await there.call(pb.GetUsageRequest())).teams[0].runs >= 2


async def test_the_limit_on_a_tenants_runs_is_exact_across_replicas(pair, desk):
    async with clients(pair, desk, max_runs_per_tenant=5) as both:
        calls = [start(both[n % 2], f"limit-{n}", "slow") for n in range(24)]
        answers = await asyncio.gather(*calls, return_exceptions=True)
        accepted = [each for each in answers if isinstance(each, pb.Run)]
        desk.open.set()
        for run in accepted:
            assert state(await both[0].get(run.request_id, wait=True)) == "succeeded"
    assert len(accepted) == 5
    assert {each.reason for each in answers if isinstance(each, Exception)} == {"OVERLOADED"}


async def test_a_watcher_of_a_deleted_run_ends(pair, desk):
    async with clients(pair, desk) as (here, there):
        await start(here, "deleted", "quick", approve_plan=True)
        watcher = there.watch("deleted")
        await anext(watcher)
        # As if it had been cancelled and deleted between two of the watcher's polls.
        query(pair, "DELETE FROM cardmesh_runs WHERE request_id = 'deleted'")
        with pytest.raises(CardmeshError, match="deleted"):
            async for _ in watcher:
                pass


async def test_a_database_restart_moves_no_run_and_a_long_task_is_sent_once(pair, desk, postgres):
    async with clients(pair, desk) as (here, there):
        await start(here, "outage", "post", "quick")
        await until(lambda: desk.calls)
        await asyncio.to_thread(postgres.stop)
        desk.open.set()
        await asyncio.sleep(4)  # Every lease expires.
        await asyncio.to_thread(postgres.start)
        assert state(await there.get("outage", wait=True)) == "succeeded"
        assert await takeovers(there, "outage") == 0
    assert desk.calls == [("outage", "post"), ("outage", "quick")]


async def test_a_large_result_is_held_while_the_database_is_away(pair, desk, postgres):
    @desk.worker.skill(side_effects=True)
    async def dump(note: Note) -> Note:
        """Returns more than goes in a message."""
        desk.calls.append("dump")
        await desk.open.wait()
        return Note(text="x" * 2**20)

    async with clients(pair, desk) as (here, _):
        await start(here, "large", "dump")
        await until(lambda: desk.calls)
        await asyncio.to_thread(postgres.stop)
        desk.open.set()
        await asyncio.sleep(2)
        await asyncio.to_thread(postgres.start)
        run = await here.get("large", wait=True)
        assert (state(run), desk.calls) == ("succeeded", ["dump"])
        assert await here.data(run.tasks[0]) == {"text": "x" * 2**20}


async def test_a_paused_replica_loses_its_runs_sends_nothing_more_and_rejoins(pair, desk):
    async with clients(pair, desk) as (here, there):
        await start_here(pair, here, desk, "paused", "slow", "post")
        pair.supervisor.process.send_signal(signal.SIGSTOP)
        try:
            await until(lambda: desk.count("paused", "slow") == 2)
            desk.open.set()  # So the paused replica wakes to a result, and a task to send next.
            assert state(await there.get("paused", wait=True)) == "succeeded"
        finally:
            pair.supervisor.process.send_signal(signal.SIGCONT)
        assert state(await start(here, "rejoined", "quick", wait=True)) == "succeeded"
        await until(lambda: len(query(pair, _LEASES)) == 2)
    assert desk.count("paused", "post") == 1


async def test_a_replica_whose_lease_is_ended_drops_its_work_and_the_run_goes_on(pair, desk):
    async with clients(pair, desk) as (here, _):
        await start(here, "ended", "slow")
        await until(lambda: desk.calls)
        query(pair, "DELETE FROM cardmesh_leases WHERE lease_id <> 'queue'")
        await until(lambda: desk.count("ended", "slow") == 2)
        desk.open.set()
        assert state(await here.get("ended", wait=True)) == "succeeded"


async def test_a_dead_replicas_runs_go_on_and_its_watchers_miss_nothing(pair, desk):
    async with clients(pair, desk) as (here, there):
        await start_here(pair, here, desk, "running", "quick", "slow")
        await start_here(pair, here, desk, "acting", "post")
        await until(lambda: len(desk.calls) == 3)
        seen = [(await anext(here.watch("running", after=n))).number for n in range(3)]
        await start(here, "unstarted", "quick", approve_plan=True)
        pair.supervisor.kill()
        desk.open.set()

        seen += [event.number async for event in there.watch("running", after=seen[-1])]
        run = await there.get("running")
        assert (state(run), seen) == ("succeeded", list(range(1, run.last_event + 1)))
        assert state(await there.resume("unstarted", approve=True)) == "succeeded"
        run = await there.get("acting", wait=True)
        assert [wait.kind for wait in run.waits] == [pb.WAIT_KIND_UNCLEAR_OUTCOME]
        assert state(await there.resume("acting", result={"text": "posted"})) == "succeeded"
    assert (desk.count("running", "quick"), desk.count("acting", "post")) == (1, 1)


async def test_a_stopped_replica_gives_up_its_lease_and_its_runs(pair, desk):
    async with clients(pair, desk) as (here, there):
        await start_here(pair, here, desk, "handed", "quick", "slow")
        await until(lambda: len(desk.calls) == 2)
        [(lease,)] = query(pair, _OWNER, "handed")
        pair.supervisor.process.terminate()
        assert await asyncio.to_thread(pair.supervisor.process.wait) == 0
        assert not query(pair, "SELECT 1 FROM cardmesh_leases WHERE lease_id = %s", lease)
        desk.open.set()
        assert state(await there.get("handed", wait=True)) == "succeeded"
    assert desk.count("handed", "quick") == 1


async def test_a_request_with_no_id_runs_once_though_its_replica_dies(pair, desk):
    plan = [pb.PlannedTask(task_id="a", assignee="desk", skill="slow")]
    request = pb.CreateRunRequest(team="team", plan=plan, user="no id", skip_report=True, wait=True)
    both = f"ipv4:{pair.supervisor.address},{pair.other.address}"
    async with clients(pair, desk) as (_, there), AsyncClient(both) as client:
        # The replicas take turns, so some of these calls are with the replica that dies.
        calls = []
        for _ in range(8):
            calls.append(asyncio.create_task(client.call(request)))
            await until(lambda: len(desk.calls) == len(calls))
        pair.supervisor.kill()
        desk.open.set()
        assert {state(reply.run) for reply in await asyncio.gather(*calls)} == {"succeeded"}
        assert len((await there.call(pb.ListRunsRequest(user="no id"))).runs) == len(calls)


async def test_a_draining_replica_finishes_its_task_while_another_takes_new_work(pair, desk):
    pair.supervisor.kill()
    pair.supervisor.env = pair.env | {"CARDMESH_DRAIN_SECONDS": "600"}
    async with clients(pair, desk) as (here, there):
        await start_here(pair, here, desk, "lingering", "slow")
        await start(here, "new", "quick", approve_plan=True)
        pair.supervisor.process.terminate()
        assert state(await there.resume("new", approve=True)) == "succeeded"
        assert pair.supervisor.process.poll() is None
        desk.open.set()
        assert state(await there.get("lingering", wait=True)) == "succeeded"
    assert await asyncio.to_thread(pair.supervisor.process.wait) == 0
    pair.supervisor.env = pair.env


async def test_text_streams_to_a_watcher_at_either_replica(postgres, tmp_path):
    mesh = Mesh(tmp_path, database=postgres.new_database())
    other, go_on = mesh.service("supervisor"), asyncio.Event()
    with mesh:
        async with mesh.team(teller(go_on)) as here, AsyncClient(other.address) as there:
            await here.run("team", plan=PLAN, request_id="story", wait=False)
            texts = {here: "", there: ""}

            async def watch(client):
                async for event in client.watch("story"):
                    texts[client] += event.text.text
                    if set(texts.values()) == {"Once upon"}:
                        go_on.set()

            await asyncio.gather(watch(here), watch(there))
    assert set(texts.values()) == {"Once upon a time"}


async def test_two_replicas_start_one_run_for_each_tick(pair, desk):
    tick = {"cron": "* * * * * *", "team": "team", "goal": "hello", "overlap": "allow"}
    pair.settings["schedules"] = {"often": tick}
    try:
        async with clients(pair, desk) as (here, _):
            listing = pb.ListRunsRequest(labels={"schedule": "often"})
            while len(runs := (await here.call(listing)).runs) < 5:
                await asyncio.sleep(0.2)
    finally:
        del pair.settings["schedules"]
        async with clients(pair, desk):
            pass
    ticks = sorted(datetime.strptime(run.request_id, "often-%Y%m%dT%H%M%SZ") for run in runs)
    assert (ticks[-1] - ticks[0]).total_seconds() == len(ticks) - 1
