"""Writes the current format's sample database, which every later version must be able to finish.

    python -m tests.operations.stored_format

Run this once for each new format. A dump of a released format is never made again.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from cardmesh import v1 as pb
from cardmesh.services.supervisor.store import Database
from cardmesh.services.supervisor.store.keys import Keys
from cardmesh.services.supervisor.store.tables import FORMAT_VERSION
from tests.mesh import Mesh, until

from .desk import Desk, start

DUMPS = Path(__file__).with_name("formats")
LABELS = {"kind": "sample", "batch": "七"}


def count_workflows(path):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute("SELECT count(*) FROM workflow_status").fetchone()[0]


async def fill(mesh, path):
    desk = Desk()
    async with mesh.team(desk.worker, wait_seconds=100 * 365 * 24 * 3600) as client:
        await start(client, "finished", "keep", labels=LABELS, wait=True)
        await start(client, "turn", "pile", user="u1", conversation_id="c1", wait=True)
        await client.call(pb.CreateFeedbackRequest(request_id="turn", text="shorter"))
        with (database := Database(f"sqlite:///{path}")).open(exclusive=False):
            await Keys(database).create("sample", "acme", ["team"], ["read"])
        await start(client, "waiting", "quick", approve_plan=True)
        await start(client, "running", "quick", "slow")
        await until(lambda: count_workflows(path) == 2)
        await start(client, "acting", "post")  # This one is too young to have a workflow.
        await until(lambda: len(desk.calls) == 3)
        mesh.supervisor.kill()


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "runs.sqlite"
        with Mesh(Path(folder), database=f"sqlite:///{path}") as mesh:
            asyncio.run(fill(mesh, path))
        with closing(sqlite3.connect(path)) as connection:
            dump = "\n".join(connection.iterdump())
    DUMPS.mkdir(exist_ok=True)
    (DUMPS / f"{FORMAT_VERSION}.sql").write_text(dump + "\n")


if __name__ == "__main__":
    main()
