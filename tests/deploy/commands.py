"""The real command line, with none of the caller's own settings."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "cardmesh"]


def environment(folder, **more):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("CARDMESH_", "OTEL_"))}
    return kept | {"CARDMESH_HOME": str(folder / "home")} | more


def cardmesh(folder, *arguments, status=0, **env):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(folder, **env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done
