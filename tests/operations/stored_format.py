"""Writes the current format's sample database, which every later version must be able to finish.

    python -m tests.operations.stored_format

Run this once for each new format. A dump of a released format is never made again.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from cardmesh.services.supervisor.store.tables import FORMAT_VERSION
from tests.mesh import Mesh

from .desk import Desk, start
from .receiver import until

DUMPS = Path(__file__).with_name("formats")


async def fill(mesh):
    desk = Desk()
    async with mesh.team(desk.worker, wait_seconds=100 * 365 * 24 * 3600) as client:
        await start(client, "finished", "keep", labels={"kind": "sample"}, wait=True)
        await start(client, "waiting", "quick", approve_plan=True)
        await start(client, "running", "quick", "slow")
        await start(client, "acting", "post")
        await until(lambda: len(desk.calls) == 3)
        mesh.supervisor.kill()


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "runs.sqlite"
        with Mesh(Path(folder), database=f"sqlite:///{path}") as mesh:
            asyncio.run(fill(mesh))
        with closing(sqlite3.connect(path)) as connection:
            dump = "\n".join(connection.iterdump())
    DUMPS.mkdir(exist_ok=True)
    (DUMPS / f"{FORMAT_VERSION}.sql").write_text(dump + "\n")


if __name__ == "__main__":
    main()
