"""PostgreSQL as companies run it: behind a pooler, and with a user that has few rights."""

import asyncio
import re
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.desk import Desk, start
from tests.mesh import Mesh, state

from .components.pgbouncer import serve_pgbouncer


def supervisor_alone(folder, url):
    mesh = Mesh(folder, database=url)
    mesh.services.remove(mesh.reporter)
    return mesh


def refusal(folder, url):
    supervisor = supervisor_alone(folder, url).supervisor.start()
    try:
        assert supervisor.process.wait(60) != 0
    finally:
        supervisor.kill()
    log = supervisor.log.read_text()
    assert "Traceback" not in log, log
    return log


async def assert_runs_finish(folder, url):
    with supervisor_alone(folder, url) as mesh:
        async with mesh.team(Desk().worker) as client:
            calls = [start(client, f"run-{n}", "quick", "keep", wait=True) for n in range(40)]
            assert {state(run) for run in await asyncio.gather(*calls)} == {"succeeded"}
            await start(client, "held", "quick", approve_plan=True, wait=True)
            assert state(await client.resume("held", approve=True)) == "succeeded"
    assert "Traceback" not in mesh.supervisor.log.read_text()


@pytest.mark.parametrize(
    "settings",
    [{}, {"pool_mode": "transaction", "default_pool_size": 5}],
    ids=["defaults", "transactions"],
)
async def test_runs_finish_behind_pgbouncer(tmp_path, database_url, settings):
    with serve_pgbouncer(database_url, **settings) as url:
        await assert_runs_finish(tmp_path, url)


def test_start_up_says_what_to_change_in_a_pooler_with_too_few_sessions(tmp_path, database_url):
    with serve_pgbouncer(database_url, default_pool_size=5) as url:
        assert "set pool_mode = transaction, or raise default_pool_size" in refusal(tmp_path, url)


async def test_start_up_names_the_missing_right_and_granting_it_is_enough(tmp_path, database_url):
    with psycopg.connect(database_url, autocommit=True) as administrator:
        administrator.execute("CREATE USER app PASSWORD 'secret'")
        url = database_url.replace(urlsplit(database_url).netloc.split("@")[0], "app:secret")
        said = refusal(tmp_path, url)
        assert "the database user app lacks the right CREATE" in said
        for grant in re.findall(r"GRANT [^;]+;", said):
            administrator.execute(grant)
    await assert_runs_finish(tmp_path, url)
