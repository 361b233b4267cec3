"""How a map's time and stored size grow with its items."""

import time
from statistics import median

import psycopg
from pydantic import BaseModel

from benchmarks.capacity.stage import Desk, Note, Stage
from cardmesh.services.supervisor.store.tables import metadata
from tests.mesh import state, task

_REPEATS = 3


class Count(BaseModel):
    notes: int


class Notes(BaseModel):
    notes: list[Note]


async def growth(stage: Stage, items: int) -> None:
    desk, figures = Desk(), {items // 10: [], items: []}
    desk.open.set()

    @desk.worker.skill
    async def write(count: Count) -> Notes:
        return Notes(notes=[Note(text=f"note {n}") for n in range(count.notes)])

    with stage.mesh() as mesh:
        url = mesh.settings["database"]
        async with mesh.team(desk.worker, max_parallel=32, skip_report=True) as client:
            for size in [100, *figures.keys()] + [*figures.keys()] * (_REPEATS - 1):
                plan = [
                    task("all", "desk.write", input={"notes": size}),
                    task("each", "desk.take", for_each="all/notes"),
                ]
                before, started = _stored_bytes(url), time.perf_counter()
                run = await client.run("team", "", plan=plan)
                took = time.perf_counter() - started
                assert (state(run), len(await client.data(run.tasks[1]))) == ("succeeded", size)
                figures.get(size, []).append((took, _stored_bytes(url) - before))
    # A file that an earlier run has stored is not stored again, so only the first size is whole.
    (few, few_bytes), (many, many_bytes) = (
        (median(took for took, _ in runs), runs[0][1]) for runs in figures.values()
    )
    print(f"{items // 10:,} items: {few:.2f} s, {few_bytes:,} bytes")
    print(f"{items:,} items: {many:.2f} s, {many_bytes:,} bytes")
    print(f"ratios: {many / few:.1f} in time, {many_bytes / few_bytes:.1f} in bytes")


def _stored_bytes(url: str) -> int:
    """The size of the rows of all cardmesh's tables, before compression."""
    total = 0
    with psycopg.connect(url) as connection:
        for name in metadata.tables:
            query = f"SELECT coalesce(sum(octet_length(record_send(t))), 0) FROM {name} t"
            total += connection.execute(query).fetchone()[0]
    return total
