import sqlite3
from contextlib import closing

import pytest

from cardmesh.errors import CardmeshError
from tests.desk import Desk, start
from tests.mesh import Mesh, state, until

STRETCHES = "workflow_status WHERE name = 'stretch'"


async def test_old_runs_and_their_files_go_and_unfinished_ones_stay(tmp_path):
    path = tmp_path / "runs.sqlite"

    def rows(table):
        table = table if table.startswith("workflow") else f"cardmesh_{table}"
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    with Mesh(tmp_path, database=f"sqlite:///{path}") as mesh:
        async with mesh.team(Desk().worker) as client:
            shared = {"shared": b"both runs have this"}
            await start(client, "old", "keep", files=shared, labels={"a": "b"}, wait=True)
            waiting = await start(client, "waiting", "quick", files=shared, approve_plan=True)
            await client.upload({"stray": b"no run has this"})
            assert rows("artifacts") == 3

            mesh.settings["supervisor"] = {"retention_days": 1e-6}
        async with mesh.team(Desk().worker) as client:
            await mesh.supervisor.crash_and_restart()
            tables = ("runs", "artifacts", "artifact_chunks", STRETCHES)
            await until(lambda: {rows(table) for table in tables} == {1})
            assert (rows("events"), rows("labels")) == (waiting.last_event, 0)
            with pytest.raises(CardmeshError, match="there is no run"):
                await client.get("old")
            assert state(await client.get("waiting")) == "waiting"
            created = (await anext(client.watch("waiting"))).created
            assert await client.download(created.files[0]) == shared["shared"]
