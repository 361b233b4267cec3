"""A worker that writes down everything that it is asked to do, in a file that outlives it."""

import asyncio
import json
import os
from pathlib import Path

from opentelemetry import trace
from pydantic import BaseModel

from cardmesh import Context, Worker

witness = Worker("witness", "Does sums, slowly")


class Job(BaseModel):
    value: int
    seconds: float


class Total(BaseModel):
    value: int


async def work(job, ctx):
    entry = {
        "request_id": ctx.request_id,
        "task_id": ctx.task_id,
        "attempt": ctx.attempt,
        "key": ctx.idempotency_key,
        "trace_id": f"{trace.get_current_span().get_span_context().trace_id:032x}",
    }
    with Path(os.environ["WITNESS_FILE"]).open("a") as file:
        file.write(json.dumps(entry) + "\n")
    await asyncio.sleep(job.seconds)
    return Total(value=job.value + 1)


@witness.skill()
async def add(job: Job, ctx: Context) -> Total:
    """Adds one."""
    return await work(job, ctx)


@witness.skill()
async def note(job: Job, ctx: Context) -> Total:
    """Adds one, and leaves a file."""
    await ctx.save("note.txt", ctx.request_id.encode())
    return await work(job, ctx)


@witness.skill(side_effects=True)
async def pay(job: Job, ctx: Context) -> Total:
    """Adds one, which must never happen twice."""
    return await work(job, ctx)
