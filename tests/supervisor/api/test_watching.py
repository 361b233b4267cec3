import asyncio
from types import SimpleNamespace

from cardmesh import v1 as pb
from cardmesh.client import watching
from cardmesh.errors import Retry
from tests.desk import Desk, start


async def test_a_watcher_of_a_waiting_run_outlasts_a_restart_and_sees_nothing_twice(
    own_mesh, monkeypatch
):
    connected, is_new = asyncio.Event(), watching.Place.is_new
    monkeypatch.setattr(watching.Place, "is_new", lambda *given: connected.set() or is_new(*given))

    async with own_mesh.team(Desk().worker) as client:
        waiting = await start(client, "held", "quick", approve_plan=True)

        async def watch():
            return [event.number async for event in client.watch("held", waiting.last_event)]

        watcher = asyncio.create_task(watch())
        await connected.wait()
        await own_mesh.supervisor.crash_and_restart()
        await client.get("held")  # It is sent again until the channel is back.
        run = await client.resume("held", approve=True)
        assert await watcher == list(range(waiting.last_event + 1, run.last_event + 1))


def test_a_watcher_has_the_same_patience_with_every_outage(monkeypatch):
    now, lost = [1000], Retry("lost")
    monkeypatch.setattr(watching, "time", SimpleNamespace(monotonic=lambda: now[0]))
    place = watching.Place("held", after=3)
    assert not place.outlasts(lost)
    for _ in range(2):
        assert not place.is_new(pb.RunEvent(number=3))
        assert place.outlasts(lost)
        now[0] += 60
        assert not place.outlasts(lost)
