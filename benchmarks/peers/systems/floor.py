"""Bare grpc.aio: the calls that a run needs, with nothing stored. No system can be faster."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from benchmarks.peers.systems.backend import Backend, Handler, Results, finished
from benchmarks.peers.workloads import D, Step, W
from cardmesh import v1 as pb


@asynccontextmanager
async def handlers(backend: Backend, _: dict[str, Any]) -> AsyncIterator[dict[str, Handler]]:
    async def in_order(run_id: str, steps: list[Step]) -> Results:
        results: Results = {}
        for step in steps:
            results |= await backend.step(run_id, step, results)
        return results

    async def w(request: pb.CreateRunRequest) -> pb.Run:
        results = await in_order(request.request_id, W)
        return finished(W, results, await backend.report(request.request_id, W, results))

    async def d(request: pb.CreateRunRequest) -> pb.Run:
        branches = (in_order(request.request_id, steps) for steps in (D[:1], D[1:]))
        long, chain = await asyncio.gather(*branches)
        return finished(D, long | chain)

    yield {"w": w, "d": d}
