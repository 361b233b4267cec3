"""ListRuns' filters find the runs that a release stored."""

from contextlib import aclosing

import pytest
import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.services.supervisor.run.graph import Graph
from cardmesh.services.supervisor.store import Database, tables
from cardmesh.services.supervisor.store.runs import RunStore
from cardmesh.services.supervisor.store.upgrade import adopt_format_1
from tests.infra.components.releases import RELEASES
from tests.releases.stored_format import restore


@pytest.mark.parametrize("version", RELEASES)
async def test_a_releases_runs_are_found_by_words_waits_and_failures(tmp_path, version):
    await assert_released_runs_are_found(version, f"sqlite:///{tmp_path / 'runs.sqlite'}")


async def assert_released_runs_are_found(version, url):
    class NoQueues:
        def add(self, *_):
            pass

    async def found(**conditions):
        page = await store.page("default", pb.ListRunsRequest(**conditions), None, 1000)
        return {run.request_id for run in page}

    restore(version, url)
    database = Database(url)
    with database.open():
        async with aclosing(RunStore(database)) as store:
            # The release's replica is gone, and a supervisor takes over its runs.
            leases = tables.leases.delete().where(tables.leases.c.expires_at < 2**62)
            await database.run(lambda connection: connection.execute(leases))
            await database.run(lambda connection: adopt_format_1(connection, NoQueues()))
            ids = await database.rows(
                sa.select(tables.runs.c.run_id).filter_by(tenant="default"), {}
            )
            runs = [Graph(run_id, "default", await store.events(run_id)).run for (run_id,) in ids]

            waiting = {run.request_id for run in runs if run.waits}
            assert await found(has_open_wait=True) == waiting != set()
            failed = [r for r in runs if any(t.state == pb.TASK_STATE_FAILED for t in r.tasks)]
            assert {run.state for run in failed} - {pb.RUN_STATE_FAILED}
            failed += [run for run in runs if run.state == pb.RUN_STATE_FAILED]
            assert await found(has_failure=True) == {run.request_id for run in failed}
            for run in runs:
                for text in (run.request_id, run.trace_id[:12], run.goal.upper()[:40]):
                    assert run.request_id in await found(text=text)
            assert await found(text="%") == set()
