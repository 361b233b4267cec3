import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.desk import Desk, start
from tests.mesh import Mesh


async def test_usage_is_totalled_by_tenant_and_team(tmp_path):
    path = tmp_path / "runs.sqlite"
    spent = [("default", 100, 0.25, "a"), ("default", 20, None, "b"), ("acme", 3, 0.5, "c")]

    async def usage(*arguments):
        command = [sys.executable, "-m", "cardmesh", "usage", *map(str, arguments)]
        return await asyncio.to_thread(subprocess.check_output, command, env=mesh.env, text=True)

    async def totals(*arguments):
        names = ("tenant", "team", "runs", "input_tokens", "cost_usd", "unpriced_runs")
        teams = json.loads(await usage("--json", *arguments))["teams"]
        return [tuple(each[name] for name in names) for each in teams]

    with Mesh(tmp_path, database=f"sqlite:///{path}") as mesh:
        async with mesh.team(Desk().worker) as client:
            for *_, request_id in spent:
                await start(client, request_id, "quick", wait=True)
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            update = (
                "UPDATE cardmesh_runs SET tenant = ?, input_tokens = ?, cost_usd = ?"
                " WHERE request_id = ?"
            )
            connection.executemany(update, spent)

        own = ("default", "team", 2, 120, 0.25, 1)
        assert await totals("--address", mesh.supervisor.address) == [own]
        assert await totals("-f", mesh.file) == [("acme", "team", 1, 3, 0.5, 0), own]
        assert await totals("--address", mesh.supervisor.address, "--until", "1d") == []
        assert "$0.2500 + 1 unpriced" in await usage("-f", mesh.file, "--since", "1d")
