"""The workers that every system calls. Each is served by `cardmesh worker`."""

import asyncio

from pydantic import BaseModel, create_model

from benchmarks.peers.workloads import LOOKUPS, Lookup
from cardmesh import Worker


class Wait(BaseModel):
    count: int
    seconds: float


class Count(BaseModel):
    count: int


class Place(BaseModel):
    city: str


async def step(wait: Wait) -> Count:
    """Waits, then adds one to a count."""
    if wait.seconds:
        await asyncio.sleep(wait.seconds)
    return Count(count=wait.count + 1)


def counter(name: str) -> Worker:
    worker = Worker(name, "Counts steps")
    worker.skill(step)
    return worker


def specialist(lookup: Lookup) -> Worker:
    worker = Worker(lookup.worker, lookup.description)
    output = create_model(lookup.field.title(), **{lookup.field: int})

    @worker.skill(name=lookup.tool, description=lookup.description)
    async def look_up(place: Place) -> output:
        return output(**{lookup.field: lookup.figure})

    return worker


first, second, third = counter("first"), counter("second"), counter("third")
weather, hotels, trains = map(specialist, LOOKUPS)
