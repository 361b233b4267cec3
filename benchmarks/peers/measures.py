"""What is measured on running systems. Each function takes one sample of one system."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from statistics import median

from benchmarks.peers import workloads
from benchmarks.peers.caller import CARDMESH, Caller, System, counting, trip
from benchmarks.peers.script import input_tokens
from benchmarks.peers.stage import Stage
from benchmarks.peers.table import Sample

MODEL_SECONDS = 0.5
CALLERS = 32
_SETTLE_SECONDS = 0.2


@dataclass(frozen=True)
class Turn:
    stage: Stage
    system: System
    caller: Caller
    load_seconds: float
    warming: bool
    """The sample will be thrown away, so it may be cut short."""

    async def median_ms(
        self, steps: list[workloads.Step], runs: int, report: bool = False
    ) -> float:
        job = counting(self.system, steps, report=report)
        return median([(await self.caller.run(job))[0] for _ in range(1 if self.warming else runs)])


async def team(turn: Turn) -> Sample:
    model = turn.stage.model
    turn.stage.script.delay = 0 if turn.warming else MODEL_SECONDS
    calls, written = len(model.requests), model.output_tokens
    ms, _ = await turn.caller.run(trip(turn.system))
    requests = model.requests[calls:]
    read, written = sum(map(input_tokens, requests)), model.output_tokens - written
    return {
        "ms": ms,
        "model calls": len(requests),
        "input tokens": read,
        "output tokens": written,
        "tokens": read + written,
    }


async def d(turn: Turn) -> Sample:
    ms = await turn.median_ms(workloads.D, runs=3)
    return {"ms": ms, "times the critical path": ms / 1000 / workloads.D_SECONDS}


async def w(turn: Turn) -> Sample:
    ms = await turn.median_ms(workloads.W, runs=15, report=True)
    job = counting(turn.system, workloads.W, report=True)
    before = turn.stage.cpu_seconds(turn.system.server)
    runs, seconds = await turn.caller.load(job, CALLERS, 0 if turn.warming else turn.load_seconds)
    await asyncio.sleep(_SETTLE_SECONDS)  # Work that a system does after its reply counts too.
    after = turn.stage.cpu_seconds(turn.system.server)
    cpu = {f"CPU ms: {name}": (after[name] - before[name]) * 1000 / runs for name in after}
    return {"ms": ms, "runs/s": runs / seconds, "CPU ms": sum(cpu.values()), **cpu}


async def critical_path(turn: Turn) -> Sample:
    seconds = 0.003 if turn.warming else 1.5
    _, run = await turn.caller.run(counting(turn.system, workloads.long_beside_chain(seconds)))
    last = max(task.finish_time.ToNanoseconds() for task in run.tasks)
    ms = (last - run.create_time.ToNanoseconds()) / 1e6
    return {"ms": ms, "times the critical path": ms / 1000 / seconds}


async def scale(turn: Turn) -> Sample:
    small = await turn.median_ms(workloads.four_chains(100), runs=1)
    large = small if turn.warming else await turn.median_ms(workloads.four_chains(1000), runs=1)
    return {"ms for 100": small, "ms for 1,000": large, "times as long": large / small}


@dataclass(frozen=True)
class Measure:
    sample: Callable[[Turn], Awaitable[Sample]]
    systems: list[System]


_COUNTING = System(CARDMESH, CARDMESH, "count")

MEASURES = {
    "team": Measure(
        team,
        [
            System(CARDMESH, CARDMESH, "trip"),
            System("langgraph-supervisor", "agents", "supervisor"),
            System("parallel sub-agents", "agents", "sub-agents"),
            System("one in-process agent", "agents", "one-agent"),
        ],
    ),
    "d": Measure(
        d,
        [
            _COUNTING,
            System("LangGraph", "graphs", "d"),
            System("LangGraph, sync", "graphs", "d-sync"),
            System("LangGraph, sync, subgraph", "graphs", "d-subgraph"),
            System("bare grpc.aio", "floor", "d"),
        ],
    ),
    "w": Measure(
        w,
        [
            _COUNTING,
            System("LangGraph", "graphs", "w"),
            System("LangGraph, sync", "graphs", "w-sync"),
            System("LangGraph, sync, pool", "graphs", "w-pool"),
            System("bare grpc.aio", "floor", "w"),
        ],
    ),
    "critical-path": Measure(critical_path, [_COUNTING]),
    "scale": Measure(scale, [_COUNTING]),
}
