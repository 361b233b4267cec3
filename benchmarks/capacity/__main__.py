"""What one supervisor on PostgreSQL can carry. docs/operations.md has the figures and the method.

Sizes and CPU times are read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from benchmarks.capacity import crowding, maps, memory, recovery
from benchmarks.capacity.stage import Stage
from tests.infra.components.postgres import serve_postgres

MEASURES = {
    "in-flight": (memory.in_flight, 2000),
    "upload": (memory.upload, 500),
    "takeover": (recovery.takeover, 50),
    "waiting": (recovery.waiting, 100_000),
    "flood": (crowding.flood, 256),
    "map": (maps.growth, 10_000),
    "watchers": (crowding.watchers, 2000),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.capacity", description=__doc__)
    parser.add_argument("what", choices=MEASURES)
    parser.add_argument("--size", type=int, help="how many runs, MiB, callers, items or watchers")
    options = parser.parse_args()
    measure, size = MEASURES[options.what]
    with tempfile.TemporaryDirectory() as folder, serve_postgres() as postgres:
        asyncio.run(measure(Stage(Path(folder), postgres), options.size or size))


if __name__ == "__main__":
    main()
