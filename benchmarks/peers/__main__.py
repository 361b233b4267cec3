"""cardmesh beside the systems that one would pick instead. docs/benchmarks.md has the method."""

import argparse
import asyncio
import json
import os
import platform
import signal
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.peers import table
from benchmarks.peers.caller import CARDMESH, Caller, System, WrongResult
from benchmarks.peers.measures import MEASURES, Turn
from benchmarks.peers.stage import PEERS_PYTHON, ROOT, Stage, set_stage
from benchmarks.peers.startup import STARTUPS
from benchmarks.peers.targets import COMPARISONS


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=[*MEASURES, *STARTUPS], help="may be repeated")
    add("--repeats", type=int, default=5, help="samples of each system (5)")
    add("--seconds", type=float, default=3, help="of load in each sample of w (3)")
    add("--alone", action="store_true", help="run cardmesh and no peer")
    add("--json", type=Path, metavar="FILE", default=ROOT / ".infra/bench.json")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def tell(news: str) -> None:
    print(news, file=sys.stderr, flush=True)


async def take_turns(
    name: str, systems: list[System], stage: Stage, options: argparse.Namespace
) -> dict[str, list[table.Sample]]:
    """Each repeat starts with another system, so that drift favours none. Repeat 0 warms up."""
    samples: dict[str, list[table.Sample]] = {system.name: [] for system in systems}
    async with AsyncExitStack() as stack:
        callers = {
            system: await stack.enter_async_context(Caller(stage.addresses[system.server]))
            for system in systems
        }
        for repeat in range(options.repeats + 1):
            tell(f"{name}: repeat {repeat} of {options.repeats}" if repeat else f"{name}: warm-up")
            first = repeat % len(systems)
            for system in systems[first:] + systems[:first]:
                turn = Turn(stage, system, callers[system], options.seconds, warming=not repeat)
                samples[system.name].append(await MEASURES[name].sample(turn))
    return {system: taken[1:] for system, taken in samples.items()}


def measure(options: argparse.Namespace) -> table.Samples:
    wanted = options.only or [*MEASURES, *STARTUPS]
    entrants = {
        name: [s for s in each.systems if s.server == CARDMESH or not options.alone]
        for name, each in MEASURES.items()
        if name in wanted
    }
    peers = sorted({s.server for systems in entrants.values() for s in systems} - {CARDMESH})
    if peers and not PEERS_PYTHON.exists():
        sys.exit("The peers are not installed. Run `make bench`, or add --alone.")
    samples: table.Samples = {}
    if entrants:
        with set_stage(peers) as stage:
            tell("process ids: " + ", ".join(f"{name} {pid}" for name, pid in stage.pids.items()))
            for name, systems in entrants.items():
                samples[name] = asyncio.run(take_turns(name, systems, stage, options))
    for name, sample in STARTUPS.items():
        if name in wanted:
            tell(f"{name}: {options.repeats} repeats")
            samples[name] = {CARDMESH: [sample() for _ in range(options.repeats)]}
    return samples


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    options.json.parent.mkdir(parents=True, exist_ok=True)
    conditions = {
        "cores": len(os.sched_getaffinity(0)),
        "load average at the start": round(os.getloadavg()[0], 1),
        "Python": platform.python_version(),
        "repeats": options.repeats,
        "seconds of load": options.seconds,
    }
    try:
        samples = measure(options)
    except WrongResult as error:
        sys.exit(f"Nothing is reported, because {error}")
    rows = table.judge(COMPARISONS, samples)
    pinned = Path(__file__).with_name("requirements.txt").read_text().splitlines()
    record = {"conditions": conditions, "verdicts": rows, "samples": samples, "peers": pinned}
    options.json.write_text(json.dumps(record, indent=1, ensure_ascii=False), encoding="utf-8")

    for name, systems in samples.items():
        print(table.figures_table(name, systems), end="\n\n")
    if rows:
        print(table.verdicts_table(rows), end="\n\n")
    print("; ".join(f"{name}: {value}" for name, value in conditions.items()))
    tell(f"Wrote {options.json}")


if __name__ == "__main__":
    main()
