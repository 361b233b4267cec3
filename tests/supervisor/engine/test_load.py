"""What is too large, too many or too idle to be allowed to hold a supervisor up."""

import asyncio
import sqlite3
from contextlib import closing

from tests.desk import Desk, Note, start
from tests.mesh import Mesh, state, until


async def test_a_result_past_the_limit_fails_its_task_and_names_the_setting(configured):
    desk = Desk()

    @desk.worker.skill()
    def dump(note: Note) -> Note:
        """Returns far too much."""
        return Note(text="x" * 2**21)

    async with configured(max_result_mb=1).team(desk.worker) as client:
        run = await start(client, "huge", "dump", wait=True)
    assert (run.error.code, run.tasks[0].attempts) == ("LIMIT_EXCEEDED", 1)
    assert "supervisor.max_result_mb" in run.error.message


async def test_a_waiting_run_is_only_rows_and_a_restart_leaves_it_alone(tmp_path):
    path = tmp_path / "runs.sqlite"

    def unfinished():
        query = "SELECT status FROM workflow_status WHERE name = 'stretch' AND status <> 'SUCCESS'"
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            return connection.execute(query).fetchall()

    with Mesh(tmp_path, database=f"sqlite:///{path}") as mesh:
        async with mesh.team(Desk().worker) as client:
            before = await start(client, "held", "quick", approve_plan=True)
            await until(lambda: unfinished() == [("DELAYED",)])
            await mesh.supervisor.crash_and_restart()
            assert (await client.get("held"), unfinished()) == (before, [("DELAYED",)])
            assert state(await client.resume("held", approve=True)) == "succeeded"


async def test_calls_are_served_beside_hundreds_of_idle_watchers(mesh):
    logged = len(mesh.supervisor.log.read_text())
    async with mesh.team(Desk().worker) as client:
        held = await start(client, "watched", "quick", approve_plan=True)
        watchers = [client.watch("watched", after=held.last_event - 1) for _ in range(300)]
        await asyncio.gather(*map(anext, watchers))
        assert state(await start(client, "beside", "quick", wait=True)) == "succeeded"
        await client.cancel("watched")
        assert all(
            each.HasField("stopping") for each in await asyncio.gather(*map(anext, watchers))
        )
        await asyncio.gather(*(each.aclose() for each in watchers))
    assert "Traceback" not in mesh.supervisor.log.read_text()[logged:]
